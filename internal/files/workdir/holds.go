package workdir

import (
	"os"
	"sync"
	"time"
)

// Holds keeps folders of the cache from being pruned while they are in use.
type Holds struct {
	lock sync.Mutex
	held map[string]*os.File
}

// Hold reports whether a folder exists. If it does, Hold marks it as used now, and keeps a shared lock on it
// until Release.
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
	share(folder)
	if !isStillAt(folder, path) { // it was pruned during the wait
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

// isStillAt reports whether path still names an open folder.
func isStillAt(folder *os.File, path string) bool {
	opened, err := folder.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(opened, current)
}

// Release unlocks every folder that is held.
func (h *Holds) Release() {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, folder := range h.held {
		_ = folder.Close()
	}
	h.held = nil
}
