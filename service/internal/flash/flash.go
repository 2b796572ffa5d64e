// Package flash keeps what a browser's next page is to show: a form that it sent while it was not signed in,
// what a decision did, or a new token. Each is encrypted under a secret that only that browser has.
package flash

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"vet.invalid/vet/internal/sqldb"
)

const (
	// Life is how long a flash waits for its page.
	Life = time.Hour
	// Someone who has not signed in can make one, so both their size and their number are bounded.
	maxBytes = 128 << 10
	maxKept  = 1000
)

// ErrTooLarge is the error for a flash that is not kept.
var ErrTooLarge = errors.New("the form is too large to be kept")

// Flash is shown once.
type Flash struct {
	Typed   url.Values // what the page's form is to hold
	Notices []string
	Secret  string // of a token that was just made
}

// Store keeps flashes in a database.
type Store struct{ DB *sqldb.DB }

// Put keeps a flash, and returns the secret with which it can be taken.
func (s Store) Put(ctx context.Context, f Flash) (secret string, err error) {
	text, err := json.Marshal(f)
	if err != nil {
		return "", err
	}
	if len(text) > maxBytes {
		return "", ErrTooLarge
	}
	secret = rand.Text()
	sealed := cipherOf(secret).Seal(nil, nil, text, nil)
	const deleteOld = "DELETE FROM flashes WHERE created < ? OR " +
		"id NOT IN (SELECT id FROM flashes ORDER BY created DESC LIMIT ?)"
	if _, err := s.DB.ExecContext(ctx, deleteOld, time.Now().Add(-Life).Unix(), maxKept); err != nil {
		return "", err
	}
	const insert = "INSERT INTO flashes VALUES (?, ?, ?)"
	_, err = s.DB.ExecContext(ctx, insert, idOf(secret), sealed, time.Now().Unix())
	return secret, err
}

// Take returns a flash and forgets it. One that is not there is empty.
func (s Store) Take(ctx context.Context, secret string) (Flash, error) {
	const take = "DELETE FROM flashes WHERE id = ? AND created >= ? RETURNING sealed"
	sealed, err := sqldb.Value[[]byte](ctx, s.DB, take, idOf(secret), time.Now().Add(-Life).Unix())
	if errors.Is(err, sql.ErrNoRows) {
		return Flash{}, nil
	}
	if err != nil {
		return Flash{}, err
	}
	text, err := cipherOf(secret).Open(nil, nil, sealed, nil)
	if err != nil {
		return Flash{}, err
	}
	var f Flash
	err = json.Unmarshal(text, &f)
	return f, err
}

func idOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("id "+secret))) }

func cipherOf(secret string) cipher.AEAD {
	key := sha256.Sum256([]byte("key " + secret))
	block, _ := aes.NewCipher(key[:]) // neither call can fail with a key of this size
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}
