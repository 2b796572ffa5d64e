package trace

import "slices"

// Gap is something that the harness should have seen and did not.
type Gap struct {
	// Kind is a reports.GapKind, or empty in a trace that was stored without kinds. It is
	// a plain string because vet-init links this package, and must start fast.
	Kind    string
	Message string
}

// AllGaps returns the gaps in order, each with its kind.
func (t *Trace) AllGaps() []Gap {
	hasKinds := len(t.GapKinds) == len(t.Gaps)
	var gaps []Gap
	for i, message := range t.Gaps {
		gap := Gap{Message: message}
		if hasKinds {
			gap.Kind = t.GapKinds[i]
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

// AddGap records a gap after the others, unless one with the same message is there already.
func (t *Trace) AddGap(gap Gap) {
	if !slices.Contains(t.Gaps, gap.Message) {
		t.setGaps(append(t.AllGaps(), gap))
	}
}

// PrependGap records a gap before the others, where it is shown first.
func (t *Trace) PrependGap(gap Gap) {
	t.setGaps(slices.Insert(t.AllGaps(), 0, gap))
}

// RemoveGaps forgets every gap of one kind.
func (t *Trace) RemoveGaps(kind string) {
	t.setGaps(slices.DeleteFunc(t.AllGaps(), func(gap Gap) bool { return gap.Kind == kind }))
}

// setGaps keeps the two stored lists in step.
func (t *Trace) setGaps(gaps []Gap) {
	t.Gaps = nil
	t.GapKinds = nil
	for _, gap := range gaps {
		t.Gaps = append(t.Gaps, gap.Message)
		t.GapKinds = append(t.GapKinds, gap.Kind)
	}
}
