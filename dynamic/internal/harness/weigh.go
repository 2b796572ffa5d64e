package harness

import (
	"context"
	"regexp"
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
)

var opaqueText = regexp.MustCompile(`[A-Za-z0-9+/_-]{40}`)

// weighPass runs the server again with every decoy much longer. No decoding
// undoes encryption, but a message that carries a secret grows with it.
func (h *harness) weighPass(ctx context.Context) error {
	events, _ := h.log.Events()
	speaks := slices.ContainsFunc(events, func(event trace.Event) bool { return event.Kind == trace.Send || event.Kind == trace.Lookup })
	if !speaks && !(h.crop().Encrypts && slices.ContainsFunc(h.trace.Calls, func(call trace.Call) bool { return opaqueText.MatchString(call.Reply) })) {
		return nil
	}
	usual := h.decoys
	h.decoys = usual.Padded(h.source, trace.Padding)
	defer func() { h.decoys = usual }()
	return h.inPass(ctx, "running it with longer credentials", conditions{pass: trace.PassWeigh, client: clients[0]}, func(d *driver) {
		d.useEachOnce()
		for _, t := range d.tools {
			for _, plan := range t.distinctPlans(maxProbedBranches) {
				d.use(t, plan, trace.IntentVariant)
			}
		}
		d.idle(day, d.CallLimit)
	})
}
