package gateway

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
	// A record waits this long for others to be written with, since a write to disk costs more than a call may.
	flushEvery  = 200 * time.Millisecond
	uploadEvery = 3 * time.Second
	maxWaiting  = 4096
	alertsLimit = 5 * time.Second
)

// auditor writes records and sends alerts away from the calls that cause them.
type auditor struct {
	registry *registry.Registry
	webhook  string
	messages io.Writer
	events   chan registry.Event
	alerts   chan registry.Alert
	workers  sync.WaitGroup
	stop     context.CancelFunc
	closing  chan struct{}
	written  chan struct{} // closed once the last record is
	failed   atomic.Pointer[error]
}

func newAuditor(r *registry.Registry, webhook string, messages io.Writer) *auditor {
	ctx, stop := context.WithCancel(context.Background())
	a := &auditor{
		registry: r, webhook: webhook, messages: messages, stop: stop,
		events: make(chan registry.Event, maxWaiting), alerts: make(chan registry.Alert, maxWaiting), closing: make(chan struct{}), written: make(chan struct{}),
	}
	a.workers.Go(a.write)
	a.workers.Go(func() { a.send(ctx) })
	return a
}

// note waits if the log has fallen behind, rather than lose a record.
func (a *auditor) note(event registry.Event) {
	select {
	case a.events <- event:
	case <-a.closing:
	}
}

func (a *auditor) alert(about alert.Subject, identity string, lines ...string) {
	if a.webhook == "" {
		return
	}
	select {
	case a.alerts <- alert.New(about, "violation", identity, lines...):
	default: // the audit log has it
	}
}

func (a *auditor) say(format string, values ...any) {
	fmt.Fprintln(a.messages, "vet:", safetext.Shown(strings.ReplaceAll(fmt.Sprintf(format, values...), "\n  next:", "; next:")))
}

// upload leaves what the service does not take in this machine's log, for a later run to send.
func (a *auditor) upload(send func(context.Context) error) {
	for last, told := false, false; !last; {
		select {
		case <-a.written:
			last = true
		case <-time.After(uploadEvery):
		}
		ctx, cancel := context.WithTimeout(context.Background(), uploadEvery)
		if err := send(ctx); err != nil && !told {
			a.say("audit records are kept until the service takes them: %v", err)
			told = true
		}
		cancel()
	}
}

func (a *auditor) write() {
	defer close(a.written)
	for last := false; !last; {
		if len(a.events) < maxWaiting/4 {
			select {
			case <-a.closing:
				last = true
			case <-time.After(flushEvery):
			}
		}
		var batch []registry.Event
		for range len(a.events) {
			batch = append(batch, <-a.events)
		}
		if len(batch) == 0 {
			continue
		}
		if err := a.registry.Log(context.Background(), batch...); err != nil {
			a.failed.Store(new(fmt.Errorf("write the audit log: %w", err)))
		}
	}
}

func (a *auditor) send(ctx context.Context) {
	for last := false; !last; {
		var batch []registry.Alert
		select {
		case first := <-a.alerts:
			batch = append(batch, first)
		case <-a.closing:
			last = true
		}
		for range len(a.alerts) {
			batch = append(batch, <-a.alerts)
		}
		if len(batch) == 0 {
			continue
		}
		err := a.registry.QueueAlerts(context.WithoutCancel(ctx), batch...)
		if err == nil {
			err = alert.Deliver(ctx, a.registry, a.webhook)
		}
		if err != nil {
			a.say("%v", err)
		}
	}
}

func (a *auditor) failure() error {
	if err := a.failed.Load(); err != nil {
		return *err
	}
	return nil
}

func (a *auditor) close() error {
	close(a.closing)
	defer time.AfterFunc(alertsLimit, a.stop).Stop()
	a.workers.Wait()
	return a.failure()
}
