package requests

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/operations"
)

// advancing names the lock of whoever moves a request on.
const advancing = "requests"

// step is where a request goes next.
type step struct {
	state      State
	entry      registry.Entry
	reason, by string
}

// AdvanceAll moves each open request on as far as it can go. One that fails does not stop the others.
func (t *Tracker) AdvanceAll(ctx context.Context) error {
	unlock, err := t.db.Lock(ctx, advancing)
	if err != nil {
		return err
	}
	defer unlock()
	open, err := t.Open(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, r := range open {
		failures = append(failures, t.advance(ctx, r))
	}
	return errors.Join(failures...)
}

// Follow moves one request on, and returns it as it then is.
func (t *Tracker) Follow(ctx context.Context, id int64) (Request, error) {
	unlock, err := t.db.Lock(ctx, advancing)
	if err != nil {
		return Request{}, err
	}
	defer unlock()
	r, err := t.find(ctx, id)
	if err != nil || !r.IsOpen() {
		return r, err
	}
	if err := t.advance(ctx, r); err != nil {
		return Request{}, err
	}
	return t.find(ctx, id)
}

// Progress says what a worker is doing with a request.
func (t *Tracker) Progress(ctx context.Context, r Request) string {
	submission, err := t.Queue.Find(ctx, r.task)
	if err != nil || submission.Progress == "" {
		return "waiting for a worker"
	}
	return submission.Progress
}

func (t *Tracker) advance(ctx context.Context, r Request) error {
	next, err := t.nextStep(ctx, r)
	if err != nil || next.state == r.State {
		return err
	}
	return t.move(ctx, r, next)
}

func (t *Tracker) nextStep(ctx context.Context, r Request) (step, error) {
	if r.State == Held {
		return t.stepOfEntry(ctx, r, r.Entry)
	}
	submission, err := t.Queue.Find(ctx, r.task)
	switch {
	case errors.Is(err, registry.ErrNotFound):
		return t.start(ctx, r)
	case err != nil:
		return step{}, err
	case submission.State != jobs.Done:
		return step{state: Vetting}, nil
	case submission.Entry == 0:
		return step{state: Failed, reason: submission.Error}, nil
	}
	return t.stepOfEntry(ctx, r, submission.Entry)
}

// start queues a request's server, unless the registry has it already or its host is not listed.
func (t *Tracker) start(ctx context.Context, r Request) (step, error) {
	for _, status := range []reports.Status{reports.Approved, reports.Held} {
		entry, isThere, err := t.entryFor(ctx, r.Wish, status)
		if err != nil {
			return step{}, err
		}
		if isThere {
			return t.stepOfEntry(ctx, r, entry.ID)
		}
	}
	if !t.MayFetch(ctx, r.Wish) {
		return step{state: Waiting}, nil
	}
	asker := r.Askers[0].User
	request := pipeline.Request{
		Target:       r.Target,
		Env:          r.Env,
		Args:         r.Args,
		DefaultOwner: asker,
		FromReader:   r.FromReader,
		Seed:         pipeline.NewSeed(),
	}
	// Another version of an approved server is an update of that, and stays its owner's.
	other, isUpdate, err := t.entryFor(ctx, Wish{Source: r.Source}, reports.Approved)
	if err != nil {
		return step{}, err
	}
	if isUpdate {
		request.Name = other.Name
		request.DefaultOwner = other.Owner
	}
	task := t.NewTask(request)
	task.Run = r.task
	task.By = asker
	task.Bounds = t.bounds()
	return step{state: Vetting}, t.Queue.Add(ctx, task, asker)
}

// bounds returns what a request may lead the service to, redirects included: only the listed hosts whose domain the
// operator has named, and no private address even if it is listed.
func (t *Tracker) bounds() confine.Bounds {
	bounds := confine.Bounds{Hosts: t.FetchHosts}.Named()
	bounds.Hosts = slices.DeleteFunc(bounds.Hosts, func(pattern string) bool {
		return site.IsInternal((&url.URL{Host: strings.TrimSuffix(pattern, ":*")}).Hostname())
	})
	return bounds
}

// MayFetch reports whether a wish names a package, or a host that the service may call for a request.
func (t *Tracker) MayFetch(ctx context.Context, wish Wish) bool {
	return wish.URL() == "" || confine.CheckURL(confine.To(ctx, t.bounds()), wish.URL()) == nil
}

// entryFor returns an entry of some status that has a wish's source, and its version if it names one.
func (t *Tracker) entryFor(ctx context.Context, wish Wish, status reports.Status) (registry.Entry, bool, error) {
	query := registry.Query{Source: wish.Source, Version: wish.Version, Status: status, Limit: 1}
	query.InUse = status == reports.Approved && wish.Version == ""
	entries, err := t.Registry.List(ctx, query)
	if err != nil || len(entries) == 0 {
		return registry.Entry{}, false, err
	}
	return entries[0], true, nil
}

// stepOfEntry returns what the status of a request's entry means for it.
// While that is held, the approval of another submission may answer the request instead.
func (t *Tracker) stepOfEntry(ctx context.Context, r Request, id int64) (step, error) {
	entry, err := t.Registry.Find(ctx, operations.ReferenceTo(id))
	if err != nil {
		return step{}, err
	}
	if entry.Status == reports.Held {
		approved, err := t.Registry.List(ctx, registry.Query{Source: entry.Source, Status: reports.Approved})
		if err != nil {
			return step{}, err
		}
		at := slices.IndexFunc(approved, func(other registry.Entry) bool { return answers(other, r, entry) })
		if at < 0 {
			return step{state: Held, entry: entry, reason: entry.Reason}, nil
		}
		entry = approved[at]
	}
	report, err := t.Registry.Report(ctx, entry)
	if err != nil {
		return step{}, err
	}
	next := step{state: Rejected, entry: entry, reason: report.Reason, by: "policy"}
	if entry.Signed {
		next.state = Approved
	}
	if ruling, wasRuledOn := report.LastRuling(); wasRuledOn {
		next.reason = ruling.Reason
		next.by = ruling.By
	}
	return next, nil
}

// answers reports whether an approval, given since a request was made, serves in place of its own held entry.
func answers(approved registry.Entry, r Request, held registry.Entry) bool {
	decided, _ := time.Parse(time.RFC3339, approved.DecidedAt) // a time that cannot be read counts as long ago
	isWanted := r.Version == "" || approved.Version == held.Version
	return isWanted && !decided.Before(r.Created)
}

// move stores a request's next step. Its alert is queued first, since that is sent once however often it is queued.
func (t *Tracker) move(ctx context.Context, r Request, next step) error {
	if t.SendsAlerts && next.state != Vetting && next.state != Waiting {
		if err := t.Registry.QueueAlerts(ctx, alertOf(r, next)); err != nil {
			return err
		}
	}
	var closed int64
	if !slices.Contains([]State{Waiting, Vetting, Held}, next.state) {
		closed = time.Now().Unix()
	}
	const update = "UPDATE requests SET state = ?, entry = ?, reason = ?, decided_by = ?, closed = ? " +
		"WHERE id = ? AND state = ?"
	_, err := t.db.ExecContext(ctx, update, next.state, next.entry.ID, next.reason, next.by, closed, r.ID, r.State)
	return err
}

func alertOf(r Request, next step) registry.Alert {
	subject := alert.Subject{Name: r.Target}
	if e := next.entry; e.ID != 0 {
		subject = alert.Subject{Name: e.Name, Version: e.Version, Image: e.Image, Owner: e.Owner}
	}
	var users []string
	for _, asker := range r.Askers {
		users = append(users, asker.User)
	}
	reason, _, _ := strings.Cut(next.reason, "\n")
	if next.by != "" {
		reason = "by " + next.by + ": " + reason
	}
	askers := fmt.Sprintf("request %d, of %s: %s", r.ID, strings.Join(users, ", "), r.Askers[0].Purpose)
	return alert.New(subject, "request-"+string(next.state), fmt.Sprint(r.ID), askers, reason)
}
