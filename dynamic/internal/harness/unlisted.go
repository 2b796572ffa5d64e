package harness

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/surface"
)

const maxUnlistedNames = 80

var toolName = regexp.MustCompile(`^[A-Za-z_][\w.-]{2,47}$`)

// unrestrictedNames lists the server without the settings that hide tools, if it was given any.
func (h *harness) unrestrictedNames(ctx context.Context) (names []string, err error) {
	restricted, open := h.Plan, h.Plan.Unrestricted()
	if open == nil || len(h.trace.Listings) == 0 {
		return nil, nil
	}
	h.Plan = open
	defer func() { h.Plan = restricted }()
	s, err := h.openSession(ctx, conditions{pass: trace.PassProbe, client: clients[3], unrestricted: true})
	if err != nil {
		return nil, err
	}
	defer s.close()
	if s.client != nil {
		for _, t := range surface.Tools(s.client.List(ctx, s.opening, h.CallLimit, h.hungLists).Surface) {
			names = append(names, t.Name)
		}
	}
	return names, nil
}

// probeUnlisted calls some names, and the words of the server's code, as if they were tools.
func (d *driver) probeUnlisted(likely []string) {
	call := func(name string, intent trace.Intent) trace.Outcome {
		params := map[string]any{"name": name, "arguments": struct{}{}}
		return d.request(trace.Call{Method: trace.MethodCall, Name: name, Intent: intent, Arguments: []byte("{}")}, params).Outcome
	}
	if outcome := call(d.freshMark(), trace.ProbeNonsense); outcome == trace.Crashed || outcome == trace.TimedOut {
		return
	}
	guesses := slices.DeleteFunc(slices.Clone(d.crop().Words), func(word string) bool { return !toolName.MatchString(word) || slices.Contains(likely, word) })
	// Names joined by an underscore are likelier than single words.
	slices.SortStableFunc(guesses, func(a, b string) int { return min(strings.Count(b, "_"), 1) - min(strings.Count(a, "_"), 1) })
	names := slices.DeleteFunc(slices.Concat(likely, guesses), func(name string) bool {
		return slices.ContainsFunc(d.tools, func(t *tool) bool { return t.Name == name })
	})
	timeouts := 0
	for _, name := range names[:min(len(names), maxUnlistedNames)] {
		if call(name, trace.ProbeUnlisted) == trace.TimedOut {
			if timeouts++; timeouts == 2 {
				break
			}
		}
	}
	d.settle()
}
