package journal

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"vet.invalid/vet/registry"
)

// memoryLog holds the kinds of event in each write.
type memoryLog struct {
	writes [][]string
	err    error
}

func (l *memoryLog) Log(_ context.Context, events ...registry.Event) error {
	var kinds []string
	for _, event := range events {
		kinds = append(kinds, event.Kind)
	}
	l.writes = append(l.writes, kinds)
	return l.err
}

func TestQueuedEventsAreWrittenWithTheNextNote(t *testing.T) {
	log := &memoryLog{}
	j := Writing(log, "notes")
	j.Downloaded("GET /zod", true, 200)
	j.Note("sandbox-start", nil)
	j.Queue("blocked", nil)
	if err := j.Flush(); err != nil || fmt.Sprint(log.writes) != "[[download sandbox-start] [blocked]]" {
		t.Errorf("it wrote %v: %v", log.writes, err)
	}
}

func TestAFailedWriteIsNotForgotten(t *testing.T) {
	full := errors.New("the disk is full")
	log := &memoryLog{err: full}
	j := Writing(log, "notes")
	j.Note("submitted", nil)
	log.err = nil
	j.Note("sandbox-start", nil)
	if err := j.Flush(); !errors.Is(err, full) || len(log.writes) != 1 {
		t.Errorf("it wrote %v: %v", log.writes, err)
	}
}

func TestAWorkerKeepsItsEventsAndADryRunDoesNot(t *testing.T) {
	worker := Keeping("run", "notes")
	dryRun := Discarding()
	worker.Note("submitted", nil)
	dryRun.Note("submitted", nil)
	kept := worker.Kept()
	if worker.Discards() || len(kept) != 1 || kept[0].Run != "run" || kept[0].Subject != "notes" {
		t.Errorf("the worker kept %+v", kept)
	}
	if !dryRun.Discards() || len(dryRun.Kept()) > 0 {
		t.Errorf("the dry run kept %+v", dryRun.Kept())
	}
}
