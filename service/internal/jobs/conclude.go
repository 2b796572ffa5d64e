package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"vet.invalid/vet/internal/text/jsonsize"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
)

// Concluder judges and stores an outcome in the name of the task's submitter. It returns the id of the entry,
// or zero if it stored none. It may be called more than once for a task.
type Concluder func(ctx context.Context, actor string, task pipeline.Task, outcome pipeline.Outcome) (int64, error)

// ConcludeReady concludes the submissions that workers have finished with.
// One that fails does not stop the others, and is tried again later.
func (q *Queue) ConcludeReady(ctx context.Context, conclude Concluder) error {
	const isReady = "state = ? AND actor != '' AND seen <= ? ORDER BY created LIMIT 100"
	ready, err := findWhere(ctx, q.db, isReady, Examined, time.Now().Unix())
	if err != nil {
		return err
	}
	var failures []error
	for _, submission := range ready {
		failure := q.concludeOne(ctx, submission, conclude)
		if failure != nil && ctx.Err() == nil {
			failures = append(failures, failure, q.postpone(ctx, submission, failure))
		}
	}
	return errors.Join(failures...)
}

func (q *Queue) concludeOne(ctx context.Context, submission Submission, conclude Concluder) error {
	task, outcome, err := q.loadExamined(ctx, submission.ID)
	if err != nil {
		return err
	}
	if err := deleteUploads(ctx, q.db, task.Upload); err != nil {
		return err
	}
	entry, err := conclude(ctx, submission.By, task, outcome)
	if errors.As(err, &registry.Mistake{}) {
		outcome = pipeline.Outcome{Error: err.Error()}
	} else if err != nil {
		return err
	}
	// A report that became no entry, as when its lock is stale, stays here for the submitter to read.
	var unstoredReport []byte
	if entry == 0 && outcome.Error == "" {
		unstoredReport, _ = json.Marshal(outcome.Report) // it was decoded from JSON
	}
	const update = "UPDATE tasks SET state = ?, task = '', outcome = ?, entry = ?, error = ?, progress = '' " +
		"WHERE id = ?"
	_, err = q.db.ExecContext(ctx, update, Done, string(unstoredReport), entry, outcome.Error, submission.ID)
	return err
}

func (q *Queue) loadExamined(ctx context.Context, id string) (pipeline.Task, pipeline.Outcome, error) {
	var task pipeline.Task
	var outcome pipeline.Outcome
	var taskText, outcomeText []byte
	row := q.db.QueryRowContext(ctx, "SELECT task, outcome FROM tasks WHERE id = ?", id)
	if err := row.Scan(&taskText, &outcomeText); err != nil {
		return task, outcome, err
	}
	if err := json.Unmarshal(taskText, &task); err != nil {
		return task, outcome, err
	}
	return task, decodeOutcome(outcomeText), nil
}

// decodeOutcome reads what a worker wrote. What cannot be read is a failure of its task.
func decodeOutcome(text []byte) pipeline.Outcome {
	const unreadable = "the worker's outcome cannot be read: "
	limits := jsonsize.Limits{Depth: 250, Values: 1_000_000}
	if err := limits.Check(text); err != nil {
		return pipeline.Outcome{Error: unreadable + err.Error()}
	}
	var outcome pipeline.Outcome
	if err := json.Unmarshal(text, &outcome); err != nil {
		return pipeline.Outcome{Error: unreadable + err.Error()}
	}
	return outcome
}

// postpone sets the time of the next try at concluding a submission, and shows its submitter why it waits.
func (q *Queue) postpone(ctx context.Context, submission Submission, failure error) error {
	nextTry := time.Now().Add(retryDelay(submission.attempts))
	_, err := q.db.ExecContext(ctx, "UPDATE tasks SET attempts = attempts + 1, seen = ?, progress = ? WHERE id = ?",
		nextTry.Unix(), "waiting to be recorded: "+failure.Error(), submission.ID)
	return err
}

// retryDelay starts at a second and doubles with each failure, up to about 17 minutes.
func retryDelay(failures int64) time.Duration {
	return time.Second << min(failures, 10)
}
