package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/pipeline"
)

const (
	// lease is how long a worker may be silent before its task goes to another.
	lease       = 20 * time.Second
	maxAttempts = 5
	keepDone    = 7 * 24 * time.Hour
)

// Sweep hands out again each task whose worker has gone silent, and deletes old tasks and uploads.
func (q *Queue) Sweep(ctx context.Context) error {
	err := sqldb.InTransaction(ctx, q.db, func(tx *sqldb.Tx) error {
		if err := q.recoverLost(ctx, tx); err != nil {
			return err
		}
		const deleteOld = "DELETE FROM tasks WHERE created < ? AND (state = ? OR actor = '')"
		if _, err := tx.ExecContext(ctx, deleteOld, time.Now().Add(-keepDone).Unix(), Done); err != nil {
			return err
		}
		return deleteUploads(ctx, tx, "")
	})
	if err != nil {
		return err
	}
	return q.giveBackSpace(ctx)
}

// giveBackSpace shrinks SQLite's files once deleted uploads take a good part of them. PostgreSQL does that itself.
func (q *Queue) giveBackSpace(ctx context.Context) error {
	if q.db.Postgres {
		return nil
	}
	const isWorthIt = "SELECT freelist_count * page_size > 1048576 AND freelist_count * 4 > page_count " +
		"FROM pragma_freelist_count, pragma_page_count, pragma_page_size"
	hasMuchFree, err := sqldb.Value[bool](ctx, q.db, isWorthIt)
	if err != nil || !hasMuchFree {
		return err
	}
	if _, err := q.db.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	_, err = q.db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// recoverLost deals with each task whose lease has run out. One whose job still waits for a worker is not lost.
func (q *Queue) recoverLost(ctx context.Context, tx *sqldb.Tx) error {
	const isLost = `state IN (?, ?) AND seen < ? AND NOT EXISTS (
			SELECT 1 FROM river_job WHERE river_job.id = tasks.job AND CAST(river_job.state AS TEXT) = 'available')`
	lost, err := findWhere(ctx, tx, isLost, Queued, Running, time.Now().Add(-lease).Unix())
	if err != nil {
		return err
	}
	for _, task := range lost {
		if err := q.retryOrGiveUp(ctx, tx, task); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) retryOrGiveUp(ctx context.Context, tx *sqldb.Tx, task Submission) error {
	if task.attempts < maxAttempts {
		return q.dispatch(ctx, tx, task.ID, task.By, river.QueueDefault)
	}
	reason := fmt.Sprintf("%d workers in turn stopped before they had finished it; the last said: %s",
		task.attempts, task.Progress)
	return saveOutcome(ctx, tx, task.ID, pipeline.Outcome{Error: reason})
}
