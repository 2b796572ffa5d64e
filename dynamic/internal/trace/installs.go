package trace

import "slices"

// Installs returns the part of a trace that is about install scripts. gapKind is the kind of their gaps.
func (t *Trace) Installs(gapKind string) *Trace {
	part := &Trace{Schema: t.Schema, Secrets: t.Secrets, Planted: t.Planted, Lost: t.Lost}
	positions := map[int]int{} // of each run in part, by its position in t
	for position, run := range t.Runs {
		if run.Scenario == ScenarioInstall {
			positions[position] = len(part.Runs)
			part.Runs = append(part.Runs, run)
		}
	}
	for _, event := range t.Events {
		if position, isInstall := positions[event.Run]; isInstall {
			event.Run = position
			part.Events = append(part.Events, event)
		}
	}
	for _, gap := range t.AllGaps() {
		if gap.Kind == gapKind {
			part.AddGap(gap)
		}
	}
	return part
}

// AddInstalls appends the runs of a trace that has only install scripts, with their events, gaps and decoys.
// Events for which there is no room count as lost.
func (t *Trace) AddInstalls(installs *Trace) {
	firstRun := len(t.Runs)
	t.Runs = append(t.Runs, installs.Runs...)
	t.Lost += installs.Lost
	size := 0
	for i := range t.Events {
		size += t.Events[i].size()
	}
	for _, event := range installs.Events {
		if len(t.Events) >= maxEvents || size+event.size() > maxBytes {
			t.Lost++
			continue
		}
		size += event.size()
		event.Run += firstRun
		event.Seq = len(t.Events) + 1
		t.Events = append(t.Events, event)
	}
	for _, gap := range installs.AllGaps() {
		t.AddGap(gap)
	}
	t.addDecoysOf(installs)
}

// addDecoysOf adds what was planted for another trace's scripts. Scripts are given no stand-ins.
func (t *Trace) addDecoysOf(installs *Trace) {
	for _, secret := range installs.Secrets {
		isSame := func(known Secret) bool { return known.Marker == secret.Marker }
		if secret.Origin != StandIn && !slices.ContainsFunc(t.Secrets, isSame) {
			t.Secrets = append(t.Secrets, secret)
		}
	}
	for _, file := range installs.Planted {
		if !slices.Contains(t.Planted, file) {
			t.Planted = append(t.Planted, file)
		}
	}
}
