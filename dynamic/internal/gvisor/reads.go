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

// readRecorder is a sandbox that adds reads, from gVisor's trace points, to what its agent records. Trace points hold
// up no call, which suits the thousands of reads. The agent pauses the other calls, since the fake internet and the
// clock have to answer them.
type readRecorder struct {
	*agent.Box
	points *sink
	lock   sync.Mutex
	log    *trace.Log
}

func (r *readRecorder) Launch(watch box.Watch) error {
	r.log = watch.Log
	r.BeforeReport = r.recordReads // so that events stay in the order in which they happened
	return r.Box.Launch(watch)
}

func (r *readRecorder) Enter(moment trace.Moment) {
	r.recordReads()
	r.Box.Enter(moment)
}

func (r *readRecorder) Busy() bool {
	defer r.recordReads()
	return r.Box.Busy()
}

func (r *readRecorder) Kill() {
	r.Box.Kill()
	r.recordReads()
}

// recordReads logs the reads that have arrived since the last time.
func (r *readRecorder) recordReads() {
	const batchSize = 500
	r.lock.Lock()
	defer r.lock.Unlock()
	reads, lost := r.points.take()
	r.log.Lose(lost)
	if len(reads) > 0 {
		r.log.Touch()
	}
	for batch := range slices.Chunk(reads, batchSize) {
		r.recordBatch(batch)
	}
}

// recordBatch asks the agent where some reads have led, and logs them.
func (r *readRecorder) recordBatch(batch []read) {
	var names []string
	for _, each := range batch {
		names = append(names, each.named)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	places, err := r.Find(names)
	if err != nil {
		r.log.Lose(len(batch))
		return
	}
	for _, each := range batch {
		at, _ := slices.BinarySearch(names, each.named)
		recordRead(r.log, each, places[at])
	}
}

// belowDescriptor matches a path in a folder that is named by its descriptor, such as "/proc/7/fd/3/key".
var belowDescriptor = regexp.MustCompile(`^/proc/\d+/fd/+\d+/+[^/]`)

// recordRead logs a read, given where its path leads now.
func recordRead(log *trace.Log, r read, place recorder.Place) {
	hasVanished := r.errno == 0 && place.Followed == ""
	if hasVanished && belowDescriptor.MatchString(r.named) {
		log.Lose(1) // the descriptor is closed by now, so nothing says which file was read
	}
	opened := trace.Event{
		Process: r.by,
		Named:   r.named,
		Path:    cmp.Or(place.Followed, place.Located),
		Missing: r.errno == unix.ENOENT || r.errno == unix.ENOTDIR,
	}
	if r.flags&unix.O_NOFOLLOW != 0 {
		opened.Path = place.Located
	}
	isFolder := place.IsFolder || r.flags&unix.O_DIRECTORY != 0
	recorder.RecordOpen(log, opened, uint64(r.flags), isFolder)
}
