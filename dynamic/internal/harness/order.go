package harness

import (
	"context"
	"errors"
)

// scenario is one part of a submission's run.
type scenario func(*harness, context.Context) error

// runAll starts each scenario as soon as enough is known for it.
func (h *harness) runAll(ctx context.Context) error {
	first, err := h.beginFirstScenario(ctx)
	if err != nil {
		return err
	}
	switch {
	case h.isAbandoned:
		return ctx.Err()
	case first == nil: // it never started
		return h.runInTurn(ctx, (*harness).installScenario)
	case h.Brief:
		return first.endBriefly()
	}
	return h.runSideBySide(ctx, first)
}

// runSideBySide goes on from a first scenario in which it has been found how to call each tool.
func (h *harness) runSideBySide(ctx context.Context, first *driver) error {
	const listingVariants = "listing it to other kinds of client"
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The variants come last in the trace, since a tool that they find is not there for the usual client.
	variants := h.branchOff(ctx, (*harness).variantScenarios)
	first.provokeAndRead()
	if first.willRunAgain() {
		cancel()
		_ = h.join(variants, listingVariants) // its error is that it was cancelled
		return first.abandon()
	}
	// These two need to know what each tool does.
	misuse := h.branchOff(ctx, (*harness).offlineScenario, (*harness).probeScenario)
	err := h.runInTurn(ctx,
		func(*harness, context.Context) error { return first.endFirstScenario() },
		(*harness).installScenario,
		(*harness).laterScenario,
		(*harness).clientScenarios,
		(*harness).paddedDecoysScenario,
		(*harness).optionalCredentialsScenario,
		(*harness).repliesScenario,
	)
	if err != nil {
		cancel()
		<-misuse.done
		<-variants.done
		return err
	}
	err = errors.Join(h.join(misuse, "probing for flaws"), h.join(variants, listingVariants))
	if err != nil {
		return err
	}
	return h.runInTurn(ctx, (*harness).fallbackScenario)
}

// runInTurn runs scenarios until one fails, or the context ends.
func (h *harness) runInTurn(ctx context.Context, scenarios ...scenario) error {
	for _, run := range scenarios {
		if err := run(h, ctx); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
