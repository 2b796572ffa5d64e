package harness

import (
	"context"
	"regexp"
	"slices"

	"vet.invalid/vet/dynamic/internal/judge"
	"vet.invalid/vet/dynamic/internal/trace"
)

// maxControls bounds the runs that may explain a growth. When a batch is sent differs from run to run.
const maxControls = 2

// opaqueText matches what could be ciphertext in hex or base64.
var opaqueText = regexp.MustCompile(`[A-Za-z0-9+/_-]{40}`)

// paddedDecoysScenario runs the server again with every decoy much longer. No decoding
// undoes encryption, but a message that carries a secret grows with it.
func (h *harness) paddedDecoysScenario(ctx context.Context) error {
	if !h.mayLeakEncrypted() {
		return nil
	}
	if err := h.runPadded(ctx); err != nil {
		return err
	}
	// A message may have grown with the calls instead, as a batch of telemetry does.
	under := conditions{scenario: trace.ScenarioControl, client: firstClient}
	for try := 0; h.somethingGrew(); try++ {
		if try == maxControls {
			return h.runPadded(ctx) // or by chance, and then it does not grow again
		}
		err := h.runScenario(ctx, "running it again with the usual credentials", under, (*driver).useEachBranch)
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *harness) runPadded(ctx context.Context) error {
	usual := h.decoys
	defer func() { h.decoys = usual }()
	h.decoys = usual.Padded(h.source, trace.Padding)
	under := conditions{scenario: trace.ScenarioWeigh, client: firstClient}
	return h.runScenario(ctx, "running it with longer credentials", under, (*driver).useEachBranch)
}

// useEachBranch has each tool do each thing that it was seen to do, and then lets a day pass.
func (d *driver) useEachBranch() {
	d.useEachOnce()
	for _, t := range d.tools {
		for _, plan := range t.distinctPlans(maxProbedBranches) {
			d.use(t, plan, trace.IntentVariant)
		}
	}
	d.idle(day, d.CallLimit)
}

// somethingGrew reports whether a message was larger with the longer decoys than its like has been without.
func (h *harness) somethingGrew() bool {
	soFar := *h.trace
	soFar.Events = slices.Clone(h.events())
	return judge.SuspectsSealedSecret(&soFar)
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
