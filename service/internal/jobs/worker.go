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

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
)

// Worker does tasks. It needs only the tasks, the uploads, River's tables and the blobs.
type Worker struct {
	river.WorkerDefaults[examine]
	DB    *sqldb.DB
	Store registry.Blobs
	Home  pipeline.Home
	Log   *slog.Logger
}

// Run works on some tasks at a time until its context ends, and then hands back those that it has.
func (w *Worker) Run(ctx context.Context, parallel int) error {
	if _, err := sqldb.Column(ctx, w.DB, "SELECT tasks.id FROM tasks, river_job LIMIT 1"); err != nil {
		return fmt.Errorf("read the queue: %w\n  next: start vet serve first, which makes it", err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	client, err := river.NewClient(driverOf(w.DB), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: parallel}},
		JobTimeout: -1, PollOnly: true, FetchPollInterval: pollEvery, FetchCooldown: 10 * time.Millisecond, Logger: slog.New(problemsOnly{w.Log.Handler()}),
	})
	if err == nil {
		err = client.Start(ctx)
	}
	if err == nil {
		<-client.Stopped()
	}
	return err
}

type problemsOnly struct{ slog.Handler }

func (problemsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Work implements river.Worker. A task that it does not finish is left for Sweep.
func (w *Worker) Work(ctx context.Context, job *river.Job[examine]) error {
	var text []byte
	var task pipeline.Task
	err := w.DB.QueryRowContext(ctx, "UPDATE tasks SET state = ?, seen = ?, attempts = attempts + 1 WHERE id = ? AND state = ? AND job = ? RETURNING task",
		Running, time.Now().Unix(), job.Args.Task, Queued, job.ID).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err = errors.Join(err, json.Unmarshal(text, &task)); err != nil {
		return err
	}
	w.Log.Info("working", "task", task.Run, "step", task.Step, "target", safetext.Shown(task.Request.Target))
	working, stop := context.WithCancel(ctx)
	defer stop()
	var progress atomic.Value
	progress.Store("starting")
	go w.beat(working, stop, job, &progress)
	outcome, err := pipeline.Perform(working, w.Home, w.Store, task, openUpload(working, w.DB, task.Upload, task.By), func(step string) { progress.Store(step) })
	stop()
	always := context.WithoutCancel(ctx)
	switch {
	case err == nil:
		return finish(always, w.DB, task.Run, outcome)
	case ctx.Err() != nil:
		_, err = w.DB.ExecContext(always, "UPDATE tasks SET seen = 0, attempts = attempts - 1 WHERE id = ? AND job = ? AND state = ?", task.Run, job.ID, Running)
		return err
	}
	w.Log.Warn("a task will be tried again", "task", task.Run, "error", safetext.Shown(err.Error()))
	_, err = w.DB.ExecContext(always, "UPDATE tasks SET progress = ? WHERE id = ? AND job = ?", err.Error(), task.Run, job.ID)
	return err
}

// beat shows that the task is in hand, and stops it if it has gone to another worker.
func (w *Worker) beat(ctx context.Context, stop func(), job *river.Job[examine], progress *atomic.Value) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(beatEvery):
		}
		result, err := w.DB.ExecContext(ctx, "UPDATE tasks SET seen = ?, progress = ? WHERE id = ? AND job = ? AND state = ?",
			time.Now().Unix(), progress.Load(), job.Args.Task, job.ID, Running)
		if err != nil {
			continue
		}
		if held, _ := result.RowsAffected(); held == 0 {
			stop()
		}
	}
}
