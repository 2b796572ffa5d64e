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

// Uploads are kept in the database, in parts. There every worker can reach them, and they can be deleted,
// which a blob that is named by its content cannot be.
const (
	partSize   = 4 << 20
	keepUnused = time.Hour
)

// Upload stores an archive until it has been vetted, and returns its id. An actor may have at most quota bytes waiting.
func (q *Queue) Upload(ctx context.Context, actor string, archive io.Reader, quota int64) (string, error) {
	id := strings.ToLower(rand.Text())
	if err := q.storeParts(ctx, id, actor, archive, quota); err != nil {
		// If this fails too, Sweep removes the parts later.
		_, _ = q.db.ExecContext(context.WithoutCancel(ctx), "DELETE FROM uploads WHERE id = ?", id)
		return "", err
	}
	return id, nil
}

func (q *Queue) storeParts(ctx context.Context, id, actor string, archive io.Reader, quota int64) error {
	for part := 0; ; part++ {
		content, err := io.ReadAll(io.LimitReader(archive, partSize))
		if err != nil {
			return err
		}
		if err := q.checkQuota(ctx, actor, len(content), quota); err != nil {
			return err
		}
		_, err = q.db.ExecContext(ctx, "INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?)",
			id, part, actor, time.Now().Unix(), len(content), content)
		if err != nil {
			return err
		}
		if len(content) < partSize {
			return nil
		}
	}
}

// checkQuota refuses more bytes if they would take an actor's waiting uploads over quota.
func (q *Queue) checkQuota(ctx context.Context, actor string, more int, quota int64) error {
	var waiting int64
	row := q.db.QueryRowContext(ctx, "SELECT coalesce(sum(size), 0) FROM uploads WHERE actor = ?", actor)
	if err := row.Scan(&waiting); err != nil {
		return err
	}
	if waiting+int64(more) > quota {
		return registry.NewRefusal(fmt.Sprintf("%s has too much uploaded that is still to be vetted\n"+
			"  next: wait for that; what was never submitted is deleted after an hour", actor))
	}
	return nil
}

// deleteUploads deletes the upload with an id, and those that were never submitted, unless a task still needs them.
func deleteUploads(ctx context.Context, db sqldb.Querier, id string) error {
	const statement = "DELETE FROM uploads WHERE (id = ? OR created < ?) " +
		"AND id NOT IN (SELECT upload FROM tasks WHERE state IN (?, ?))"
	_, err := db.ExecContext(ctx, statement, id, time.Now().Add(-keepUnused).Unix(), Queued, Running)
	return err
}

// openUpload returns a reader of an upload, which finds it only if it is the actor's own.
func openUpload(ctx context.Context, db sqldb.Querier, id, actor string) io.Reader {
	return &uploadReader{load: func(part int) ([]byte, error) { return loadPart(ctx, db, id, actor, part) }}
}

// loadPart returns one part of an upload, or io.EOF after the last.
func loadPart(ctx context.Context, db sqldb.Querier, id, actor string, part int) ([]byte, error) {
	const query = "SELECT content FROM uploads WHERE id = ? AND actor = ? AND part = ?"
	var content []byte
	err := db.QueryRowContext(ctx, query, id, actor, part).Scan(&content)
	if !errors.Is(err, sql.ErrNoRows) {
		return content, err
	}
	if part == 0 {
		return nil, errors.New("it is not there; submit it again")
	}
	return nil, io.EOF
}

// uploadReader reads an upload, with one part in memory at a time.
type uploadReader struct {
	load     func(part int) ([]byte, error)
	nextPart int
	current  bytes.Reader
}

func (r *uploadReader) Read(into []byte) (int, error) {
	for r.current.Len() == 0 {
		content, err := r.load(r.nextPart)
		if err != nil {
			return 0, err
		}
		r.current.Reset(content)
		r.nextPart++
	}
	return r.current.Read(into)
}
