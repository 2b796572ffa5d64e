// Package jobs hands tasks to workers. River delivers them; the tasks table says how far each has got, so that none is lost or concluded twice.
package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// The states of a task.
const (
	Queued   = "queued"
	Running  = "running"
	Examined = "examined"
	Done     = "done"
)

const (
	pollEvery = 200 * time.Millisecond
	beatEvery = 2 * time.Second
	// lease is how long a worker may be silent before its task goes to another.
	lease       = 20 * time.Second
	maxAttempts = 5
	keepDone    = 7 * 24 * time.Hour
)

type examine struct {
	Task string `json:"task"`
}

func (examine) Kind() string { return "examine" }

func driverOf(db *sqldb.DB) riverdriver.Driver[*sql.Tx] {
	if db.Postgres {
		return riverdatabasesql.New(db.SQL)
	}
	return riversqlite.New(db.SQL)
}

// Queue is the service's end.
type Queue struct {
	db     *sqldb.DB
	client *river.Client[*sql.Tx]
}

// Open brings River's tables up to date.
func Open(ctx context.Context, db *sqldb.DB) (*Queue, error) {
	migrator, err := rivermigrate.New(driverOf(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("set up the queue: %w", err)
	}
	client, err := river.NewClient(driverOf(db), &river.Config{})
	return &Queue{db, client}, err
}

// Add queues a task. actor is who submitted it, or no one for a task that the caller awaits.
func (q *Queue) Add(ctx context.Context, task pipeline.Task, actor string) error {
	text, err := json.Marshal(task)
	if err != nil {
		return err
	}
	return sqldb.InTransaction(ctx, q.db, func(tx *sqldb.Tx) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO tasks (id, actor, target, upload, task, state, job, created, seen) VALUES (?, ?, ?, ?, ?, ?, 0, ?, 0)",
			task.Run, actor, task.Request.Target, task.Upload, string(text), Queued, time.Now().Unix()); err != nil {
			return err
		}
		return q.dispatch(ctx, tx, task.Run, actor)
	})
}

func (q *Queue) dispatch(ctx context.Context, tx *sqldb.Tx, id, actor string) error {
	// Someone is waiting for a submission, and no one for a re-scan.
	inserted, err := q.client.InsertTx(ctx, tx.SQL, examine{id}, &river.InsertOpts{MaxAttempts: 1, Priority: map[bool]int{true: 1, false: 2}[actor != ""]})
	if err == nil {
		_, err = tx.ExecContext(ctx, "UPDATE tasks SET state = ?, job = ?, seen = ? WHERE id = ? AND state IN (?, ?)", Queued, inserted.Job.ID, time.Now().Unix(), id, Queued, Running)
	}
	return err
}

// Await has a worker do a task, and returns its outcome.
func (q *Queue) Await(ctx context.Context, task pipeline.Task) (outcome pipeline.Outcome, err error) {
	if err := q.Add(ctx, task, ""); err != nil {
		return outcome, err
	}
	defer q.db.ExecContext(context.WithoutCancel(ctx), "DELETE FROM tasks WHERE id = ?", task.Run) //nolint:errcheck // Sweep removes what is left
	for {
		var text []byte
		if err := q.db.QueryRowContext(ctx, "SELECT outcome FROM tasks WHERE id = ?", task.Run).Scan(&text); err != nil {
			return outcome, err
		} else if len(text) > 0 {
			return outcome, json.Unmarshal(text, &outcome)
		}
		time.Sleep(pollEvery)
	}
}

// Sweep hands out again each task whose worker has gone silent, and forgets old ones.
func (q *Queue) Sweep(ctx context.Context) error {
	return sqldb.InTransaction(ctx, q.db, func(tx *sqldb.Tx) error {
		lost, err := find(ctx, tx, `state IN (?, ?) AND seen < ? AND NOT EXISTS (
			SELECT 1 FROM river_job WHERE river_job.id = tasks.job AND CAST(river_job.state AS TEXT) = 'available')`, Queued, Running, time.Now().Add(-lease).Unix())
		for i := 0; i < len(lost) && err == nil; i++ {
			if s := lost[i]; s.attempts < maxAttempts {
				err = q.dispatch(ctx, tx, s.ID, s.By)
			} else {
				err = finish(ctx, tx, s.ID, pipeline.Outcome{Error: fmt.Sprintf("%d workers in turn stopped before they had finished it; the last said: %s", s.attempts, s.Progress)})
			}
		}
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM tasks WHERE created < ? AND (state = ? OR actor = '')", time.Now().Add(-keepDone).Unix(), Done)
		}
		return errors.Join(err, forgetUploads(ctx, tx, ""))
	})
}

