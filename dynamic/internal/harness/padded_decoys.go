package harness

import (
	"context"
	"regexp"
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
)

// opaqueText matches what could be ciphertext in hex or base64.
var opaqueText = regexp.MustCompile(`[A-Za-z0-9+/_-]{40}`)

// paddedDecoysScenario runs the server again with every decoy much longer. No decoding
// undoes encryption, but a message that carries a secret grows with it.
func (h *harness) paddedDecoysScenario(ctx context.Context) error {
	if !h.mayLeakEncrypted() {
		return nil
	}
	usual := h.decoys
	h.decoys = usual.Padded(h.source, trace.Padding)
	defer func() { h.decoys = usual }()
	under := conditions{scenario: trace.ScenarioWeigh, client: firstClient}
	return h.runScenario(ctx, "running it with longer credentials", under, func(d *driver) {
		d.useEachOnce()
		for _, t := range d.tools {
			for _, plan := range t.distinctPlans(maxProbedBranches) {
				d.use(t, plan, trace.IntentVariant)
			}
		}
		d.idle(day, d.CallLimit)
	})
}

// mayLeakEncrypted reports whether the server sends anything, or encrypts and has given an opaque reply.
func (h *harness) mayLeakEncrypted() bool {
	sends := func(event trace.Event) bool { return event.Kind == trace.Send || event.Kind == trace.Lookup }
	if slices.ContainsFunc(h.events(), sends) {
		return true
	}
	isOpaque := func(call trace.Call) bool { return opaqueText.MatchString(call.Reply) }
	return h.triggers().Encrypts && slices.ContainsFunc(h.trace.Calls, isOpaque)
}
