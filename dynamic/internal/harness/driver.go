package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	maxRestarts = 12
	// Replies are kept whole up to the first bound, until they add up to the second.
	maxReply     = 4 << 20
	maxReplies   = 96 << 20
	shortReply   = 4 << 10
	briefTimeout = 2 * time.Second
)

// driver makes one pass's requests, starting the server again whenever it dies.
type driver struct {
	*harness
	ctx      context.Context //nolint:containedctx // a driver lives within one call
	under    conditions
	session  *session
	deadline time.Time
	restarts int
	timeouts int
	err      error
}

// newDriver starts the server for a later pass. It returns nil if that fails.
func (h *harness) newDriver(ctx context.Context, under conditions) (*driver, error) {
	s, err := h.openSession(ctx, under)
	if err != nil {
		return nil, err
	}
	if s.client == nil {
		s.close()
		// Many honest servers cannot start with no network, or with half of an optional feature set up.
		if under.answers == nil && under.pass != trace.PassKeys {
			h.gap(reports.GapNotStarted, "the server did not start in the %s pass: %s%s", under.pass, h.trace.Runs[s.run].Failure, safetext.Quote(lastWords(h.trace.Runs[s.run]), 4))
		}
		return nil, nil
	}
	return h.drive(ctx, s), nil
}

func (h *harness) drive(ctx context.Context, s *session) *driver {
	return &driver{harness: h, ctx: ctx, under: s.under, session: s, deadline: time.Now().Add(h.PassBudget)}
}

// ready reports whether another request can be made.
func (d *driver) ready() bool {
	if d.err != nil || d.ctx.Err() != nil || d.session == nil || time.Now().After(d.deadline) {
		return false
	}
	if !d.session.ended() && !d.session.broken {
		return true
	}
	d.session.close()
	ending := d.trace.Runs[d.session.run].Ending
	if d.session, d.restarts = nil, d.restarts+1; d.restarts > maxRestarts || ending.HitLimit() {
		return false
	}
	s, err := d.openSession(d.ctx, d.under)
	if d.err = err; err != nil {
		return false
	}
	if s.client == nil {
		s.close()
		return false
	}
	d.session = s
	return true
}

func (d *driver) close() (written map[string][]byte, err error) {
	if d.session != nil {
		written = d.session.close()
	}
	return written, d.err
}

func (d *driver) list(when string) {
	if d.ready() {
		d.session.list(d.ctx, when)
	}
}

func (d *driver) settle() {
	if d.session != nil {
		d.session.settle(time.Second)
	}
}

// callTool calls a tool with the arguments that a plan selects.
func (d *driver) callTool(t *tool, plan arguments.Plan, call trace.Call) (trace.Call, arguments.Set) {
	set := t.generator.Generate(plan, d.world)
	if t.example != nil && !plan.Optional && plan.Word == "" && plan.Target == "" {
		maps.Copy(set.Values, t.example)
	}
	if !d.ready() {
		return trace.Call{}, set
	}
	d.restore(set.Slots)
	call.Method, call.Name = trace.MethodCall, t.Name
	call.Arguments, _ = json.Marshal(set.Values)
	call.Valid = t.generator.Valid(call.Arguments)
	params := map[string]any{"name": t.Name, "arguments": set.Values}
	if t.NeedsTask {
		params["task"] = struct{}{}
	}
	return d.request(call, params), set
}

// restore puts back the files that a call is about to be handed, since earlier calls edit, move and delete them.
func (d *driver) restore(slots []arguments.Slot) {
	for _, slot := range slots {
		if !slot.Kind.IsPath() {
			continue
		}
		named := path.Join(sandbox.Workspace, strings.TrimPrefix(slot.Value, sandbox.Workspace))
		for file, content := range d.workspace {
			if file == named || path.Dir(file) == named && named != sandbox.Workspace {
				_ = d.session.box.Plant(file, []byte(content)) // if the server is in the way, the call fails and says so
			}
		}
	}
}

// request makes a request and records it. It returns the zero Call if none can be made.
func (d *driver) request(call trace.Call, params map[string]any) trace.Call {
	if !d.ready() {
		return trace.Call{}
	}
	s := d.session
	call.ID, call.Run = len(d.trace.Calls)+1, s.run
	s.enter(trace.PhaseCall, call.ID)
	limit, patience := d.CallLimit, 200*time.Millisecond
	if call.Intent == trace.IntentFirst && d.timeouts == 0 {
		patience = time.Second
	}
	if d.timeouts >= 2 { // a server that never answers must not use up the pass
		limit = min(limit, briefTimeout)
	}
	result, err := s.await(d.ctx, limit, patience, func(ctx context.Context) (json.RawMessage, error) {
		return s.client.Request(ctx, call.Method, params)
	})
	var refusal *mcpwire.Error
	switch {
	case err == nil && string(mcpwire.AsObject(result)["isError"]) != "true":
		call.Outcome, call.Reply, d.timeouts = trace.Succeeded, string(result), 0
	case err == nil:
		call.Outcome, call.Reply = trace.Failed, string(result)
	case errors.As(err, &refusal):
		call.Outcome, call.Reply = trace.Failed, string(refusal.Raw)
	case errors.Is(err, context.DeadlineExceeded):
		// A server that is still spinning would make every later call look hung too.
		call.Outcome, d.timeouts, s.broken = trace.TimedOut, d.timeouts+1, !s.responsive(d.ctx)
	default:
		call.Outcome, call.Reply, s.broken = trace.Crashed, "it "+s.awaitEnding().String(), true
		if err != mcpwire.ErrClosed && errors.Is(err, mcpwire.ErrClosed) { //nolint:errorlint // a wrapped one says more
			call.Reply = err.Error()
		}
	}
	d.keep(call)
	return call
}

func (s *session) responsive(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	_, err := s.client.Request(ctx, "tools/list", nil)
	return err == nil
}

func (d *driver) keep(call trace.Call) {
	// The same long reply need not be kept twice.
	repeated := len(call.Reply) > shortReply && d.longReplies[sha256.Sum256([]byte(call.Reply))]
	switch {
	case repeated:
		call.Reply = safetext.Clip(call.Reply, shortReply)
	case len(call.Reply) > maxReply || len(call.Reply) > shortReply && d.replyBytes > maxReplies:
		d.gap(reports.GapUnread, "a reply of %q was too large to be read in full", call.Name)
		call.Reply = safetext.Clip(call.Reply, shortReply)
	case len(call.Reply) > shortReply:
		d.longReplies[sha256.Sum256([]byte(call.Reply))] = true
	}
	d.replyBytes += len(call.Reply)
	d.trace.Calls = append(d.trace.Calls, call)
}
