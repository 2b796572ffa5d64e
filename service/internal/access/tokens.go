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
	MadeBy  string    `json:"made_by,omitempty" jsonschema:"who made it, and counts as one approver with its user"`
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
// The table of tokens is only an index: a token counts as its signed record describes it.
type Tokens struct {
	Registry *registry.Registry
	Caller   Caller // how the actor signed in to the service; zero on the registry's own machine
}

// Create makes an API token.
func (t Tokens) Create(ctx context.Context, asked Token) (*Token, error) {
	if asked.Expires.IsZero() {
		asked.Expires = time.Now().Add(defaultTokenLife)
	}
	asked.Expires = asked.Expires.UTC().Truncate(time.Second)
	asked.MadeBy = t.Registry.Actor()
	makers := registry.Makers{Operator: asked.MadeBy}
	if t.Caller.User != "" {
		makers.Operator = t.Caller.Makers.Operator
		makers.Through = append([]string{t.Caller.User}, t.Caller.Makers.Through...)
	}
	return t.issue(ctx, grant{Token: asked, kind: tokenCreated, makers: makers})
}

// OpenSession signs a browser in, and returns the session's secret.
// If the caller signed in with a token, the session ends when that token does.
func (t Tokens) OpenSession(ctx context.Context, caller Caller) (string, error) {
	const deleteExpired = "DELETE FROM tokens WHERE session AND expires < ?"
	if _, err := t.db().ExecContext(ctx, deleteExpired, time.Now().Unix()); err != nil {
		return "", err
	}
	asCaller := Tokens{Registry: t.Registry.As(caller.User)}
	asked := Token{User: caller.User, Role: caller.Role, Expires: time.Now().Add(SessionLife).UTC()}
	if !caller.until.IsZero() && caller.until.Before(asked.Expires) {
		asked.Expires = caller.until
	}
	session, err := asCaller.issue(ctx, grant{Token: asked, kind: signedIn, parent: caller.TokenID,
		makers: caller.Makers})
	if err != nil {
		return "", err
	}
	return session.Secret, nil
}

// issue gives a token an id and a secret, logs it, and stores it.
func (t Tokens) issue(ctx context.Context, g grant) (*Token, error) {
	g.ID = strings.ToLower(rand.Text()[:10])
	g.Secret = secretPrefix + rand.Text() + rand.Text()[:14]
	g.Created = time.Now().UTC().Truncate(time.Second)
	g.hash = hashOf(g.Secret)
	// The record is written first, so that there is no token without one.
	if err := t.Registry.Log(ctx, g.event()); err != nil {
		return nil, err
	}
	if err := t.putRow(ctx, g); err != nil {
		return nil, err
	}
	return &g.Token, nil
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
	const query = "SELECT id, holder, parent FROM tokens WHERE hash = ? AND expires > ?"
	hash := hashOf(secret)
	var id, holder, parent string
	err := t.db().QueryRowContext(ctx, query, hash, time.Now().Unix()).Scan(&id, &holder, &parent)
	if errors.Is(err, sql.ErrNoRows) {
		return Caller{}, nil
	}
	if err != nil {
		return Caller{}, err
	}
	g, err := t.signedGrant(ctx, holder, id)
	if err != nil {
		return Caller{}, err
	}
	isOtherSecret := g.hash != "" && g.hash != hash
	if !g.isInForce() || isOtherSecret || (g.kind == signedIn) != isSession {
		return Caller{}, nil
	}
	if parent = cmp.Or(g.parent, parent); parent != "" {
		token, err := t.signedGrant(ctx, holder, parent)
		if err != nil || !token.isInForce() {
			return Caller{}, err
		}
		g.makers = token.makers
	}
	hasToken := parent != ""
	return Caller{User: g.User, Role: g.Role, TokenID: id, Makers: g.makers, HasToken: hasToken, until: g.Expires}, nil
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
	for i, token := range tokens {
		g, err := t.signedGrant(ctx, token.User, token.ID)
		if err != nil {
			return nil, err
		}
		tokens[i].MadeBy = g.MadeBy
	}
	return tokens, nil
}

// Revoke ends a token or a session, and the sessions that were opened with it.
func (t Tokens) Revoke(ctx context.Context, id string) error {
	holders, err := sqldb.Column(ctx, t.db(), "SELECT holder FROM tokens WHERE expires != 0 AND id = ?", id)
	if err != nil {
		return err
	}
	if len(holders) == 0 {
		return fmt.Errorf("%w: the token %q\n  next: vet token list", registry.ErrNotFound, id)
	}
	// The record is written first, since a row is put right by it.
	revocation := registry.Event{Kind: tokenRevoked, Subject: holders[0], Detail: map[string]any{"id": id}}
	if err := t.Registry.Log(ctx, revocation); err != nil {
		return err
	}
	_, err = t.db().ExecContext(ctx, "UPDATE tokens SET expires = 0 WHERE id = ? OR parent = ?", id, id)
	return err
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
