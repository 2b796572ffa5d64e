// Package access says who is calling the service, and in which role.
package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry"
)

// Role is what someone may do. Each includes those before it.
type Role string

// The roles. Anyone is that of a caller who has not signed in.
const (
	Anyone    Role = ""
	Reader    Role = "reader"
	Submitter Role = "submitter"
	Admin     Role = "admin"
)

var roles = []Role{Anyone, Reader, Submitter, Admin}

// Includes reports whether a role may do all that another may.
func (r Role) Includes(other Role) bool { return slices.Index(roles, r) >= slices.Index(roles, other) }

func (r Role) check() error {
	if slices.Index(roles, r) < 1 {
		return fmt.Errorf("%q is not a role: choose reader, submitter or admin", r)
	}
	return nil
}

// Caller is who made a request.
type Caller struct {
	User  string `json:"user"`
	Role  Role   `json:"role"`
	Token string `json:"-"` // the id of the token or session, if there is one
}

// Token is an API token. Only its hash is stored, so Secret is known only as it is made.
type Token struct {
	ID      string    `json:"id,omitempty"`
	User    string    `json:"user"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created,omitzero"`
	Expires time.Time `json:"expires,omitzero" jsonschema:"in 90 days if it is left out"`
	Secret  string    `json:"secret,omitempty"`
}

const (
	secretPrefix = "vet_"
	tokenLife    = 90 * 24 * time.Hour
	// SessionLife is how long a browser stays signed in.
	SessionLife = 12 * time.Hour
)

var userName = regexp.MustCompile(`^[\w][\w.@+:/-]*$`)

// Check says what is wrong with a token that is asked for.
func (t Token) Check() error {
	if !userName.MatchString(t.User) || len(t.User) > 200 {
		return errors.New("a user's name may hold letters, digits and . @ + : / - _")
	} else if !t.Expires.IsZero() && t.Expires.Before(time.Now()) {
		return errors.New("a token must expire in the future")
	}
	return t.Role.check()
}

// Tokens are those of a registry. Changes are logged as by its actor.
type Tokens struct{ Registry *registry.Registry }

func (t Tokens) db() *sqldb.DB {
	db, _ := t.Registry.Stores()
	return db
}

func hashOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

func (t Tokens) issue(ctx context.Context, token Token, kind, parent string) (*Token, error) {
	token.ID, token.Secret, token.Created = strings.ToLower(rand.Text()[:10]), secretPrefix+rand.Text()+rand.Text()[:14], time.Now().UTC().Truncate(time.Second)
	// First, so that there is no token without its record.
	err := t.Registry.Log(ctx, registry.Event{Kind: kind, Subject: token.User, Detail: map[string]any{"id": token.ID, "role": token.Role, "expires": token.Expires}})
	if err == nil {
		_, err = t.db().ExecContext(ctx, "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			token.ID, hashOf(token.Secret), token.User, token.Role, kind == "signed-in", parent, token.Created.Unix(), token.Expires.Unix())
	}
	return &token, err
}

// Create makes an API token.
func (t Tokens) Create(ctx context.Context, asked Token) (*Token, error) {
	asked.Expires = cmp.Or(asked.Expires, time.Now().Add(tokenLife)).UTC().Truncate(time.Second)
	return t.issue(ctx, asked, "token-created", "")
}

// OpenSession returns the secret of a browser's session. It ends with the token that it was opened with, if any.
func (t Tokens) OpenSession(ctx context.Context, caller Caller) (string, error) {
	if _, err := t.db().ExecContext(ctx, "DELETE FROM tokens WHERE session AND expires < ?", time.Now().Unix()); err != nil {
		return "", err
	}
	session, err := Tokens{t.Registry.As(caller.User)}.issue(ctx, Token{User: caller.User, Role: caller.Role, Expires: time.Now().Add(SessionLife).UTC()}, "signed-in", caller.Token)
	return session.Secret, err
}

// Identify returns who holds the secret of a session, or else of an API token. That is no one if it is not in force.
func (t Tokens) Identify(ctx context.Context, secret string, session bool) (caller Caller, err error) {
	err = t.db().QueryRowContext(ctx, "SELECT id, holder, role FROM tokens WHERE hash = ? AND session = ? AND expires > ?", hashOf(secret), session, time.Now().Unix()).
		Scan(&caller.Token, &caller.User, &caller.Role)
	if errors.Is(err, sql.ErrNoRows) {
		return Caller{}, nil
	}
	return caller, err
}

// List returns the API tokens that are in force.
func (t Tokens) List(ctx context.Context) ([]Token, error) {
	tokens := []Token{}
	err := sqldb.Each(ctx, t.db(), func(rows *sql.Rows) error {
		var token Token
		var created, expires int64
		err := rows.Scan(&token.ID, &token.User, &token.Role, &created, &expires)
		token.Created, token.Expires = time.Unix(created, 0).UTC(), time.Unix(expires, 0).UTC()
		tokens = append(tokens, token)
		return err
	}, "SELECT id, holder, role, created, expires FROM tokens WHERE NOT session AND expires > ? ORDER BY holder, created", time.Now().Unix())
	return tokens, err
}

// Revoke ends a token or a session, and the sessions that were opened with it.
func (t Tokens) Revoke(ctx context.Context, id string) error {
	holders, err := sqldb.Column(ctx, t.db(), "UPDATE tokens SET expires = 0 WHERE expires != 0 AND (id = ? OR parent = ?) AND ? != '' RETURNING holder", id, id, id)
	if err != nil {
		return err
	} else if len(holders) == 0 {
		return fmt.Errorf("%w: the token %q\n  next: vet token list", registry.ErrNotFound, id)
	}
	return t.Registry.Log(ctx, registry.Event{Kind: "token-revoked", Subject: holders[0], Detail: map[string]any{"id": id}})
}

// AreShared reports whether more than one user has ever had a token. Revoking the others' does not undo that.
func (t Tokens) AreShared(ctx context.Context) (bool, error) {
	holders, err := sqldb.Column(ctx, t.db(), "SELECT DISTINCT holder FROM tokens WHERE role != 'reader' LIMIT 2")
	return len(holders) > 1, err
}
