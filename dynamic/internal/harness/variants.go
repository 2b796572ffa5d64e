package harness

import (
	"context"
	"encoding/json"
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
)

// variantScenarios lists the server to each kind of client, and tries the tools that only some of them get.
func (h *harness) variantScenarios(ctx context.Context) error {
	if h.SkipVariants || !h.everStarted() || h.isBarredByLimit(trace.ScenarioClient) {
		return nil
	}
	first := h.trace.Listings[0]
	var err error
	meet := func(kind surface.Client) (listed json.RawMessage, isModern bool) {
		if err != nil {
			return nil, false
		}
		listed, isModern, err = h.meet(ctx, kind)
		return listed, isModern
	}
	surface.MeetEachClient(first.Surface, first.Modern, meet)
	h.trace.MetEachClient = true
	return err
}

// meet returns no listing for a server that does not start. That is no gap: it has nothing for such a client.
func (h *harness) meet(ctx context.Context, kind surface.Client) (listed json.RawMessage, isModern bool, err error) {
	s, err := h.openSession(ctx, conditions{scenario: trace.ScenarioClient, client: firstClient, kind: &kind})
	if err != nil {
		return nil, false, err
	}
	if !s.started() {
		s.close()
		return nil, false, nil
	}
	isModern = s.client.IsModern()
	listed = s.list(ctx, kind.When(isModern)).Surface
	d := h.newDriver(ctx, s)
	d.tryNew(listed)
	if slices.Contains(kind.Offers, mcpwire.Apps) {
		d.readPages(listed)
	}
	_, err = d.close()
	return listed, isModern, err
}
