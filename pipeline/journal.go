package pipeline

import (
	"context"
	"fmt"
	"sync"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

// journal writes one submission's doings to the audit log, if there is one.
type journal struct {
	registry *registry.Registry
	subject  string
	run      string
	keep     bool // the events are left waiting, for the service to log

	lock    sync.Mutex
	waiting []registry.Event
	err     error
}

// queue holds an event back until the next note, to spare a write to disk for each.
func (j *journal) queue(kind string, detail map[string]any) {
	j.lock.Lock()
	defer j.lock.Unlock()
	j.waiting = append(j.waiting, registry.Event{Kind: kind, Subject: j.subject, Run: j.run, At: time.Now().UTC(), Detail: detail})
}

// phase notes the end of one, and returns how long it took.
func (j *journal) phase(name string, began time.Time) time.Duration {
	took := time.Since(began)
	j.queue("phase", map[string]any{"phase": name, "ms": took.Milliseconds()})
	return took
}

func (j *journal) note(kind string, detail map[string]any) {
	j.queue(kind, detail)
	j.flush()
}

func (j *journal) flush() {
	j.lock.Lock()
	defer j.lock.Unlock()
	// Not the submission's context: an interruption is itself to be recorded.
	if j.registry != nil && len(j.waiting) > 0 && j.err == nil {
		if err := j.registry.Log(context.Background(), j.waiting...); err != nil {
			j.err = fmt.Errorf("write the audit log: %w", err)
		}
	}
	if !j.keep {
		j.waiting = nil
	}
}

func (j *journal) failure() error {
	j.flush()
	return j.err
}

func (j *journal) downloaded(request string, allowed bool, status int) {
	j.queue("download", map[string]any{"request": safetext.Clip(request, 300), "allowed": allowed, "status": status})
}

func (j *journal) blocked(attempts []dynamic.Attempt) {
	for _, a := range attempts {
		j.queue("blocked", map[string]any{"attempt": a.What, "tool": a.Tool, "times": a.Times})
	}
}
