package server

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry"
)

// askedRescan is a re-scan that an admin started on the page. It is in the database, so that any replica can show it
// and do it.
type askedRescan struct {
	By      string // empty unless one is waiting or running
	Failure string // of the last one
	name    string // empty for all servers
}

func loadAskedRescan(ctx context.Context, db sqldb.Querier) (askedRescan, error) {
	var asked askedRescan
	row := db.QueryRowContext(ctx, "SELECT actor, name, failure FROM asked_rescan")
	err := row.Scan(&asked.By, &asked.name, &asked.Failure)
	if errors.Is(err, sql.ErrNoRows) {
		return askedRescan{}, nil
	}
	return asked, err
}

// queueRescan leaves a re-scan for the chore, unless one is there already.
func (s *Service) queueRescan(ctx context.Context, user, name string) error {
	return sqldb.InTransaction(ctx, s.db, func(tx *sqldb.Tx) error {
		earlier, err := loadAskedRescan(ctx, tx)
		if err != nil {
			return err
		}
		if earlier.By != "" {
			return registry.NewRefusal("the re-scan that " + earlier.By + " started is still running")
		}
		if _, err := tx.ExecContext(ctx, "DELETE FROM asked_rescan"); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT INTO asked_rescan VALUES (?, ?, '')", user, name)
		return err
	})
}

// rescanIfAsked is the chore. A re-scan that is interrupted stays asked for, and so is resumed.
func (s *Service) rescanIfAsked(ctx context.Context) error {
	asked, err := loadAskedRescan(ctx, s.db)
	if err != nil || asked.By == "" {
		return err
	}
	failure := s.rescanInBackground(ctx, asked.By, strings.Fields(asked.name))
	if ctx.Err() != nil {
		return failure
	}
	message := ""
	if failure != nil {
		message = failure.Error()
	}
	_, err = s.db.ExecContext(ctx, "UPDATE asked_rescan SET actor = '', failure = ?", message)
	return errors.Join(failure, err)
}
