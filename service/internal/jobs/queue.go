// Package jobs hands tasks to workers. The River queue delivers them, and the tasks table says how far each has got,
// so that none is lost or concluded twice.
//
// A task is queued, then running on a worker, then examined, and at last done once the service has stored its outcome.
// Two columns serve twice. While a task is queued or running, seen is its last sign of life, and attempts counts the
// workers that took it. Once it is examined, seen is the earliest time to conclude it, and attempts counts the tries.
package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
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
)

// The states of a task.
const (
	Queued   = "queued"
	Running  = "running"
	Examined = "examined"
	Done     = "done"
)

const pollEvery = 200 * time.Millisecond

// River takes the lower number first. Someone is waiting for a submission, and no one for a re-scan.
const (
	submissionPriority = 1
	rescanPriority     = 2
)

// examineArgs is a job in River. It only names a row of the tasks table.
type examineArgs struct {
	Task string `json:"task"`
}

// Kind implements river.JobArgs.
func (examineArgs) Kind() string { return "examine" }

func driverOf(db *sqldb.DB) riverdriver.Driver[*sql.Tx] {
	if db.Postgres {
		return riverdatabasesql.New(db.SQL)
	}
	return riversqlite.New(db.SQL)
}

// Queue is the service's end of the queue.
type Queue struct {
	db    *sqldb.DB
	river *river.Client[*sql.Tx]
}

// Open brings River's tables up to date, and returns the queue.
func Open(ctx context.Context, db *sqldb.DB) (*Queue, error) {
	if err := migrate(ctx, db); err != nil {
		return nil, fmt.Errorf("set up the queue: %w", err)
	}
	client, err := river.NewClient(driverOf(db), &river.Config{})
	if err != nil {
		return nil, err
	}
	return &Queue{db: db, river: client}, nil
}

func migrate(ctx context.Context, db *sqldb.DB) error {
	// Replicas start together, and River does not keep two of its migrators apart.
	unlock, err := db.Lock(ctx, "migrate the queue")
	if err != nil {
		return err
	}
	defer unlock()
	migrator, err := rivermigrate.New(driverOf(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// Add queues a task. actor is who submitted it. It is empty for a task that is no submission, which Await collects.
func (q *Queue) Add(ctx context.Context, task pipeline.Task, actor string) error {
	row := taskRow{id: task.Run, actor: actor, target: task.Request.Target, upload: task.Upload, task: task}
	return q.insert(ctx, row, river.QueueDefault)
}

// taskRow is a new row of the tasks table.
type taskRow struct {
	id, actor, target, upload string
	task                      any
}

// insert stores a task, and gives it a job in one of River's queues.
func (q *Queue) insert(ctx context.Context, row taskRow, queue string) error {
	text, err := json.Marshal(row.task)
	if err != nil {
		return err
	}
	const insert = "INSERT INTO tasks (id, actor, target, upload, task, state, job, created, seen) " +
		"VALUES (?, ?, ?, ?, ?, ?, 0, ?, 0)"
	return sqldb.InTransaction(ctx, q.db, func(tx *sqldb.Tx) error {
		_, err := tx.ExecContext(ctx, insert,
			row.id, row.actor, row.target, row.upload, string(text), Queued, time.Now().Unix())
		if err != nil {
			return err
		}
		return q.dispatch(ctx, tx, row.id, row.actor, queue)
	})
}

// forget deletes a task that is no submission. If that fails, Sweep does it later.
func (q *Queue) forget(ctx context.Context, id string) {
	_, _ = q.db.ExecContext(context.WithoutCancel(ctx), "DELETE FROM tasks WHERE id = ?", id)
}

// dispatch gives a task a new job in River. A worker that still holds an earlier job of the task thereby loses it.
func (q *Queue) dispatch(ctx context.Context, tx *sqldb.Tx, id, actor, queue string) error {
	options := &river.InsertOpts{MaxAttempts: 1, Priority: submissionPriority, Queue: queue}
	if actor == "" {
		options.Priority = rescanPriority
	}
	inserted, err := q.river.InsertTx(ctx, tx.SQL, examineArgs{Task: id}, options)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE tasks SET state = ?, job = ?, seen = ? WHERE id = ? AND state IN (?, ?)",
		Queued, inserted.Job.ID, time.Now().Unix(), id, Queued, Running)
	return err
}

// Await has a worker do a task, and returns its outcome.
func (q *Queue) Await(ctx context.Context, task pipeline.Task) (pipeline.Outcome, error) {
	if err := q.Add(ctx, task, ""); err != nil {
		return pipeline.Outcome{}, err
	}
	defer q.forget(ctx, task.Run)
	for {
		var text []byte
		row := q.db.QueryRowContext(ctx, "SELECT outcome FROM tasks WHERE id = ?", task.Run)
		if err := row.Scan(&text); err != nil {
			return pipeline.Outcome{}, err
		}
		if len(text) > 0 {
			return decodeOutcome(text), nil
		}
		time.Sleep(pollEvery)
	}
}

// saveOutcome marks a task as examined. Of a task that was done twice, the first outcome is kept.
func saveOutcome(ctx context.Context, db sqldb.Querier, id string, outcome any) error {
	text, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	const update = "UPDATE tasks SET state = ?, outcome = ?, attempts = 0, seen = 0 WHERE id = ? AND state IN (?, ?)"
	_, err = db.ExecContext(ctx, update, Examined, string(text), id, Queued, Running)
	return err
}

// Depth counts an actor's tasks that are queued or running. With no actor, it counts everyone's.
func (q *Queue) Depth(ctx context.Context, actor string) (int64, error) {
	const query = "SELECT count(*) FROM tasks WHERE state IN (?, ?) AND ? IN ('', actor)"
	var depth int64
	err := q.db.QueryRowContext(ctx, query, Queued, Running, actor).Scan(&depth)
	return depth, err
}
