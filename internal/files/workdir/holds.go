package workdir

import (
	"os"
	"sync"
	"syscall"
	"time"
)

// Holds keeps folders of the cache from being pruned while they are in use.
type Holds struct {
	lock sync.Mutex
	held map[string]*os.File
}

// Hold reports whether a folder is there, and if so notes that it was used now and keeps it until Release.
func (h *Holds) Hold(path string) bool {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.held[path] != nil {
		return true
	}
	folder, err := os.Open(path)
	if err != nil {
		return false
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH)
	opened, _ := folder.Stat()
	if now, err := os.Stat(path); err != nil || !os.SameFile(opened, now) { // it was pruned meanwhile
		_ = folder.Close()
		return false
	}
	if h.held == nil {
		h.held = map[string]*os.File{}
	}
	h.held[path] = folder
	_ = os.Chtimes(path, time.Time{}, time.Now()) // a cache may be read-only
	return true
}

// Release lets go of them all.
func (h *Holds) Release() {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, folder := range h.held {
		_ = folder.Close()
	}
	h.held = nil
}
