package dynamic

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

// blockedNotes is a Guard that notes what it is told was blocked.
type blockedNotes struct {
	Guard
	notes []string
}

func (b *blockedNotes) Blocked(kind, what string) { b.notes = append(b.notes, kind+": "+what) }

func TestTheGuardHearsOnlyOfWhatIsBlocked(t *testing.T) {
	cage := &Cage{programs: []string{"git"}}
	guard := &blockedNotes{}
	for _, event := range []trace.Event{
		{Kind: trace.Exec, Path: "/usr/bin/git"},
		{Kind: trace.Exec, Path: "/usr/local/bin/curl", Missing: true},
		{Kind: trace.Exec, Path: "/usr/bin/curl"},
		{Kind: trace.Connect, Path: "/run/socket"},
		{Kind: trace.Refused, Detail: "mount"},
	} {
		cage.reportIfBlocked(guard, event)
	}
	if want := []string{"program: curl", "system call: mount"}; !slices.Equal(guard.notes, want) {
		t.Errorf("got %q, want %q", guard.notes, want)
	}
}
