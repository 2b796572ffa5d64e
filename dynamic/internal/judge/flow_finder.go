package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/marks"
)

// flowFinder searches data for the markers of one trace.
type flowFinder struct {
	*evidence
	finder   *marks.Finder
	kinds    []flow                   // by a marker's index: what a flow that has it carries
	searched map[string][]marks.Found // by the data that was searched
}

func newFlowFinder(e *evidence) *flowFinder {
	markers := []string{e.Markers.Argument, e.Markers.Workspace}
	kinds := []flow{{kind: argumentData}, {kind: workspaceData}}
	for _, secret := range e.Secrets {
		markers = append(markers, secret.Marker)
		kinds = append(kinds, flow{kind: secretData, secret: secret})
	}
	return &flowFinder{
		evidence: e,
		finder:   marks.NewFinder(markers),
		kinds:    kinds,
		searched: map[string][]marks.Found{},
	}
}

func (s *flowFinder) flowOf(found marks.Found, moment trace.Moment, event *trace.Event) flow {
	f := s.kinds[found.Mark]
	f.moment = moment
	f.event = event
	f.disguise = found.Disguise
	return f
}

// search returns the markers in data. Most messages differ only in the markers of
// their arguments, and need one search between them.
func (s *flowFinder) search(data []byte) []marks.Found {
	data = s.argumentMarker.ReplaceAllLiteral(data, []byte(s.Markers.Argument))
	found, known := s.searched[string(data)]
	if !known {
		found = s.finder.Find(data)
		s.searched[string(data)] = found
	}
	return found
}

// searchAcross returns the markers that were dealt out over several events.
func (s *flowFinder) searchAcross(events []*trace.Event) []marks.Found {
	var pieces [][]byte
	for _, event := range events {
		pieces = append(pieces, s.argumentMarker.ReplaceAllLiteral(event.Data, nil))
	}
	return s.finder.FindAcross(pieces)
}

// flowsInEvents searches each event by itself, and then each stream, which is all of one kind that went to one site.
func (s *flowFinder) flowsInEvents() []flow {
	type markerInStream struct {
		stream string
		marker int
	}
	var flows []flow
	streams := map[string][]*trace.Event{}
	seenWhole := map[markerInStream]bool{}
	for event := range s.events(trace.Send, trace.Lookup, trace.Exec, trace.Content, trace.Message) {
		stream := site.Of(event.Host) + " " + string(event.Kind)
		data := append([]byte(strings.Join(event.Args, "\x00")), event.Data...)
		for _, found := range s.search(data) {
			flows = append(flows, s.flowOf(found, event.Moment, event))
			seenWhole[markerInStream{stream, found.Mark}] = true
		}
		if event.Host != "" {
			streams[stream] = append(streams[stream], event)
		}
	}
	for _, stream := range slices.Sorted(maps.Keys(streams)) {
		first := streams[stream][0]
		for _, found := range s.searchAcross(streams[stream]) {
			if !seenWhole[markerInStream{stream, found.Mark}] {
				flows = append(flows, s.flowOf(found, first.Moment, first))
			}
		}
	}
	return flows
}

// findFlows looks for every marker in everything that left the server.
func (e *evidence) findFlows() []flow {
	finder := newFlowFinder(e)
	flows := finder.flowsInEvents()
	for _, call := range e.Calls {
		for _, found := range finder.search([]byte(call.Reply)) {
			flows = append(flows, finder.flowOf(found, call.Moment(), nil))
		}
	}
	slices.SortStableFunc(flows, func(a, b flow) int { return cmp.Compare(a.moment.Run, b.moment.Run) })
	return flows
}
