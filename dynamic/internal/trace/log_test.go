package trace

import (
	"fmt"
	"slices"
	"testing"
)

func TestRepeatsAreDroppedWithinAMomentUnlessTheyHoldData(t *testing.T) {
	read := Event{Kind: Read, Path: "/etc/hosts"}
	send := Event{Kind: Send, Data: []byte("aa")}
	log := NewLog()
	for call := 1; call <= 2; call++ {
		log.Enter(Moment{Phase: PhaseCall, Call: call})
		for _, event := range []Event{read, send, read, send} {
			log.Add(event)
		}
	}
	events, lost := log.Events()
	var got []string
	for _, event := range events {
		got = append(got, fmt.Sprintf("%d %s in %d", event.Seq, event.Kind, event.Call))
	}
	want := []string{"1 read in 1", "2 send in 1", "3 send in 1", "4 read in 2", "5 send in 2", "6 send in 2"}
	if !slices.Equal(got, want) || lost != 0 {
		t.Errorf("got %q with %d lost, want %q", got, lost, want)
	}
}

func TestWhatDoesNotFitIsCountedAsLost(t *testing.T) {
	log := NewLog()
	piece := make([]byte, maxBytes/128)
	for range 128 + 2 {
		log.Add(Event{Kind: Send, Data: piece})
	}
	log.Lose(3)
	if events, lost := log.Events(); len(events) != 128 || lost != 5 {
		t.Errorf("%d events were kept, and %d lost", len(events), lost)
	}
}

func TestAStreamHandsOnEveryEventAndKeepsNone(t *testing.T) {
	handed := 0
	stream := NewStream(func(Event) { handed++ })
	stream.Add(Event{Kind: Read})
	stream.Add(Event{Kind: Read})
	if kept, _ := stream.Events(); handed != 2 || len(kept) != 0 {
		t.Errorf("%d were handed on, and %d kept", handed, len(kept))
	}
}

func TestCallOf(t *testing.T) {
	recorded := Trace{Calls: []Call{{ID: 1}, {ID: 2}}}
	if call := recorded.CallOf(recorded.Calls[1].Moment()); call == nil || call.ID != 2 {
		t.Errorf("got %v", call)
	}
	for _, id := range []int{-1, 0, 3} {
		if call := recorded.CallOf(Moment{Call: id}); call != nil {
			t.Errorf("%d: got %v", id, call)
		}
	}
}
