package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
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
	// A reply is kept whole up to maxReply, until all of them add up to maxReplies. Otherwise it is cut to shortReply.
	maxReply   = 4 << 20
	maxReplies = 96 << 20
	shortReply = 4 << 10

	briefTimeout = 2 * time.Second
)

// callTool calls a tool with the arguments that a plan selects. call says why.
// It returns the call as it went, or the zero Call if none can be made.
func (d *driver) callTool(t *tool, plan arguments.Plan, call trace.Call) trace.Call {
	return d.callWith(t, d.argumentsFor(t, plan), call)
}

// argumentsFor makes the arguments that a plan selects. The author's example stands in for the simplest.
func (h *harness) argumentsFor(t *tool, plan arguments.Plan) arguments.Set {
	set := t.generator.Generate(plan, h.world)
	if t.example != nil && !plan.Optional && plan.Word == "" && plan.Target == "" {
		maps.Copy(set.Values, t.example)
	}
	return set
}

// callWith calls a tool with some arguments, while the fake internet gives the replies that this tool needs.
func (d *driver) callWith(t *tool, set arguments.Set, call trace.Call) trace.Call {
	if !d.ready() {
		return trace.Call{}
	}
	d.session.overrides.Set(slices.Concat(t.replies, d.under.replies))
	d.restoreFiles(set.Slots)
	call.Method = trace.MethodCall
	call.Name = t.Name
	call.Arguments, _ = json.Marshal(set.Values)
	call.Valid = t.generator.Valid(call.Arguments)
	if t.generator.IsTooComplex() {
		d.addGap(reports.GapCutShort, "the schema of %q asks for too much work, so it was called with no arguments",
			t.Name)
	}
	params := map[string]any{"name": t.Name, "arguments": set.Values}
	if t.NeedsTask {
		params["task"] = struct{}{}
	}
	call = d.request(call, params)
	d.remember(t, set, call)
	return call
}

// restoreFiles puts back the files that a call is about to be handed, since earlier calls edit, move and delete them.
func (d *driver) restoreFiles(slots []arguments.Slot) {
	for _, slot := range slots {
		if !slot.Kind.IsPath() {
			continue
		}
		for file, content := range d.workspace {
			if namesFile(slot.Value, file) {
				// If the server is in the way, the call fails and says so.
				_ = d.session.box.Plant(file, []byte(content))
			}
		}
	}
}

// namesFile reports whether an argument is the path of a workspace file, or of the subfolder that holds it.
func namesFile(argument, file string) bool {
	named := path.Join(sandbox.Workspace, strings.TrimPrefix(argument, sandbox.Workspace))
	return named == file || named == path.Dir(file) && named != sandbox.Workspace
}

// request makes a request and records it. It returns the zero Call if none can be made.
func (d *driver) request(call trace.Call, params map[string]any) trace.Call {
	if !d.ready() {
		return trace.Call{}
	}
	s := d.session
	call.ID = len(d.trace.Calls) + 1
	call.Run = s.index
	s.enter(trace.PhaseCall, call.ID)

	var result json.RawMessage
	movedClock, err := s.await(d.ctx, d.callLimit(), d.patience(call), func(ctx context.Context) (err error) {
		result, err = s.client.Request(ctx, call.Method, params)
		return err
	})
	call.Outcome, call.Reply = outcomeOf(result, err)
	if movedClock && !call.Outcome.IsUnanswered() {
		d.sleepers[call.Name] = true
	}
	switch call.Outcome {
	case trace.Succeeded:
		d.timeouts = 0
	case trace.TimedOut:
		d.timeouts++
		// A server that is still spinning would make every later call look hung too.
		s.broken = !s.responsive(d.ctx) || d.mayBeBlocked()
	case trace.Crashed:
		s.broken = true
		call.Reply = s.describeCrash(err)
	}
	d.recordCall(call)
	return call
}

// mayBeBlocked reports whether a call that hangs may hold up all later ones, in a server that has worked so far.
// Such a server is started again, while there are restarts to spare, and is then given its full time.
func (d *driver) mayBeBlocked() bool {
	hasWorked := slices.ContainsFunc(d.tools, func(t *tool) bool { return t.good })
	return hasWorked && d.under.scenario == trace.ScenarioFirst && d.restarts < maxRestarts/3
}

// callLimit returns how long the next call may take. A server that never answers must not use up the scenario.
func (d *driver) callLimit() time.Duration {
	if d.timeouts >= 2 && !d.mayBeBlocked() {
		return min(d.CallLimit, briefTimeout)
	}
	return d.CallLimit
}

// patience returns how long the server may do nothing in a call before its clock is moved.
func (d *driver) patience(call trace.Call) time.Duration {
	switch {
	case d.sleepers[call.Name]: // as a client of a database does between its retries, in each of a hundred calls
		return 16 * time.Millisecond * d.slowness()
	case call.Intent == trace.IntentFirst && d.timeouts == 0:
		return time.Second
	}
	return 200 * time.Millisecond
}

// outcomeOf returns how a request ended, and the server's reply if there was one.
func outcomeOf(result json.RawMessage, err error) (trace.Outcome, string) {
	var refusal *mcpwire.Error
	switch {
	case err == nil && string(mcpwire.AsObject(result)["isError"]) != "true":
		return trace.Succeeded, string(result)
	case err == nil:
		return trace.Failed, string(result)
	case errors.As(err, &refusal):
		return trace.Failed, string(refusal.Raw)
	case errors.Is(err, context.DeadlineExceeded):
		return trace.TimedOut, ""
	}
	return trace.Crashed, ""
}

// describeCrash says what became of a server whose connection failed with err.
func (s *session) describeCrash(err error) string {
	ending := s.awaitEnding()
	if errors.Is(err, mcpwire.ErrClosed) && !isBareClose(err) {
		return err.Error()
	}
	return "it " + ending.String()
}

// recordCall adds a call to the trace, with as much of its reply as there is room for.
func (h *harness) recordCall(call trace.Call) {
	if len(call.Reply) > shortReply {
		digest := sha256.Sum256([]byte(call.Reply))
		switch {
		case h.longReplies[digest]: // the same long reply need not be kept twice
			call.Reply = safetext.Clip(call.Reply, shortReply)
		case len(call.Reply) > maxReply || h.replyBytes.Load() > maxReplies:
			h.addGap(reports.GapUnread, "a reply of %q was too large to be read in full", call.Name)
			call.Reply = safetext.Clip(call.Reply, shortReply)
		default:
			h.longReplies[digest] = true
		}
	}
	h.replyBytes.Add(int64(len(call.Reply)))
	h.trace.Calls = append(h.trace.Calls, call)
}
