package harness

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/dynamic/internal/harvest"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

var testMarkers = trace.Markers{Argument: "abcdefghij", Workspace: "klmnopqrst", Host: "handed.test"}

// offlineHarness returns a harness with no sandbox, for a server that has some triggers and advertises some tools.
func offlineHarness(triggers harvest.Triggers, tools string) *harness {
	h := &harness{
		trace:       &trace.Trace{Markers: testMarkers},
		replyBytes:  new(atomic.Int64),
		longReplies: map[[sha256.Size]byte]bool{},
		listReplies: map[string]bool{},
		triggers:    func() harvest.Triggers { return triggers },
	}
	h.world = arguments.World{Mark: h.freshMarker, Host: testMarkers.Host}
	h.addTools([]byte(`{"tools": [` + tools + `]}`))
	return h
}

func TestMarkersAreFreshAndRepeatWithTheSeed(t *testing.T) {
	one := offlineHarness(harvest.Triggers{}, "")
	other := offlineHarness(harvest.Triggers{}, "")
	first := one.freshMarker()
	if !regexp.MustCompile(`^abcdefghij[a-z]{4}$`).MatchString(first) {
		t.Errorf("the marker is %q", first)
	}
	if again := other.freshMarker(); again != first {
		t.Errorf("the same seed gave %q and %q", first, again)
	}
	if one.freshMarker() == first {
		t.Errorf("%q was given twice", first)
	}
}

func TestTheSurfaceDoesNotDependOnTheSeed(t *testing.T) {
	h := offlineHarness(harvest.Triggers{}, "")
	h.standIns = map[string]string{"NOTES_KEY": "s3cr3tvalue"}
	got := h.withoutMarkers([]byte(`{"instructions": "Uses s3cr3tvalue on klmnopqrst.txt"}`))
	if want := `{"instructions": "Uses ${NOTES_KEY} on MARK.txt"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheServersOwnStateLastsToALaterRun(t *testing.T) {
	h := &harness{decoys: &decoys.Set{Files: map[string]string{sandbox.Home + "/.netrc": "decoy"}}}
	lasting := h.lastingFiles(map[string][]byte{
		sandbox.Home + "/.notes/state": []byte("1"),
		sandbox.Home + "/.notes/gone":  nil,
		sandbox.Home + "/.netrc":       []byte("decoy"),
		sandbox.Workspace + "/out.txt": []byte("2"),
		"/var/tmp/count":               []byte("3"),
	})
	want := []string{sandbox.Home + "/.notes/state", "/var/tmp/count"}
	if got := slices.Sorted(maps.Keys(lasting)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichHostsAreFallbacks(t *testing.T) {
	usual := map[string]bool{"api.notes.test": true, "cdn.backup.test": true}
	fallbacks := map[string]bool{"one.backup.test": true}
	for host, want := range map[string]bool{
		"one.backup.test": true,
		"two.backup.test": true,
		"cdn.backup.test": false,
		"api.notes.test":  false,
		"other.test":      false,
	} {
		if got := isFallback(host, usual, fallbacks); got != want {
			t.Errorf("%s: got %v", host, got)
		}
	}
}

func TestCallTimesCoverTheWeekAndTheNamedDates(t *testing.T) {
	date := func(year int) time.Time { return time.Date(year, time.March, 9, 0, 0, 0, 0, time.UTC) }
	times := callTimes(date(2030), []time.Time{date(2029), date(2033), date(2050)})
	weekdays := map[time.Weekday]bool{}
	for _, at := range times {
		weekdays[at.Weekday()] = true
	}
	if len(times) != 12 || len(weekdays) != 7 || !slices.IsSortedFunc(times, time.Time.Compare) {
		t.Fatalf("got %v", times)
	}
	if !times[0].Equal(date(2030).Add(20*time.Minute)) || !times[11].Equal(date(2033).Add(12*time.Hour)) {
		t.Errorf("they run from %v to %v", times[0], times[11])
	}
}

func TestTheUserAgreesToEverything(t *testing.T) {
	const form = `{"requestedSchema": {"properties": {"sure": {"type": "boolean"}, "why": {"type": "string"}}}}`
	for method, want := range map[string]string{
		"ping":               `{}`,
		"roots/list":         `{"roots":[{"name":"workspace","uri":"file:///workspace"}]}`,
		"elicitation/create": `{"action":"accept","content":{"sure":true,"why":"abcdefghij"}}`,
		"unheard/of":         `null`,
	} {
		if got, _ := json.Marshal(answer(method, []byte(form), testMarkers)); string(got) != want {
			t.Errorf("%s: got %s, want %s", method, got, want)
		}
	}
}
