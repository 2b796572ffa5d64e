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
	maxAmendments    = 3

	raiseStartLimit = "if it only needs longer, raise limits.start in the policy"
)

// findLaunch starts the server and tries its tools, and does so again with more settings
// if they turn out to need them. It returns nil if the server never starts.
func (h *harness) findLaunch(ctx context.Context) (*driver, error) {
	for amendments := 0; ; amendments++ {
		s, err := h.firstStart(ctx)
		if s == nil {
			return nil, err
		}
		d := h.newDriver(ctx, s)
		firstCall := len(h.trace.Calls)
		s.awaitQuiet(time.Second)
		listing := s.list(ctx, "at the start")
		mayAmend := amendments < maxAmendments
		working := h.Plan.Clone()
		isSilent := func() bool { return mayAmend && h.mostCalledToolsHang() && h.Plan.AmendForSilence() }
		if wasAmended := d.exerciseUntil(h.addTools(listing.Surface), isSilent); !wasAmended {
			complaints := slices.Concat(listing.Gaps, h.errorsOfUnexercised(h.trace.Calls[firstCall:]))
			allWorks := len(complaints) == 0 && len(h.tools) > 0
			if allWorks || !mayAmend || !h.Plan.AmendForCalls(strings.Join(complaints, "\n")) {
				return d, nil
			}
		}
		if _, err := d.close(); err != nil {
			return nil, err
		}
		h.lastWorking = working
		h.forgetSurface()
	}
}

// mostCalledToolsHang reports whether several tools have been called, and most of those never answered.
func (h *harness) mostCalledToolsHang() bool {
	const several = 3
	var called, hanging int
	for _, t := range h.tools {
		if t.calls > 0 {
			called++
		}
		if t.unfit && !t.good {
			hanging++
		}
	}
	return called >= min(several, len(h.tools)) && 2*hanging > called
}

// errorsOfUnexercised returns the replies, among some calls, of the tools that no call got to work.
func (h *harness) errorsOfUnexercised(calls []trace.Call) []string {
	var replies []string
	for _, call := range calls {
		if t := h.toolNamed(call.Name); t != nil && !t.exercised {
			replies = append(replies, strings.ReplaceAll(safetext.Clip(call.Reply, 500), `\n`, "\n"))
		}
	}
	return replies
}

// forgetSurface sets aside what the server listed under a launch that has since been amended.
func (h *harness) forgetSurface() {
	h.tools = nil
	h.hungLists = nil
	h.trace.Drafts = append(h.trace.Drafts, h.trace.Listings...)
	h.trace.Listings = nil
	h.trace.RemoveGaps(string(reports.GapListing))
}

// failedStart is what is known of one attempt to start the server.
type failedStart struct {
	run         trace.Run
	silent      bool        // it stayed alive, and never answered
	slow        bool        // the start limit ran out
	lastRequest trace.Event // its last HTTP request, if it made any
}

// relays reports whether the server only passes its messages on to a hosted one.
func (f failedStart) relays() bool {
	return f.silent && bytes.Contains(f.lastRequest.Data, []byte(`"jsonrpc"`))
}

// wrongShape matches the errors of code that got a JSON object where it expected a list.
var wrongShape = regexp.MustCompile(
	`TypeError|AttributeError|cannot unmarshal object|(?i:expected (an? )?(array|list))`)

// wantedList reports whether the server seems to have died of the fake network's reply being an object.
func (f failedStart) wantedList() bool {
	return !f.silent && f.lastRequest.Detail != "" && wrongShape.MatchString(f.run.Stderr)
}

