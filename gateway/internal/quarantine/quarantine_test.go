package quarantine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// world is a session and a registry that note what is done to them.
type world struct {
	isSignedHere bool
	endedWith    error
	steps        []string
}

func (w *world) HasEnded() bool { return w.endedWith != nil }

func (w *world) End(reason error) {
	w.endedWith = reason
	w.steps = append(w.steps, "end")
}

func (w *world) FindSigned(context.Context, string) (registry.Entry, error) {
	return registry.Entry{Signed: w.isSignedHere}, nil
}

func (w *world) Revoke(_ context.Context, _ registry.Entry, reason string) error {
	w.steps = append(w.steps, "revoke, "+reason)
	return nil
}

func (w *world) enforcer(home string) *Enforcer {
	return &Enforcer{
		Home:     home,
		Approval: &registry.Approval{Name: "notes", Digests: reports.Digests{Image: "sha256:aa"}, At: time.Unix(1, 0)},
		Registry: w,
		Session:  w,
		Record: func(kind string, detail map[string]any) {
			w.steps = append(w.steps, fmt.Sprint(kind, ": ", detail["reason"]))
		},
		Say: func(string, ...any) { w.steps = append(w.steps, "say") },
	}
}

func TestAQuarantineLastsUntilTheNextApproval(t *testing.T) {
	w := &world{isSignedHere: true}
	enforcer := w.enforcer(t.TempDir())
	if err := Check(enforcer.Home, enforcer.Approval); err != nil {
		t.Fatal(err)
	}
	enforcer.Impose(t.Context(), "first")
	enforcer.Impose(t.Context(), "second")
	want := []string{"end", "revoke, quarantined: first", "quarantined: first"}
	if !slices.Equal(w.steps, want) {
		t.Errorf("the steps were %q", w.steps)
	}

	var refusal *registry.Refusal
	err := Check(enforcer.Home, enforcer.Approval)
	const reason = "notes is in quarantine: first\n  next: an admin must look, and approve it again"
	if !errors.As(err, &refusal) || err.Error() != reason || w.endedWith.Error() != reason {
		t.Errorf("Check gave %v, and the session ended with %v", err, w.endedWith)
	}
	enforcer.Approval.At = time.Unix(2, 0)
	if err := Check(enforcer.Home, enforcer.Approval); err != nil {
		t.Errorf("after a new approval: %v", err)
	}
}

func TestTheSessionEndsEvenIfNothingCanBeStored(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	w := &world{}
	w.enforcer(notAFolder).Impose(t.Context(), "first")
	if !slices.Equal(w.steps, []string{"end", "quarantined: first", "say"}) {
		t.Errorf("the steps were %q", w.steps)
	}
}

func TestAQuarantineThatCannotBeReadRefuses(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "quarantine"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var refusal *registry.Refusal
	if err := Check(home, &registry.Approval{Name: "notes"}); !errors.As(err, &refusal) {
		t.Errorf("got %v", err)
	}
}
