// Package quarantine stops a server that broke its approval from running on this machine until it is approved anew.
package quarantine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"vet.invalid/vet/registry"
)

// Check returns a *registry.Refusal if an approval is in quarantine under vet's home folder, or may be.
func Check(home string, approval *registry.Approval) error {
	what, err := os.ReadFile(markerFile(home, approval))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		const format = "vet cannot tell whether %s is in quarantine: %v\n  next: make that folder readable"
		return registry.NewRefusal(fmt.Sprintf(format, approval.Name, err))
	}
	return refusal(approval, string(what))
}

// markerFile has the time of the approval in its name, so that approving the same image again lifts the quarantine.
func markerFile(home string, approval *registry.Approval) string {
	image := strings.TrimPrefix(approval.Digests.Image, "sha256:")
	return filepath.Join(home, "quarantine", fmt.Sprintf("%s-%d", image, approval.At.UnixNano()))
}

func refusal(approval *registry.Approval, what string) error {
	const format = "%s is in quarantine: %s\n  next: an admin must look, and approve it again"
	return registry.NewRefusal(fmt.Sprintf(format, approval.Name, what))
}

// Registry is this machine's registry, which may or may not be where the approval came from.
type Registry interface {
	FindSigned(ctx context.Context, reference string) (registry.Entry, error)
	Revoke(ctx context.Context, entry registry.Entry, reason string) error
}

// Session is the session that a quarantine ends.
type Session interface {
	HasEnded() bool
	End(reason error)
}

// Enforcer quarantines the server of one session.
type Enforcer struct {
	Home     string
	Approval *registry.Approval
	Registry Registry
	Session  Session
	Record   func(kind string, detail map[string]any)
	Say      func(format string, values ...any)

	recording sync.Mutex
}

// Impose quarantines the server for a violation, ends the session, and revokes the approval if it is in this
// machine's registry. It does nothing once the session has ended, and is not cut short if ctx is cancelled.
func (e *Enforcer) Impose(ctx context.Context, what string) {
	if e.Session.HasEnded() {
		return
	}
	e.recording.Lock()
	defer e.recording.Unlock()
	// Each step is taken even if the one before has failed, since each protects by itself.
	markErr := e.writeMarker(what)
	e.Session.End(refusal(e.Approval, what))
	revokeErr := e.revoke(context.WithoutCancel(ctx), what)
	e.Record("quarantined", map[string]any{"reason": what, "owner": e.Approval.Owner})
	if err := errors.Join(markErr, revokeErr); err != nil {
		e.Say("record the quarantine: %v", err)
	}
}

// AfterRecording calls last while no quarantine is being recorded.
// Impose ends the session half-way through, and the process must not exit before the rest is done.
func (e *Enforcer) AfterRecording(last func()) {
	e.recording.Lock()
	defer e.recording.Unlock()
	last()
}

func (e *Enforcer) writeMarker(what string) error {
	file := markerFile(e.Home, e.Approval)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(what), 0o600)
}

func (e *Enforcer) revoke(ctx context.Context, what string) error {
	entry, err := e.Registry.FindSigned(ctx, e.Approval.Name+"@"+e.Approval.Digests.Image)
	if errors.Is(err, registry.ErrNotFound) {
		return nil // the approval is another registry's
	}
	if err != nil || !entry.Signed {
		return err
	}
	return e.Registry.Revoke(ctx, entry, "quarantined: "+what)
}
