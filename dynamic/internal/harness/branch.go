package harness

import (
	"context"
	"maps"
	"slices"
)

// branchMarkers is how far ahead of the last one each branch counts its markers, so that no two make the same.
const branchMarkers = 1 << 28

// branch is a copy of a harness that runs scenarios beside it. Neither learns anything from the other.
type branch struct {
	*harness
	runs, calls, oddities int // how many the trace had when it was copied

	done chan struct{}
	err  error
}

// branchOff starts some scenarios, one after another, with all that is known of the server by now.
func (h *harness) branchOff(ctx context.Context, scenarios ...scenario) *branch {
	h.branches++
	b := &branch{
		harness:  h.clone(),
		runs:     len(h.trace.Runs),
		calls:    len(h.trace.Calls),
		oddities: len(h.trace.Anomalies),
		done:     make(chan struct{}),
	}
	go func() {
		defer close(b.done)
		b.err = b.runInTurn(ctx, scenarios...)
	}()
	return b
}

// clone copies all that a scenario changes. The copy has an empty log, and tells of no progress.
func (h *harness) clone() *harness {
	c := *h
	c.Progress = func(string) {}
	c.Plan = h.Plan.Clone()
	c.trace = h.trace.Clone()
	c.log = h.log.Beside()
	c.longReplies = maps.Clone(h.longReplies)
	c.sleepers = maps.Clone(h.sleepers)
	c.markersMade += h.branches * branchMarkers
	c.world.Mark = c.freshMarker
	c.world.Learned = maps.Clone(h.world.Learned)
	c.world.Memory = h.world.Memory.Clone(c.isPlanted)
	c.tools = nil
	for _, t := range h.tools {
		copied := *t
		copied.generator = new(*t.generator)
		copied.branches = maps.Clone(t.branches)
		c.tools = append(c.tools, &copied)
	}
	for _, t := range c.tools {
		if t.setUp != nil {
			t.setUp = c.toolNamed(t.setUp.Name)
		}
	}
	return &c
}

// join waits for a branch, with a word on what that is doing, and takes it in.
func (h *harness) join(b *branch, progress string) error {
	select {
	case <-b.done:
	default:
		h.Progress(progress)
		<-b.done
	}
	h.takeIn(b)
	return b.err
}

// takeIn adds what a branch has recorded, as if its scenarios had run last. The branch must be done.
func (h *harness) takeIn(b *branch) {
	laterRuns := len(h.trace.Runs) - b.runs
	laterCalls := len(h.trace.Calls) - b.calls
	for _, run := range b.trace.Runs[b.runs:] {
		for i := range run.Jumps {
			run.Jumps[i] += laterCalls
		}
		h.trace.Runs = append(h.trace.Runs, run)
	}
	for _, call := range b.trace.Calls[b.calls:] {
		call.ID += laterCalls
		call.Run += laterRuns
		h.trace.Calls = append(h.trace.Calls, call)
	}
	for _, listing := range b.trace.Listings {
		if !h.hasListed(listing.Surface) {
			listing.Run += laterRuns
			h.trace.Listings = append(h.trace.Listings, listing)
		}
	}
	for _, gap := range b.trace.AllGaps() {
		h.trace.AddGap(gap)
	}
	for _, name := range b.trace.TooSlow {
		if !slices.Contains(h.trace.TooSlow, name) {
			h.trace.TooSlow = append(h.trace.TooSlow, name)
		}
	}
	h.trace.Anomalies = append(h.trace.Anomalies, b.trace.Anomalies[b.oddities:]...)
	h.trace.MetEachClient = h.trace.MetEachClient || b.trace.MetEachClient
	h.log.TakeIn(b.log, laterRuns, laterCalls)
}
