package recorder

import (
	"encoding/binary"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

// Witness hears from the file system itself, through inotify, when a decoy is opened. It names no
// process, but no link, race or trick with a call's arguments gets past it.
type Witness struct {
	fd    int
	paths map[int32]string // by watch descriptor
	log   *trace.Log
	lock  sync.Mutex
	done  bool
}

// Watch starts watching files under root. Call it before the sandbox's command starts.
func Watch(root string, paths []string, log *trace.Log) (*Witness, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("watch the decoys (see the sysctl fs.inotify.max_user_instances): %w", err)
	}
	w := &Witness{fd: fd, paths: map[int32]string{}, log: log}
	for _, path := range paths {
		watch, err := unix.InotifyAddWatch(fd, root+path, unix.IN_OPEN)
		if err != nil {
			w.Finish()
			return nil, fmt.Errorf("watch the decoy %s: %w", path, err)
		}
		w.paths[int32(watch)] = path
	}
	return w, nil
}

// Collect records the opens since it was last called. A nil Witness has none.
func (w *Witness) Collect() {
	if w == nil {
		return
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.done {
		return
	}
	var buffer [4096]byte
	for {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil || n == 0 {
			return
		}
		// Events about a watched file carry no name, so all have one size.
		const size = unix.SizeofInotifyEvent
		for events := buffer[:n]; len(events) >= size; events = events[size:] {
			w.record(events[:size])
		}
	}
}

// record logs a struct inotify_event, which starts with a watch descriptor and a mask.
func (w *Witness) record(event []byte) {
	watch := int32(binary.NativeEndian.Uint32(event))
	mask := binary.NativeEndian.Uint32(event[4:])
	switch {
	case mask&unix.IN_Q_OVERFLOW != 0:
		w.log.Lose(1)
	case mask&unix.IN_OPEN != 0:
		w.log.Add(trace.Event{Kind: trace.Witness, Path: w.paths[watch]})
	}
}

// Finish collects for the last time, and stops watching.
func (w *Witness) Finish() {
	if w == nil {
		return
	}
	w.Collect()
	w.lock.Lock()
	defer w.lock.Unlock()
	if !w.done {
		go unix.Close(w.fd) // the kernel takes some milliseconds over this, and nothing depends on it
	}
	w.done = true
}
