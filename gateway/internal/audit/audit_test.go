package audit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry"
)

// fakeStore keeps what it is given, and sends no alert anywhere.
type fakeStore struct {
	batches [][]registry.Event
	alerts  []registry.Alert
	err     error
}

func (s *fakeStore) Log(_ context.Context, events ...registry.Event) error {
	s.batches = append(s.batches, events)
	return s.err
}

func (s *fakeStore) QueueAlerts(_ context.Context, alerts ...registry.Alert) error {
	s.alerts = append(s.alerts, alerts...)
	return nil
}

func (s *fakeStore) SendAlerts(context.Context, func(alert.Alert, string) error) error { return nil }

var notes = alert.Subject{Name: "notes", Image: "sha256:aa"}

func TestRecordsAreWrittenTogetherAndInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &fakeStore{}
		writer := NewWriter(Config{Store: store})
		run := writer.NewRun(notes, "ann")
		run.Record("run", map[string]any{})
		run.Record("call", map[string]any{"tool": "echo"})
		if err := writer.Close(); err != nil || len(store.batches) != 1 || len(store.batches[0]) != 2 {
			t.Fatalf("it wrote %v, with the error %v", store.batches, err)
		}
		call := store.batches[0][1]
		got := fmt.Sprintf("%s %s %v", call.Kind, call.Subject, call.Detail)
		if got != "call notes map[image:sha256:aa tool:echo user:ann]" || call.Run != run.ID {
			t.Errorf("the second record is %+v", call)
		}
	})
}

func TestAFailureToWriteIsKnownBeforeClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		diskFull := errors.New("the disk is full")
		writer := NewWriter(Config{Store: &fakeStore{err: diskFull}})
		writer.Record(registry.Event{Kind: "run"})
		time.Sleep(2 * flushEvery)
		if err := writer.Err(); !errors.Is(err, diskFull) {
			t.Errorf("Err gave %v", err)
		}
		if err := writer.Close(); !errors.Is(err, diskFull) {
			t.Errorf("Close gave %v", err)
		}
	})
}

func TestAlertsAreQueuedOnlyForAWebhook(t *testing.T) {
	for webhook, want := range map[string]int{"": 0, "https://hooks.test": 1} {
		store := &fakeStore{}
		writer := NewWriter(Config{Store: store, Webhook: webhook})
		writer.NewRun(notes, "").Alert("blocked a.test")
		if err := writer.Close(); err != nil || len(store.alerts) != want {
			t.Errorf("webhook %q: %d alerts, error %v", webhook, len(store.alerts), err)
		}
	}
}

func TestAFailingUploadIsRetriedAndToldOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var messages strings.Builder
		attempts := 0
		upload := func(context.Context) error {
			attempts++
			return errors.New("it is \x1bdown\n  next: wait")
		}
		writer := NewWriter(Config{Store: &fakeStore{}, Messages: &messages, Upload: upload})
		time.Sleep(2*uploadEvery + time.Second)
		if err := writer.Close(); err != nil || attempts != 3 {
			t.Errorf("%d attempts, error %v", attempts, err)
		}
		const want = "vet: audit records are kept until the service takes them: it is <U+001B>down; next: wait\n"
		if messages.String() != want {
			t.Errorf("it said %q", &messages)
		}
	})
}