// finish keeps the first outcome of a task that was done twice.
func finish(ctx context.Context, db sqldb.Querier, id string, outcome pipeline.Outcome) error {
	text, err := json.Marshal(outcome)
	if err == nil {
		_, err = db.ExecContext(ctx, "UPDATE tasks SET state = ?, outcome = ?, attempts = 0, seen = 0 WHERE id = ? AND state IN (?, ?)", Examined, string(text), id, Queued, Running)
	}
	return err
}

// Concluder stores an outcome, as by the task's submitter. It may be called more than once for a task.
type Concluder func(ctx context.Context, actor string, task pipeline.Task, outcome pipeline.Outcome) (entry int64, err error)

// ConcludeReady concludes the submissions that workers have finished with. One that fails is tried again later.
func (q *Queue) ConcludeReady(ctx context.Context, conclude Concluder) error {
	ready, err := find(ctx, q.db, "state = ? AND actor != '' AND seen <= ? ORDER BY created LIMIT 100", Examined, time.Now().Unix())
	for _, s := range ready {
		if failure := q.conclude(ctx, s, conclude); failure != nil && ctx.Err() == nil {
			_, retryErr := q.db.ExecContext(ctx, "UPDATE tasks SET attempts = attempts + 1, seen = ?, progress = ? WHERE id = ?",
				time.Now().Unix()+1<<min(s.attempts, 10), "waiting to be recorded: "+failure.Error(), s.ID)
			err = errors.Join(err, failure, retryErr)
		}
	}
	return err
}

func (q *Queue) conclude(ctx context.Context, s Submission, conclude Concluder) error {
	var task pipeline.Task
	var outcome pipeline.Outcome
	var taskText, outcomeText, unstored []byte
	err := q.db.QueryRowContext(ctx, "SELECT task, outcome FROM tasks WHERE id = ?", s.ID).Scan(&taskText, &outcomeText)
	if err = errors.Join(err, json.Unmarshal(taskText, &task), json.Unmarshal(outcomeText, &outcome)); err != nil {
		return err
	}
	if err := forgetUploads(ctx, q.db, task.Upload); err != nil {
		return err
	}
	entry, err := conclude(ctx, s.By, task, outcome)
	if err != nil {
		return err
	} else if entry == 0 && outcome.Error == "" {
		unstored, _ = json.Marshal(outcome.Report)
	}
	_, err = q.db.ExecContext(ctx, "UPDATE tasks SET state = ?, task = '', outcome = ?, entry = ?, error = ?, progress = '' WHERE id = ?", Done, string(unstored), entry, outcome.Error, s.ID)
	return err
}

// Submission is how far a task has got.
type Submission struct {
	ID       string          `json:"id"`
	By       string          `json:"submitted_by"`
	Target   string          `json:"target"`
	State    string          `json:"state" jsonschema:"queued, running, examined or done"`
	Progress string          `json:"progress,omitempty"`
	Entry    int64           `json:"entry,omitempty"`
	Error    string          `json:"error,omitempty"`
	Page     string          `json:"page,omitempty"`
	Report   *reports.Report `json:"report,omitempty"`

	attempts int64
}

func find(ctx context.Context, db sqldb.Querier, condition string, args ...any) (found []Submission, err error) {
	err = sqldb.Each(ctx, db, func(rows *sql.Rows) error {
		var s Submission
		var unstored []byte
		err := rows.Scan(&s.ID, &s.By, &s.Target, &s.State, &s.Progress, &s.Entry, &s.Error, &s.attempts, &unstored)
		if err == nil && len(unstored) > 0 {
			err = json.Unmarshal(unstored, &s.Report)
		}
		found = append(found, s)
		return err
	}, "SELECT id, actor, target, state, progress, entry, error, attempts, CASE WHEN state = 'done' THEN outcome ELSE '' END FROM tasks WHERE "+condition, args...)
	return found, err
}

// Find returns a submission. It has a report only if that was not stored as an entry.
func (q *Queue) Find(ctx context.Context, id string) (*Submission, error) {
	found, err := find(ctx, q.db, "id = ? AND actor != ''", id)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fmt.Errorf("%w: the submission %q", registry.ErrNotFound, id)
	}
	return &found[0], nil
}

// Unfinished returns the oldest submissions that are on their way.
func (q *Queue) Unfinished(ctx context.Context, limit int) ([]Submission, error) {
	return find(ctx, q.db, "state IN (?, ?, ?) AND actor != '' ORDER BY created LIMIT ?", Queued, Running, Examined, limit)
}

// Depth counts the tasks that are on their way: an actor's, or with none, all.
func (q *Queue) Depth(ctx context.Context, actor string) (depth int64, err error) {
	err = q.db.QueryRowContext(ctx, "SELECT count(*) FROM tasks WHERE state IN (?, ?) AND ? IN ('', actor)", Queued, Running, actor).Scan(&depth)
	return depth, err
}
