package access

import (
	"context"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry"
)

// This file reads tokens and sessions from their signed records, and holds the table of tokens to those.

// The kinds of audit record with which a token and a session begin and end.
const (
	tokenCreated = "token-created"
	signedIn     = "signed-in"
	tokenRevoked = "token-revoked"
)

// grant is a token or a session, as its records describe it. The zero value is not in force.
type grant struct {
	Token
	kind   string // tokenCreated or signedIn
	hash   string // of its secret; empty if an earlier release made it
	parent string // the id of the token that a session was opened with
	makers registry.Makers
}

func (g grant) isInForce() bool { return time.Now().Before(g.Expires) }

func (g grant) event() registry.Event {
	detail := map[string]any{"id": g.ID, "role": g.Role, "expires": g.Expires, "hash": g.hash, "makers": g.makers}
	if g.parent != "" {
		detail["parent"] = g.parent
	}
	return registry.Event{Kind: g.kind, Subject: g.User, Detail: detail}
}

// grants holds tokens and sessions by their ids.
type grants map[string]grant

// add takes in a record, which must come after those that were added before.
func (all grants) add(record registry.Record) error {
	id := record.Text("id")
	switch record.Kind {
	case tokenCreated, signedIn:
		all[id] = grantOf(record)
	case tokenRevoked:
		if g, isKnown := all[id]; isKnown {
			g.Expires = time.Unix(0, 0)
			all[id] = g
		}
	}
	return nil
}

func grantOf(record registry.Record) grant {
	g := grant{kind: record.Kind, hash: record.Text("hash"), parent: record.Text("parent")}
	g.ID = record.Text("id")
	g.User = record.Subject
	g.Role = Role(record.Text("role"))
	g.Created = record.Time
	g.MadeBy = record.By
	record.Decode("expires", &g.Expires)
	if !record.Decode("makers", &g.makers) && record.Kind == tokenCreated {
		g.makers.Operator = record.By
	}
	return g
}

// signedGrant returns a user's token or session, which is zero if the log has no record of it.
func (t Tokens) signedGrant(ctx context.Context, user, id string) (grant, error) {
	found := grants{}
	err := t.Registry.ReadLog(ctx, registry.Filter{Server: user, Mentions: id}, found.add)
	if err != nil || found[id].User != user {
		return grant{}, err
	}
	return found[id], nil
}

// Rebuild writes the rows of API tokens anew from the log, and ends each that the log does not have.
func (t Tokens) Rebuild(ctx context.Context) error {
	// The rows are read first, since one that is added meanwhile has its record by then.
	ids, err := sqldb.Column(ctx, t.db(), "SELECT id FROM tokens WHERE NOT session AND expires != 0")
	if err != nil {
		return err
	}
	signed := grants{}
	for _, kind := range []string{tokenCreated, tokenRevoked} {
		if err := t.Registry.ReadLog(ctx, registry.Filter{Kind: kind}, signed.add); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if _, isSigned := signed[id]; isSigned {
			continue
		}
		if _, err := t.db().ExecContext(ctx, "UPDATE tokens SET expires = 0 WHERE id = ?", id); err != nil {
			return err
		}
	}
	for _, g := range signed {
		if err := t.putRow(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// putRow adds a grant's row, or puts it right.
func (t Tokens) putRow(ctx context.Context, g grant) error {
	if g.hash == "" { // only its row ever had that, so a lost one stays lost
		const update = "UPDATE tokens SET holder = ?, role = ?, expires = ? " +
			"WHERE id = ? AND NOT (holder = ? AND role = ? AND expires = ?)"
		expires := g.Expires.Unix()
		_, err := t.db().ExecContext(ctx, update, g.User, g.Role, expires, g.ID, g.User, g.Role, expires)
		return err
	}
	const upsert = `INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
		hash = excluded.hash, holder = excluded.holder, role = excluded.role, session = excluded.session,
		expires = excluded.expires
		WHERE (tokens.hash, tokens.holder, tokens.role, tokens.session, tokens.expires) !=
			(excluded.hash, excluded.holder, excluded.role, excluded.session, excluded.expires)`
	_, err := t.db().ExecContext(ctx, upsert,
		g.ID, g.hash, g.User, g.Role, g.kind == signedIn, g.parent, g.Created.Unix(), g.Expires.Unix())
	return err
}
