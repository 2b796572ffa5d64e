// Package journal writes what happens during one submission to the audit log.
package journal

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

// Log is the audit log.
type Log interface {
	Log(ctx context.Context, events ...registry.Event) error
}

// Journal collects the events of one submission. It is safe for concurrent use.
type Journal struct {
	log     Log // nil if the events are kept or discarded
	keeps   bool
	subject string
	run     string

	lock    sync.Mutex
	waiting []registry.Event
	err     error // of the first write that failed
}

// NewRun returns a random name for one submission, which ties its events together.
func NewRun() string { return strings.ToLower(rand.Text()) }

// Writing returns a journal that writes the events about a subject to a log.
func Writing(log Log, subject string) *Journal {
	return &Journal{log: log, subject: subject, run: NewRun()}
}

// Keeping returns a worker's journal. A worker has no key, so it keeps the events for the service to log.
func Keeping(run, subject string) *Journal {
	return &Journal{keeps: true, subject: subject, run: run}
}

// Discarding returns the journal of a dry run.
func Discarding() *Journal { return &Journal{} }

// Discards reports whether the events go nowhere.
func (j *Journal) Discards() bool { return j.log == nil && !j.keeps }

// Run returns the name of the submission.
func (j *Journal) Run() string { return j.run }

// Kept returns the events that have not been written.
func (j *Journal) Kept() []registry.Event {
	j.lock.Lock()
	defer j.lock.Unlock()
	return j.waiting
}

// Queue holds an event back until the next Note or Flush, which spares a write to disk for each.
func (j *Journal) Queue(kind string, detail map[string]any) {
	j.lock.Lock()
	defer j.lock.Unlock()
	event := registry.Event{Kind: kind, Subject: j.subject, Run: j.run, At: time.Now().UTC(), Detail: detail}
	j.waiting = append(j.waiting, event)
}

// Note writes an event at once, after those that are queued. If that fails, the next Flush says so.
func (j *Journal) Note(kind string, detail map[string]any) {
	j.Queue(kind, detail)
	_ = j.Flush()
}

// Flush writes the queued events. Once a write has failed, it writes no more and always returns that error.
func (j *Journal) Flush() error {
	j.lock.Lock()
	defer j.lock.Unlock()
	if j.log != nil && len(j.waiting) > 0 && j.err == nil {
		// It does not use the submission's context, because an interruption must be recorded too.
		if err := j.log.Log(context.Background(), j.waiting...); err != nil {
			j.err = fmt.Errorf("write the audit log: %w", err)
		}
	}
	if !j.keeps {
		j.waiting = nil
	}
	return j.err
}

// Phase queues the end of a stage that began at some time, and returns how long it took.
func (j *Journal) Phase(name string, began time.Time) time.Duration {
	took := time.Since(began)
	j.Queue("phase", map[string]any{"phase": name, "ms": took.Milliseconds()})
	return took
}

// Downloaded queues a decision of the package proxy.
func (j *Journal) Downloaded(request string, allowed bool, status int) {
	j.Queue("download", map[string]any{"request": safetext.Clip(request, 300), "allowed": allowed, "status": status})
}
