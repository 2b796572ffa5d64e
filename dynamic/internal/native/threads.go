package native

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Busy implements box.Command.
func (b *Box) Busy() bool {
	const runningOrWaitingForDisk = "RD"
	return b.hasThreadIn(runningOrWaitingForDisk) || b.recorder.Busy()
}

// awaitStopped waits, for a short time at most, until each thread has acted on a SIGSTOP.
func (b *Box) awaitStopped() {
	const (
		notStopped = "RDS"
		patience   = 5 * time.Millisecond
	)
	for began := time.Now(); b.hasThreadIn(notStopped) && time.Since(began) < patience; {
		time.Sleep(100 * time.Microsecond)
	}
}

// hasThreadIn reports whether any thread is in one of some states, each a letter as /proc has it.
func (b *Box) hasThreadIn(states string) bool {
	for _, process := range b.processFolders() {
		for _, thread := range namesIn(process + "/task") {
			if strings.IndexByte(states, b.statFiles.stateIn(process+"/task/"+thread+"/stat")) >= 0 {
				return true
			}
		}
	}
	return false
}

// maxStatFiles is how many stay open. That is enough for a server with a few children.
const maxStatFiles = 64

// statFiles keeps threads' stat files open. They are read thousands of times, and opening one costs more than that.
type statFiles struct {
	lock sync.Mutex
	open map[string]int // descriptors, by path
}

// stateIn returns the state that a thread's stat file gives, or 0 if the thread is gone.
func (s *statFiles) stateIn(file string) byte {
	const alive = "RSDTt"
	s.lock.Lock()
	defer s.lock.Unlock()
	if fd, isOpen := s.open[file]; isOpen {
		if state := readState(fd); strings.IndexByte(alive, state) >= 0 {
			return state
		}
		// Another thread may have its number by now.
		_ = unix.Close(fd)
		delete(s.open, file)
	}
	fd, err := unix.Open(file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	if s.open == nil || len(s.open) == maxStatFiles {
		s.startAfresh()
	}
	s.open[file] = fd
	return readState(fd)
}

func (s *statFiles) startAfresh() {
	for _, fd := range s.open {
		_ = unix.Close(fd)
	}
	s.open = map[string]int{}
}

func (s *statFiles) close() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.startAfresh()
}

// readState returns the R of a stat file that starts with "7 (name) R", where the name may hold anything, or 0.
func readState(fd int) byte {
	var stat [64]byte
	length, _ := unix.Pread(fd, stat[:], 0)
	endOfName := bytes.LastIndexByte(stat[:], ')')
	state := endOfName + len(") ")
	if endOfName < 0 || state >= length {
		return 0
	}
	return stat[state]
}
