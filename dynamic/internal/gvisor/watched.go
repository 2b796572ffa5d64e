package gvisor

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/trace"
)

// watched adds the trace points to what the agent records. They hold up no call, which suits the
// thousands of reads. The agent pauses the rest, since the fake internet and the clock have to answer them.
type watched struct {
	*agent.Box
	points *sink
	lock   sync.Mutex
	log    *trace.Log
}

func (w *watched) Launch(watch box.Watch) error {
	w.log, w.BeforeReport = watch.Log, w.record
	return w.Box.Launch(watch)
}

func (w *watched) Enter(moment trace.Moment) {
	w.record()
	w.Box.Enter(moment)
}

func (w *watched) Busy() bool {
	defer w.record()
	return w.Box.Busy()
}

func (w *watched) Kill() {
	w.Box.Kill()
	w.record()
}

var belowDescriptor = regexp.MustCompile(`^/proc/\d+/fd/+\d+/+[^/]`)

func (w *watched) record() {
	w.lock.Lock()
	defer w.lock.Unlock()
	reads, lost := w.points.take()
	if w.log.Lose(lost); len(reads) > 0 {
		w.log.Touch()
	}
	for batch := range slices.Chunk(reads, 500) {
		var names []string
		for _, r := range batch {
			names = append(names, r.named)
		}
		places, err := w.Find(names)
		if err != nil {
			w.log.Lose(len(batch))
			continue
		}
		for i, r := range batch {
			if r.errno == 0 && places[i].Followed == "" && belowDescriptor.MatchString(r.named) {
				w.log.Lose(1) // the descriptor is closed by now
			}
			opened := trace.Event{Process: r.by, Named: r.named, Path: cmp.Or(places[i].Followed, places[i].Located), Missing: r.errno == unix.ENOENT || r.errno == unix.ENOTDIR}
			if r.flags&unix.O_NOFOLLOW != 0 {
				opened.Path = places[i].Located
			}
			recorder.RecordOpen(w.log, opened, uint64(r.flags), places[i].IsFolder || r.flags&unix.O_DIRECTORY != 0)
		}
	}
}
