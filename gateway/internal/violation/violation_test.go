package violation

import (
	"fmt"
	"slices"
	"testing"
)

type fakeLog struct{ records, said, alerts []string }

func (l *fakeLog) Say(text string)   { l.said = append(l.said, text) }
func (l *fakeLog) Alert(what string) { l.alerts = append(l.alerts, what) }

func (l *fakeLog) Record(_ string, detail map[string]any) {
	l.records = append(l.records, fmt.Sprint(detail["what"], " ", detail["times"]))
}

func TestARepeatedViolationIsToldOnceAndRecordedEverMoreRarely(t *testing.T) {
	log := &fakeLog{}
	reporter := &Reporter{Log: log}
	for i := range 9 {
		if isNew := reporter.Report(Violation{What: "x"}); isNew != (i == 0) {
			t.Errorf("number %d is new: %t", i+1, isNew)
		}
	}
	if !slices.Equal(log.records, []string{"x 1", "x 2", "x 4", "x 8"}) || len(log.said) != 1 || len(log.alerts) != 1 {
		t.Errorf("the log holds %+v", log)
	}
}

func TestAFloodIsOnlyCounted(t *testing.T) {
	log := &fakeLog{}
	reporter := &Reporter{Log: log}
	for i := range 203 {
		reporter.Report(Violation{What: fmt.Sprint(i)})
	}
	reporter.Report(Violation{What: "0"})
	want := []string{"199 1", "more, which are only counted 1", "more, which are only counted 2", "0 2"}
	if got := log.records[199:]; !slices.Equal(got, want) {
		t.Errorf("the last records are %q", got)
	}
	if len(log.alerts) != 20 {
		t.Errorf("there were %d alerts", len(log.alerts))
	}
}

func TestOnlyTheServersOwnDoingLeadsToQuarantine(t *testing.T) {
	var reasons []string
	reporter := &Reporter{Log: &fakeLog{}, Quarantine: func(what string) { reasons = append(reasons, what) }}
	reporter.Report(Violation{Blame: Anyone, What: "the client's"})
	reporter.Report(Violation{Blame: Server, What: "the server's"})
	if !slices.Equal(reasons, []string{"the server's"}) {
		t.Errorf("it was quarantined for %q", reasons)
	}
}

func TestGrantHintQuotesTheRight(t *testing.T) {
	const want = "If it is needed, ask an admin for: vet approve notes@sha256:aa --grant 'exec=a; b' --reason TEXT"
	if got := GrantHint("notes@sha256:aa", "exec=a; b"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestWhichNotesAreKept(t *testing.T) {
	for _, c := range []struct {
		name              string
		areNew, isPending bool
		want              []string
	}{
		{"new ones, up to three", true, false, []string{"[vet a]", "[vet b]", "[vet c]"}},
		{"one repeat, during a request", false, true, []string{"[vet a]"}},
		{"no repeat between requests", false, false, nil},
	} {
		notes := &Notes{HasPending: func() bool { return c.isPending }}
		for _, what := range []string{"a", "b", "c", "d"} {
			notes.Add(what, c.areNew)
		}
		if got := notes.Take(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", c.name, got)
		}
		if again := notes.Take(); again != nil {
			t.Errorf("%s: %q came twice", c.name, again)
		}
	}
}
