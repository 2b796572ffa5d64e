// Package audit writes a gateway's records, alerts and messages for the user, away from the calls that cause them.
package audit

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

const (
	// flushEvery is how long a record waits for others to be written with. A write costs more time than a call may.
	flushEvery  = 200 * time.Millisecond
	uploadEvery = 3 * time.Second
	maxQueued   = 4096
	// lastAlertsLimit is how long Close waits for the webhook.
	lastAlertsLimit = 5 * time.Second
)

// Store keeps records and alerts. It is this machine's registry.
type Store interface {
	Log(ctx context.Context, events ...registry.Event) error
	QueueAlerts(ctx context.Context, alerts ...registry.Alert) error
	alert.Outbox
}

// Config says where a Writer's output goes.
type Config struct {
	Store    Store
	Webhook  string    // empty if there is none
	Messages io.Writer // for the user
	// Upload, if set, takes the stored records to the service.
	Upload func(context.Context) error
}

// Writer queues records and alerts, and writes them in batches.
type Writer struct {
	config Config
	events chan registry.Event
	alerts chan registry.Alert

	workers    sync.WaitGroup
	stopAlerts context.CancelFunc
	closing    chan struct{}
	allWritten chan struct{}
	failure    atomic.Pointer[error]
}

// NewWriter returns a writer, which must be closed for the last of its records to be written.
func NewWriter(config Config) *Writer {
	ctx, stopAlerts := context.WithCancel(context.Background())
	w := &Writer{
		config:     config,
		events:     make(chan registry.Event, maxQueued),
		alerts:     make(chan registry.Alert, maxQueued),
		stopAlerts: stopAlerts,
		closing:    make(chan struct{}),
		allWritten: make(chan struct{}),
	}
	w.workers.Go(w.writeRecords)
	w.workers.Go(func() { w.sendAlerts(ctx) })
	if config.Upload != nil {
		w.workers.Go(w.uploadRecords)
	}
	return w
}

// Record queues an event. If the log has fallen behind it waits, rather than lose the record.
func (w *Writer) Record(event registry.Event) {
	select {
	case w.events <- event:
	case <-w.closing:
	}
}

// Say prints one line for the user, with invisible characters shown and what looks like a credential masked.
// It does not know the server's own credentials: the caller masks those.
func (w *Writer) Say(format string, values ...any) {
	text := strings.ReplaceAll(fmt.Sprintf(format, values...), "\n  next:", "; next:")
	fmt.Fprintln(w.config.Messages, "vet:", safetext.Masked(text))
}

// Err returns the latest failure to write records, if there has been one.
func (w *Writer) Err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close writes what is still queued, and returns Err.
func (w *Writer) Close() error {
	close(w.closing)
	limit := time.AfterFunc(lastAlertsLimit, w.stopAlerts)
	defer limit.Stop()
	w.workers.Wait()
	return w.Err()
}

func (w *Writer) queueAlert(about alert.Subject, what string) {
	if w.config.Webhook == "" {
		return
	}
	select {
	case w.alerts <- alert.New(about, "violation", what, what):
	default: // The queue is full, but the audit log has the violation.
	}
}

func (w *Writer) writeRecords() {
	defer close(w.allWritten)
	for isLast := false; !isLast; {
		if len(w.events) < maxQueued/4 { // A queue that is filling up is written at once.
			isLast = closesWithin(w.closing, flushEvery)
		}
		batch := drain(w.events)
		if len(batch) == 0 {
			continue
		}
		if err := w.config.Store.Log(context.Background(), batch...); err != nil {
			w.failure.Store(new(fmt.Errorf("write the audit log: %w", err)))
		}
	}
}

// uploadRecords leaves what the service does not take in this machine's log, for a later run to send.
func (w *Writer) uploadRecords() {
	hasWarned := false
	for isLast := false; !isLast; {
		isLast = closesWithin(w.allWritten, uploadEvery)
		ctx, cancel := context.WithTimeout(context.Background(), uploadEvery)
		err := w.config.Upload(ctx)
		cancel()
		if err != nil && !hasWarned {
			w.Say("audit records are kept until the service takes them: %v", err)
			hasWarned = true
		}
	}
}

func (w *Writer) sendAlerts(ctx context.Context) {
	for isLast := false; !isLast; {
		var batch []registry.Alert
		select {
		case first := <-w.alerts:
			batch = append(batch, first)
		case <-w.closing:
			isLast = true
		}
		batch = append(batch, drain(w.alerts)...)
		if len(batch) == 0 {
			continue
		}
		if err := w.deliver(ctx, batch); err != nil {
			w.Say("%v", err)
		}
	}
}

// deliver stores the alerts even if ctx has ended, so that a later run can send them.
func (w *Writer) deliver(ctx context.Context, batch []registry.Alert) error {
	if err := w.config.Store.QueueAlerts(context.WithoutCancel(ctx), batch...); err != nil {
		return err
	}
	return alert.Deliver(ctx, w.config.Store, w.config.Webhook)
}

// closesWithin waits for a signal to be closed, but no longer than limit, and reports whether it was.
func closesWithin(signal <-chan struct{}, limit time.Duration) bool {
	select {
	case <-signal:
		return true
	case <-time.After(limit):
		return false
	}
}

// drain returns what a queue holds now. The caller must be its only reader.
func drain[T any](queue <-chan T) []T {
	var items []T
	for range len(queue) {
		items = append(items, <-queue)
	}
	return items
}
