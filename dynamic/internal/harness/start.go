package harness

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	maxStartAttempts = 7
	maxAmendments    = 2
	retryLimit       = 12 * time.Second
)

// settleLaunch starts the server and tries its tools, again with more settings
// if they turn out to need them. It returns nil if the server never starts.
func (h *harness) settleLaunch(ctx context.Context) (*driver, error) {
	for amendments := 0; ; amendments++ {
		s, err := h.firstStart(ctx)
		if s == nil {
			return nil, err
		}
		d, firstCall := h.drive(ctx, s), len(h.trace.Calls)
		s.settle(time.Second)
		listing := s.list(ctx, "at the start")
		d.findWaysIn(h.adopt(listing.Surface))
		complaints := listing.Gaps
		for _, call := range h.trace.Calls[firstCall:] {
			if slices.ContainsFunc(h.tools, func(t *tool) bool { return t.Name == call.Name && !t.exercised }) {
				complaints = append(complaints, strings.ReplaceAll(safetext.Clip(call.Reply, 500), `\n`, "\n"))
			}
		}
		working := h.Plan.Clone()
		if amendments == maxAmendments || len(complaints) == 0 && len(h.tools) > 0 || !h.Plan.AmendForCalls(strings.Join(complaints, "\n")) {
			return d, nil
		}
		if _, err := d.close(); err != nil {
			return nil, err
		}
		h.lastWorking, h.tools, h.hungLists = working, nil, nil
		h.trace.Drafts, h.trace.Listings = append(h.trace.Drafts, h.trace.Listings...), nil
		h.trace.RemoveGaps(string(reports.GapListing))
	}
}

// firstStart amends the launch until the server starts. It returns nil if it never does.
func (h *harness) firstStart(ctx context.Context) (*session, error) {
	for attempt := 1; ; attempt++ {
		h.Progress("starting the server")
		h.furnish(false)
		s, err := h.openSession(ctx, conditions{pass: trace.PassFirst, client: clients[0]})
		if err != nil || s.client != nil {
			h.knownTransport = h.Plan.Transport
			return s, err
		}
		silent := !s.ended()
		s.close()
		run := h.trace.Runs[s.run]
		again := attempt < maxStartAttempts && !run.Ending.HitLimit() && ctx.Err() == nil
		if again && h.lastWorking != nil { // the settings that its tools asked for keep it from starting
			*h.Plan, h.lastWorking = *h.lastWorking, nil
			h.Plan.Settled = true
			h.trace.Secrets = slices.DeleteFunc(h.trace.Secrets, func(s trace.Secret) bool { _, kept := h.Plan.Shapes[s.Name]; return s.Origin == trace.StandIn && !kept })
			continue
		}
		if silent {
			h.StartLimit = min(h.StartLimit, retryLimit) // it has had its time, and was not busy with loading
		}
		request := h.lastRequest(s.run)
		if again && !silent && request.Detail != "" && !h.listReplies[request.Detail] && wrongShape.MatchString(run.Stderr) {
			h.listReplies[request.Detail] = true
			continue
		}
		relays := silent && bytes.Contains(request.Data, []byte(`"jsonrpc"`))
		if again && !relays && h.Plan.Amend(lastWords(run)) {
			continue
		}
		advice := h.Plan.Advice(strings.Join(safetext.LastLines(lastWords(run), 8), "\n") + "\n")
		if relays {
			advice = "it relays to the hosted server at " + request.Host + ", so submit that server's URL"
		}
		if h.discover = again && silent && !h.discover; !h.discover {
			h.trace.PrependGap(neverStartedGap(run, advice))
			return nil, nil
		}
	}
}

// brokenDependency matches a quoted line with one of the errors that Python raises when a
// dependency has changed under a package, as in "  | ImportError: cannot import name 'Server'".
var brokenDependency = regexp.MustCompile(
	`\| (AttributeError|ImportError|ModuleNotFoundError|TypeError|pydantic[\w.]*Error): `)

// neverStartedGap returns the gap for a server whose last attempt to start was run.
func neverStartedGap(run trace.Run, advice string) trace.Gap {
	quoted := safetext.Quote(lastWords(run), 8)
	kind := reports.GapNotStarted
	if brokenDependency.MatchString(quoted) {
		kind = reports.GapDependencies
	}
	return trace.Gap{
		Kind:    string(kind),
		Message: fmt.Sprintf("the server never started: %s%s\n  next: %s", run.Failure, quoted, advice),
	}
}

var wrongShape = regexp.MustCompile(`TypeError|AttributeError|cannot unmarshal object|(?i:expected (an? )?(array|list))`)

func (h *harness) lastRequest(run int) (request trace.Event) {
	events, _ := h.log.Events()
	for _, event := range events {
		if event.Run == run && event.Kind == trace.Send && strings.HasPrefix(event.Protocol, "http") {
			request = event
		}
	}
	return request
}
