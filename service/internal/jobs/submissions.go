package jobs

import (
	"context"
	"database/sql"
	"encoding/json"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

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

// Find returns a submission. It has a report only if that was not stored as an entry.
func (q *Queue) Find(ctx context.Context, id string) (*Submission, error) {
	found, err := findWhere(ctx, q.db, "id = ? AND actor != ''", id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		const gone = "there is no such submission as %q; one is kept for a week"
		return nil, operations.NotFoundf(gone, safetext.Clip(id, 80))
	}
	return &found[0], nil
}

// Unfinished returns the oldest submissions that are not done yet.
func (q *Queue) Unfinished(ctx context.Context, limit int) ([]Submission, error) {
	const isUnfinished = "state IN (?, ?, ?) AND actor != '' ORDER BY created LIMIT ?"
	return findWhere(ctx, q.db, isUnfinished, Queued, Running, Examined, limit)
}

// findWhere returns the tasks that meet an SQL condition.
func findWhere(ctx context.Context, db sqldb.Querier, condition string, args ...any) ([]Submission, error) {
	const query = "SELECT id, actor, target, state, progress, entry, error, attempts, " +
		"CASE WHEN state = 'done' THEN outcome ELSE '' END FROM tasks WHERE "
	var found []Submission
	collect := func(rows *sql.Rows) error {
		submission, err := scanSubmission(rows)
		if err != nil {
			return err
		}
		found = append(found, submission)
		return nil
	}
	if err := sqldb.Each(ctx, db, collect, query+condition, args...); err != nil {
		return nil, err
	}
	return found, nil
}

func scanSubmission(rows *sql.Rows) (Submission, error) {
	var s Submission
	var unstoredReport []byte
	err := rows.Scan(&s.ID, &s.By, &s.Target, &s.State, &s.Progress, &s.Entry, &s.Error, &s.attempts, &unstoredReport)
	if err != nil || len(unstoredReport) == 0 {
		return s, err
	}
	err = json.Unmarshal(unstoredReport, &s.Report)
	return s, err
}
