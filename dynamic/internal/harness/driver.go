package harness

import (
	"context"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const maxRestarts = 12

// driver makes one scenario's requests, starting the server again whenever it dies.
type driver struct {
	*harness
	ctx          context.Context //nolint:containedctx // a driver lives within one call
	under        conditions
	session      *session // nil once the server cannot be started again
	deadline     time.Time
	restarts     int
	timeouts     int   // how many calls have timed out since the last good result
	repairLosses int   // how many calls in search of a good result hung or killed the server
	err          error // vet's own failure to start the server again
}

// startDriver starts the server for a scenario after the first. It returns nil if that fails.
func (h *harness) startDriver(ctx context.Context, under conditions) (*driver, error) {
	s, err := h.openSession(ctx, under)
	if err != nil {
		return nil, err
	}
	if s.started() {
		return h.newDriver(ctx, s), nil
	}
	s.close()
	// Many honest servers cannot start with no network, or with half of an optional feature set up.
	if under.everyHostIsUp() && under.scenario != trace.ScenarioKeys {
		run := *s.record()
		details := safetext.Quote(lastOutput(run), 4)
		if s.slow {
			details += "\n  next: " + raiseStartLimit
		}
		h.addGap(reports.GapNotStarted, "the server did not start in the %s pass: %s%s",
			under.scenario, run.Failure, details)
	}
	return nil, nil
}

func (h *harness) newDriver(ctx context.Context, s *session) *driver {
	return &driver{harness: h, ctx: ctx, under: s.under, session: s, deadline: time.Now().Add(h.PassBudget)}
}

// ready reports whether another request can be made, having restarted the server if that takes it.
func (d *driver) ready() bool {
	if d.err != nil || d.ctx.Err() != nil || d.session == nil || time.Now().After(d.deadline) {
		return false
	}
	if d.session.ended() || d.session.broken {
		d.session, d.err = d.restart(d.session)
	}
	return d.session != nil
}

// restart closes a dead session and opens another. It returns nil if the server is to stay down.
func (d *driver) restart(dead *session) (*session, error) {
	dead.close()
	d.restarts++
	if d.restarts > maxRestarts || dead.record().Ending.HitLimit() {
		return nil, nil
	}
	s, err := d.openSession(d.ctx, d.under)
	if err != nil {
		return nil, err
	}
	if !s.started() {
		s.close()
		return nil, nil
	}
	return s, nil
}

// close ends the server, and returns the files that were written in its last sandbox.
func (d *driver) close() (map[string][]byte, error) {
	if d.session == nil {
		return nil, d.err
	}
	return d.session.close(), d.err
}

// list records what the server advertises now.
func (d *driver) list(when string) {
	if d.ready() {
		d.session.list(d.ctx, when)
	}
}

// relist lists again, and tries any tool that has appeared.
func (d *driver) relist(when string) {
	if d.ready() {
		d.tryNew(d.session.list(d.ctx, when).Surface)
	}
}

// tryNew tries each tool of a surface that was not known before.
func (d *driver) tryNew(advertised []byte) {
	added := d.addTools(advertised)
	d.exerciseAll(added)
	d.repairAll(added)
	d.provokeAll(added)
	if len(added) > 0 {
		d.readPages(advertised)
	}
}

// awaitQuiet waits for the server to finish what it does after answering.
func (d *driver) awaitQuiet() {
	if d.session != nil {
		d.session.awaitQuiet(time.Second)
	}
}
