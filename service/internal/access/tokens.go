package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry"
)

// SessionLife is how long a browser stays signed in.
const SessionLife = 12 * time.Hour

const (
	secretPrefix     = "vet_"
	defaultTokenLife = 90 * 24 * time.Hour
	maxUserName      = 200
)

// userName matches the names that a token can be given to, such as "ada@corp.test" and "ci/notes:main".
var userName = regexp.MustCompile(`^[\w][\w.@+:/-]*$`)

// Token is an API token. Only the hash of its secret is stored, so Secret is set only on a token that was just made.
type Token struct {
	ID      string    `json:"id,omitempty"`
	User    string    `json:"user"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created,omitzero"`
	Expires time.Time `json:"expires,omitzero" jsonschema:"in 90 days if it is left out"`
	Secret  string    `json:"secret,omitempty"`
}

// Check says what is wrong with a token that is asked for.
func (t Token) Check() error {
	if !userName.MatchString(t.User) || len(t.User) > maxUserName {
		return errors.New("a user's name may hold letters, digits and . @ + : / - _")
	}
	if !t.Expires.IsZero() && t.Expires.Before(time.Now()) {
		return errors.New("a token must expire in the future")
	}
	return t.Role.check()
}

// Tokens keeps the API tokens and browser sessions of a registry. Changes are logged as made by the registry's actor.
type Tokens struct {
	Registry *registry.Registry
}

// Create makes an API token.
func (t Tokens) Create(ctx context.Context, asked Token) (*Token, error) {
	if asked.Expires.IsZero() {
		asked.Expires = time.Now().Add(defaultTokenLife)
	}
	asked.Expires = asked.Expires.UTC().Truncate(time.Second)
	return t.issue(ctx, asked, tokenCreated, "")
}

// OpenSession signs a browser in, and returns the session's secret.
// If the caller signed in with a token, revoking that token ends the session too.
func (t Tokens) OpenSession(ctx context.Context, caller Caller) (string, error) {
	const deleteExpired = "DELETE FROM tokens WHERE session AND expires < ?"
	if _, err := t.db().ExecContext(ctx, deleteExpired, time.Now().Unix()); err != nil {
		return "", err
	}
	asCaller := Tokens{Registry: t.Registry.As(caller.User)}
	asked := Token{User: caller.User, Role: caller.Role, Expires: time.Now().Add(SessionLife).UTC()}
	session, err := asCaller.issue(ctx, asked, signedIn, caller.TokenID)
	if err != nil {
		return "", err
	}
	return session.Secret, nil
}

// The kinds of audit record with which a token and a session begin.
const (
	tokenCreated = "token-created"
	signedIn     = "signed-in"
)

// issue gives token an id and a secret, logs an event of the given kind, and stores it.
// parent is the id of the token that a session was opened with.
func (t Tokens) issue(ctx context.Context, token Token, kind, parent string) (*Token, error) {
	token.ID = strings.ToLower(rand.Text()[:10])
	token.Secret = secretPrefix + rand.Text() + rand.Text()[:14]
	token.Created = time.Now().UTC().Truncate(time.Second)

	// The record is written first, so that there is no token without one.
	err := t.Registry.Log(ctx, registry.Event{
		Kind:    kind,
		Subject: token.User,
		Detail:  map[string]any{"id": token.ID, "role": token.Role, "expires": token.Expires},
	})
	if err != nil {
		return nil, err
	}
	isSession := kind == signedIn
	_, err = t.db().ExecContext(ctx, "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		token.ID, hashOf(token.Secret), token.User, token.Role,
		isSession, parent, token.Created.Unix(), token.Expires.Unix())
	if err != nil {
		return nil, err
	}
	return &token, nil
}

// IdentifyToken returns who holds an API token, or the zero Caller if no such token is in force.
func (t Tokens) IdentifyToken(ctx context.Context, secret string) (Caller, error) {
	return t.identify(ctx, secret, false)
}

// IdentifySession returns who holds a browser's session, or the zero Caller if no such session is in force.
func (t Tokens) IdentifySession(ctx context.Context, secret string) (Caller, error) {
	return t.identify(ctx, secret, true)
}

func (t Tokens) identify(ctx context.Context, secret string, isSession bool) (Caller, error) {
	const query = "SELECT id, holder, role FROM tokens WHERE hash = ? AND session = ? AND expires > ?"
	row := t.db().QueryRowContext(ctx, query, hashOf(secret), isSession, time.Now().Unix())
	var caller Caller
	err := row.Scan(&caller.TokenID, &caller.User, &caller.Role)
	if errors.Is(err, sql.ErrNoRows) {
		return Caller{}, nil
	}
	return caller, err
}

// List returns the API tokens that are in force.
func (t Tokens) List(ctx context.Context) ([]Token, error) {
	const query = "SELECT id, holder, role, created, expires FROM tokens " +
		"WHERE NOT session AND expires > ? ORDER BY holder, created"
	tokens := []Token{}
	collect := func(rows *sql.Rows) error {
		var token Token
		var created, expires int64
		if err := rows.Scan(&token.ID, &token.User, &token.Role, &created, &expires); err != nil {
			return err
		}
		token.Created = time.Unix(created, 0).UTC()
		token.Expires = time.Unix(expires, 0).UTC()
		tokens = append(tokens, token)
		return nil
	}
	if err := sqldb.Each(ctx, t.db(), collect, query, time.Now().Unix()); err != nil {
		return nil, err
	}
	return tokens, nil
}

// Revoke ends a token or a session, and the sessions that were opened with it.
func (t Tokens) Revoke(ctx context.Context, id string) error {
	// The last condition keeps an empty id from matching every row that has no parent.
	const revoke = "UPDATE tokens SET expires = 0 " +
		"WHERE expires != 0 AND (id = ? OR parent = ?) AND ? != '' RETURNING holder"
	holders, err := sqldb.Column(ctx, t.db(), revoke, id, id, id)
	if err != nil {
		return err
	}
	if len(holders) == 0 {
		return fmt.Errorf("%w: the token %q\n  next: vet token list", registry.ErrNotFound, id)
	}
	return t.Registry.Log(ctx, registry.Event{
		Kind:    "token-revoked",
		Subject: holders[0],
		Detail:  map[string]any{"id": id},
	})
}

// HaveSeveralWriters reports whether more than one user has ever had a token that can do more than read.
// Revoking the others' tokens does not undo that.
func (t Tokens) HaveSeveralWriters(ctx context.Context) (bool, error) {
	holders, err := sqldb.Column(ctx, t.db(), "SELECT DISTINCT holder FROM tokens WHERE role != 'reader' LIMIT 2")
	return len(holders) > 1, err
}

func (t Tokens) db() *sqldb.DB {
	db, _ := t.Registry.Stores()
	return db
}

func hashOf(secret string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))
}