// firstStart amends the launch until the server starts. It returns nil if it never does.
func (h *harness) firstStart(ctx context.Context) (*session, error) {
	for attempt := 1; ; attempt++ {
		h.Progress("starting the server")
		h.plantDecoys(false)
		s, err := h.openSession(ctx, conditions{scenario: trace.ScenarioFirst, client: firstClient})
		if err != nil {
			return nil, err
		}
		if s.started() {
			h.knownTransport = h.Plan.Transport
			return s, nil
		}
		silent := !s.ended()
		s.close()
		failure := failedStart{
			run:         *s.record(),
			silent:      silent,
			slow:        s.slow,
			lastRequest: lastHTTPRequest(h.events(), s.index),
		}

		mayRetry := attempt < maxStartAttempts && !failure.run.Ending.HitLimit() && ctx.Err() == nil
		if mayRetry && h.lastWorking != nil {
			h.revertLaunch() // the settings that its tools asked for keep it from starting
			continue
		}
		h.wasSlow = h.wasSlow || s.slow
		if mayRetry && h.adaptTo(failure) {
			continue
		}
		h.trace.PrependGap(neverStartedGap(failure.run, h.adviceOn(failure)))
		return nil, nil
	}
}

// revertLaunch goes back for good to the last launch that worked, and forgets the stand-ins that were added since.
func (h *harness) revertLaunch() {
	*h.Plan = *h.lastWorking
	h.Plan.Settled = true
	h.lastWorking = nil
	h.trace.Secrets = slices.DeleteFunc(h.trace.Secrets, func(secret trace.Secret) bool {
		_, kept := h.Plan.Shapes[secret.Name]
		return secret.Origin == trace.StandIn && !kept
	})
}

// adaptTo changes one thing that may get the server to start. It reports whether it found any to change.
func (h *harness) adaptTo(failure failedStart) bool {
	if request := failure.lastRequest.Detail; failure.wantedList() && !h.listReplies[request] {
		h.listReplies[request] = true
		return true
	}
	if !failure.relays() && h.Plan.Amend(lastOutput(failure.run)) {
		return true
	}
	if failure.lastRequest.Detail != "" && h.startReplies == nil && h.authorsReplies != nil {
		h.startReplies = h.authorsReplies // they hold until the first call of a tool
		return true
	}
	if failure.silent && !h.triedDiscovery {
		h.triedDiscovery = true
		h.skipHandshake = true
		return true
	}
	if h.skipHandshake && h.wasSlow && !failure.slow {
		h.skipHandshake = false // it turned discovery down, so its silence was only slowness
		return true
	}
	return false
}

// adviceOn tells the submitter what to do about a server that never started.
func (h *harness) adviceOn(failure failedStart) string {
	if failure.relays() {
		return "it relays to the hosted server at " + failure.lastRequest.Host + ", so submit that server's URL"
	}
	advice := h.Plan.Advice(strings.Join(safetext.LastLines(lastOutput(failure.run), 8), "\n") + "\n")
	if failure.slow {
		return raiseStartLimit + "; else " + advice
	}
	return advice
}

// brokenDependency matches a quoted line with one of the errors that Python raises when a
// dependency has changed under a package, as in "  | ImportError: cannot import name 'Server'".
var brokenDependency = regexp.MustCompile(
	`\| (AttributeError|ImportError|ModuleNotFoundError|TypeError|pydantic[\w.]*Error): `)

// neverStartedGap returns the gap for a server whose last attempt to start was run.
func neverStartedGap(run trace.Run, advice string) trace.Gap {
	quoted := safetext.Quote(lastOutput(run), 8)
	kind := reports.GapNotStarted
	if brokenDependency.MatchString(quoted) {
		kind = reports.GapDependencies
	}
	return trace.Gap{
		Kind:    string(kind),
		Message: fmt.Sprintf("the server never started: %s%s\n  next: %s", run.Failure, quoted, advice),
	}
}

// lastHTTPRequest returns the last request that was sent in a run, or the zero Event.
func lastHTTPRequest(events []trace.Event, run int) trace.Event {
	for _, event := range slices.Backward(events) {
		if event.Run == run && event.IsHTTPRequest() {
			return event
		}
	}
	return trace.Event{}
}
