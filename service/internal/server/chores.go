package server

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/jobs"
)

// rescanParallel is how many entries a re-scan has in the queue at once. The workers set the real pace.
const rescanParallel = 16

// chore is work that the service does again and again in the background.
type chore struct {
	name  string // for the log
	pause time.Duration
	do    func(context.Context) error
}

func (s *Service) chores() []chore {
	chores := []chore{
		{name: "record a submission", pause: 150 * time.Millisecond, do: s.alone("conclude", s.concludeSubmissions)},
		{name: "look for lost tasks", pause: 2 * time.Second, do: s.queue.Sweep},
		{name: "follow the requests", pause: 2 * time.Second, do: s.requests.AdvanceAll},
		{name: "send the alerts", pause: 5 * time.Second, do: s.sendAlerts},
		{name: "re-scan as an admin asked", pause: 200 * time.Millisecond, do: s.alone("asked", s.rescanIfAsked)},
		{name: "publish the approvals", pause: 2 * time.Second, do: s.newPublisher()},
		{name: "hold the database to the audit log", pause: time.Hour, do: s.Registry.CheckIndex},
	}
	if s.RescanEvery > 0 {
		pause := min(time.Duration(s.RescanEvery), time.Minute)
		chores = append(chores, chore{name: "re-scan", pause: pause, do: s.alone("nightly", s.rescanIfDue)})
	}
	return chores
}

// alone returns work that is left out while any replica does work of the same name.
func (s *Service) alone(name string, work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		unlock, err := s.db.TryLock(ctx, "chore "+name)
		if errors.Is(err, sqldb.ErrLocked) {
			return nil
		}
		if err != nil {
			return err
		}
		defer unlock()
		return work(ctx)
	}
}

// runChores repeats each chore, and runs the service's own workers, until the context ends.
func (s *Service) runChores(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, chore := range s.chores() {
		group.Go(func() error {
			s.repeat(ctx, chore)
			return nil
		})
	}
	if s.Workers > 0 {
		db, store := s.Registry.Stores()
		worker := &jobs.Worker{DB: db, Store: store, Home: s.Home, Log: s.Log, Outside: s.Outside}
		group.Go(func() error { return worker.Run(ctx, int(s.Workers)) })
	}
	return group.Wait()
}

// repeat does a chore until the context ends. It logs a failure unless that is the same as the last one.
func (s *Service) repeat(ctx context.Context, chore chore) {
	lastFailure := ""
	for ctx.Err() == nil {
		err := chore.do(ctx)
		if err != nil && ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			s.Log.Error(chore.name, "error", safetext.Masked(lastFailure))
		}
		select {
		case <-ctx.Done():
		case <-time.After(chore.pause):
		}
	}
}

// concludeSubmissions judges and stores what the workers have found.
func (s *Service) concludeSubmissions(ctx context.Context) error {
	conclude := func(ctx context.Context, user string, task pipeline.Task, outcome pipeline.Outcome) (int64, error) {
		return s.as(user).Pipeline().Conclude(ctx, task, outcome)
	}
	return s.queue.ConcludeReady(ctx, conclude)
}

func (s *Service) sendAlerts(ctx context.Context) error {
	return alert.Deliver(ctx, s.Registry, s.Policy.Webhook())
}

// newPublisher returns the chore that pushes the approvals to the policy's repository:
// after each decision until that succeeds, and every hour to keep the signed list fresh.
func (s *Service) newPublisher() func(context.Context) error {
	var publishedAt time.Time
	return func(ctx context.Context) error {
		decided, settleErr := s.Registry.Settle(ctx)
		if decided {
			publishedAt = time.Time{}
		}
		if s.Policy.Publish == "" || time.Since(publishedAt) < time.Hour {
			return settleErr
		}
		if _, err := s.Registry.Publish(ctx, s.Policy.Publish); err != nil {
			return errors.Join(settleErr, err)
		}
		publishedAt = time.Now()
		return settleErr
	}
}

func (s *Service) rescanIfDue(ctx context.Context) error {
	runs, err := s.Registry.PastRescans(ctx, 100)
	if err != nil {
		return err
	}
	if !isRescanDue(runs, time.Duration(s.RescanEvery)) {
		return nil
	}
	return s.rescanInBackground(ctx, "nightly", nil)
}

// rescanInBackground is rescan for when nobody waits for the summary. Its results are stored.
func (s *Service) rescanInBackground(ctx context.Context, user string, names []string) error {
	summary, err := s.rescan(ctx, user, names)
	if err != nil {
		return err
	}
	if len(summary.Errors) > 0 {
		return errors.New(strings.Join(summary.Errors, "; "))
	}
	return nil
}

// isRescanDue reports whether a period has passed since the start of the last finished re-scan of all entries.
// runs has the newest first.
func isRescanDue(runs []registry.PastRescan, period time.Duration) bool {
	for _, run := range runs {
		if run.Selection == "" && run.Finished {
			return time.Since(time.Unix(run.Started, 0)) >= period
		}
	}
	return true
}

// rescan checks the named entries again, or all of them, in a user's name.
func (s *Service) rescan(ctx context.Context, user string, names []string) (*reports.Rescan, error) {
	return s.as(user).Rescan(ctx, names, rescanParallel, func(string) {})
}
