package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/trial"
)

const heartbeatEvery = 2 * time.Second

// Worker does tasks. It needs only the tasks, the uploads, River's tables and the blobs.
type Worker struct {
	river.WorkerDefaults[examineArgs]
	DB    *sqldb.DB
	Store registry.Blobs
	Home  pipeline.Home
	Log   *slog.Logger
	// Outside is how a trial call reaches its hosts.
	Outside outbound.Settings
}

// Run works on up to parallel tasks at a time until its context ends, and then hands back those that it has.
func (w *Worker) Run(ctx context.Context, parallel int) error {
	if _, err := sqldb.Column(ctx, w.DB, "SELECT tasks.id FROM tasks, river_job LIMIT 1"); err != nil {
		return fmt.Errorf("read the queue: %w\n  next: start vet serve first, which makes it", err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	queues := map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: parallel}, trialQueue: {MaxWorkers: 1}}
	client, err := river.NewClient(driverOf(w.DB), &river.Config{
		Workers:           workers,
		Queues:            queues,
		JobTimeout:        -1, // none, since a task has limits of its own
		PollOnly:          true,
		FetchPollInterval: pollEvery,
		FetchCooldown:     10 * time.Millisecond,
		Logger:            slog.New(warningsOnly{w.Log.Handler()}),
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	<-client.Stopped()
	return nil
}

// warningsOnly is a log handler that drops whatever is less than a warning.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Work implements river.Worker. A task that it does not finish is left for Sweep.
func (w *Worker) Work(ctx context.Context, job *river.Job[examineArgs]) error {
	id := job.Args.Task
	text, err := w.claim(ctx, id, job.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // the task is finished, or has gone to a later job
	}
	if err != nil {
		return err
	}
	outcome, err := w.perform(ctx, id, text, job.ID)

	// What became of the task is written down even if the worker is being stopped.
	uninterrupted := context.WithoutCancel(ctx)
	switch {
	case err == nil:
		return saveOutcome(uninterrupted, w.DB, id, outcome)
	case ctx.Err() != nil:
		return w.handBack(uninterrupted, id, job.ID)
	default:
		return w.noteFailure(uninterrupted, id, job.ID, err)
	}
}

// claim marks a task as running, and returns its JSON. The error is sql.ErrNoRows unless it is queued for this job.
func (w *Worker) claim(ctx context.Context, id string, jobID int64) ([]byte, error) {
	const update = "UPDATE tasks SET state = ?, seen = ?, attempts = attempts + 1 " +
		"WHERE id = ? AND state = ? AND job = ? RETURNING task"
	return sqldb.Value[[]byte](ctx, w.DB, update, Running, time.Now().Unix(), id, Queued, jobID)
}

// perform does a task for as long as this job holds it, and returns its outcome.
func (w *Worker) perform(ctx context.Context, id string, text []byte, jobID int64) (any, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var progress atomic.Value
	progress.Store("starting")
	go func() {
		w.keepLease(ctx, id, jobID, &progress)
		stop()
	}()
	var task pipeline.Task
	if err := json.Unmarshal(text, &task); err != nil {
		return nil, err
	}
	if task.Schema == trial.Schema {
		return w.performTrial(ctx, id, text)
	}
	w.Log.Info("working", "task", id, "step", task.Step, "target", safetext.Masked(task.Request.Target))
	upload := openUpload(ctx, w.DB, task.Upload, task.By)
	return pipeline.Perform(ctx, w.Home, w.Store, task, upload, func(step string) { progress.Store(step) })
}

// keepLease writes a heartbeat with the task's progress, until the context ends or the task has gone to another worker.
func (w *Worker) keepLease(ctx context.Context, id string, jobID int64, progress *atomic.Value) {
	const update = "UPDATE tasks SET seen = ?, progress = ? WHERE id = ? AND job = ? AND state = ?"
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeatEvery):
		}
		result, err := w.DB.ExecContext(ctx, update, time.Now().Unix(), progress.Load(), id, jobID, Running)
		if err != nil {
			continue // the database may be back before the lease ends
		}
		if held, _ := result.RowsAffected(); held == 0 {
			return
		}
	}
}

// handBack ends a task's lease at once, and does not count the attempt, since the task was not at fault.
func (w *Worker) handBack(ctx context.Context, id string, jobID int64) error {
	const update = "UPDATE tasks SET seen = 0, attempts = attempts - 1 WHERE id = ? AND job = ? AND state = ?"
	_, err := w.DB.ExecContext(ctx, update, id, jobID, Running)
	return err
}

// noteFailure shows why an attempt failed, as the task's progress. It is tried again when its lease has run out.
func (w *Worker) noteFailure(ctx context.Context, id string, jobID int64, failure error) error {
	w.Log.Warn("a task will be tried again", "task", id, "error", safetext.Masked(failure.Error()))
	const update = "UPDATE tasks SET progress = ? WHERE id = ? AND job = ?"
	_, err := w.DB.ExecContext(ctx, update, failure.Error(), id, jobID)
	return err
}
