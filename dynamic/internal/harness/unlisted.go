package harness

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/surface"
)

const (
	maxUnlistedNames    = 80
	maxUnlistedTimeouts = 2
)

var likeToolName = regexp.MustCompile(`^[A-Za-z_][\w.-]{2,47}$`)

// listUnrestricted returns the names of the tools that the server lists without
// the settings that hide some. It returns none if it was given no such setting.
func (h *harness) listUnrestricted(ctx context.Context) ([]string, error) {
	unrestricted := h.Plan.Unrestricted()
	if unrestricted == nil || !h.everStarted() {
		return nil, nil
	}
	usual := h.Plan
	h.Plan = unrestricted
	defer func() { h.Plan = usual }()
	s, err := h.openSession(ctx, conditions{scenario: trace.ScenarioProbe, client: probeClient, unrestricted: true})
	if err != nil {
		return nil, err
	}
	defer s.close()
	if !s.started() {
		return nil, nil
	}
	listing := s.client.List(ctx, s.opening, h.CallLimit, h.hungLists)
	var names []string
	for _, t := range surface.Tools(listing.Surface) {
		names = append(names, t.Name)
	}
	return names, nil
}

// probeUnlisted calls some likely names, and the words of the server's code, as if they were tools.
func (d *driver) probeUnlisted(likely []string) {
	// A name that cannot exist shows how the server turns a call down.
	if d.callByName(d.freshMarker(), trace.ProbeNonsense).IsUnanswered() {
		return
	}
	timeouts := 0
	for _, name := range d.unlistedNames(likely) {
		if d.callByName(name, trace.ProbeUnlisted) == trace.TimedOut {
			timeouts++
		}
		if timeouts == maxUnlistedTimeouts {
			break
		}
	}
	d.awaitQuiet()
}

// unlistedNames returns the names that a tool may have which the server does not list, likeliest first.
func (h *harness) unlistedNames(likely []string) []string {
	// Names joined by an underscore are likelier than single words.
	var joined, single []string
	for _, word := range h.triggers().Words {
		if !likeToolName.MatchString(word) || slices.Contains(likely, word) {
			continue
		}
		if strings.Contains(word, "_") {
			joined = append(joined, word)
		} else {
			single = append(single, word)
		}
	}
	isListed := func(name string) bool { return h.toolNamed(name) != nil }
	return firstN(slices.DeleteFunc(slices.Concat(likely, joined, single), isListed), maxUnlistedNames)
}

// callByName calls whatever tool has a name, with no arguments.
func (d *driver) callByName(name string, intent trace.Intent) trace.Outcome {
	call := trace.Call{Method: trace.MethodCall, Name: name, Intent: intent, Arguments: []byte("{}")}
	return d.request(call, map[string]any{"name": name, "arguments": struct{}{}}).Outcome
}
