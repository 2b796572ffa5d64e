package requests

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/operations"
)

// maxListed is how many requests one list holds.
const maxListed = 50

func (t *Tracker) find(ctx context.Context, id int64) (Request, error) {
	found, err := t.where(ctx, "id = ?", id)
	if err != nil {
		return Request{}, err
	}
	if len(found) == 0 {
		return Request{}, operations.NotFoundf("there is no such request")
	}
	return found[0], nil
}

// Of returns the latest requests that someone made or joined.
func (t *Tracker) Of(ctx context.Context, user string) ([]Request, error) {
	const isOwn = "id IN (SELECT request FROM requesters WHERE actor = ?)"
	return t.where(ctx, isOwn+" ORDER BY id DESC LIMIT ?", user, maxListed)
}

// News returns someone's requests that have ended since they last looked at them.
func (t *Tracker) News(ctx context.Context, user string) ([]Request, error) {
	const isNews = "closed != 0 AND id IN (SELECT request FROM requesters WHERE actor = ? AND NOT told)"
	return t.where(ctx, isNews+" ORDER BY id LIMIT ?", user, maxListed)
}

// MarkTold notes that someone has seen how a request ended.
func (t *Tracker) MarkTold(ctx context.Context, user string, id int64) error {
	_, err := t.db.ExecContext(ctx, "UPDATE requesters SET told = true WHERE request = ? AND actor = ?", id, user)
	return err
}

// For returns the requests that an entry answers, or may come to.
func (t *Tracker) For(ctx context.Context, entry registry.Entry) ([]Request, error) {
	const concerns = "entry = ? OR source = ? AND closed = 0 ORDER BY id LIMIT ?"
	return t.where(ctx, concerns, entry.ID, entry.Source, maxListed)
}

// Open returns the requests that are still to be decided, the oldest first.
func (t *Tracker) Open(ctx context.Context) ([]Request, error) {
	return t.where(ctx, "closed = 0 ORDER BY id")
}

// where returns the requests that meet a condition, each with its askers.
func (t *Tracker) where(ctx context.Context, condition string, args ...any) ([]Request, error) {
	const columns = "SELECT id, wish, state, task, entry, reason, decided_by, created, closed FROM requests WHERE "
	found, err := sqldb.All(ctx, t.db, scanRequest, columns+condition, args...)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	askers := map[int64][]Asker{}
	collect := func(rows *sql.Rows) error {
		var asker Asker
		var id, at int64
		err := rows.Scan(&id, &asker.User, &asker.Target, &asker.Purpose, &at)
		asker.At = time.Unix(at, 0)
		askers[id] = append(askers[id], asker)
		return err
	}
	query := "SELECT request, actor, target, purpose, created FROM requesters " +
		"WHERE request IN (SELECT id FROM requests WHERE " + condition + ") ORDER BY id"
	if err := sqldb.Each(ctx, t.db, collect, query, args...); err != nil {
		return nil, err
	}
	for i, r := range found {
		found[i].Askers = askers[r.ID]
	}
	return found, nil
}

func scanRequest(rows *sql.Rows) (Request, error) {
	var r Request
	var wish []byte
	var created, closed int64
	err := rows.Scan(&r.ID, &wish, &r.State, &r.task, &r.Entry, &r.Reason, &r.DecidedBy, &created, &closed)
	if err != nil {
		return Request{}, err
	}
	r.Created = time.Unix(created, 0)
	if closed != 0 {
		r.Closed = time.Unix(closed, 0)
	}
	err = json.Unmarshal(wish, &r.Wish)
	return r, err
}
