package jobs

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry"
)

// Uploads are kept in the database, in parts. There every worker can reach them, and they can be deleted, as a blob that is named by its content cannot.
const (
	partSize   = 4 << 20
	keepUnused = time.Hour
)

// Upload stores an archive until it has been vetted, and returns its id. An actor may have at most quota bytes waiting.
func (q *Queue) Upload(ctx context.Context, actor string, archive io.Reader, quota int64) (id string, err error) {
	id = strings.ToLower(rand.Text())
	for part, last := 0, false; !last && err == nil; part++ {
		var content []byte
		if content, err = io.ReadAll(io.LimitReader(archive, partSize)); err == nil {
			last, err = len(content) < partSize, q.addPart(ctx, id, actor, part, content, quota)
		}
	}
	if err != nil {
		_, _ = q.db.ExecContext(context.WithoutCancel(ctx), "DELETE FROM uploads WHERE id = ?", id) // or Sweep does
	}
	return id, err
}

func (q *Queue) addPart(ctx context.Context, id, actor string, part int, content []byte, quota int64) error {
	var waiting int64
	if err := q.db.QueryRowContext(ctx, "SELECT coalesce(sum(size), 0) FROM uploads WHERE actor = ?", actor).Scan(&waiting); err != nil {
		return err
	} else if waiting+int64(len(content)) > quota {
		return registry.NewRefusal(fmt.Sprintf("%s has too much uploaded that is still to be vetted\n  next: wait for that; what was never submitted is deleted after an hour", actor))
	}
	_, err := q.db.ExecContext(ctx, "INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?)", id, part, actor, time.Now().Unix(), len(content), content)
	return err
}

// forgetUploads deletes one, and those that were never submitted, unless a task still needs them.
func forgetUploads(ctx context.Context, db sqldb.Querier, id string) error {
	_, err := db.ExecContext(ctx, "DELETE FROM uploads WHERE (id = ? OR created < ?) AND id NOT IN (SELECT upload FROM tasks WHERE state IN (?, ?))",
		id, time.Now().Add(-keepUnused).Unix(), Queued, Running)
	return err
}

// uploadReader reads an actor's own upload.
type uploadReader struct {
	next func(part int) ([]byte, error)
	part int
	bytes.Reader
}

func openUpload(ctx context.Context, db sqldb.Querier, id, actor string) io.Reader {
	r := &uploadReader{next: func(part int) (content []byte, err error) {
		err = db.QueryRowContext(ctx, "SELECT content FROM uploads WHERE id = ? AND actor = ? AND part = ?", id, actor, part).Scan(&content)
		if errors.Is(err, sql.ErrNoRows) {
			err = map[bool]error{true: errors.New("it is not there; submit it again"), false: io.EOF}[part == 0]
		}
		return content, err
	}}
	return struct{ io.Reader }{r} // without the methods that would read only the present part
}

func (r *uploadReader) Read(into []byte) (int, error) {
	for ; r.Len() == 0; r.part++ {
		content, err := r.next(r.part)
		if err != nil {
			return 0, err
		}
		r.Reset(content)
	}
	return r.Reader.Read(into)
}
