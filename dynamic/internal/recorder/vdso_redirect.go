package recorder

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// A program reads the clock thousands of times, and each reading that the recorder answers costs a pause.
// So programs keep their vDSO, which tells the time without one. Once the clock has been moved, each process's own
// copy of it is patched to add how far.

// vdsoRedirect keeps a sandbox's vDSOs in step with its clock.
type vdsoRedirect struct {
	lock      sync.Mutex // so that no process is given an older time after a newer one
	wasSought bool
	code      *clockCode // nil if this kernel's vDSO cannot be patched
}

// prepareVDSO has a program that has just been loaded see the sandbox's time. If it returns false, its vDSO must be
// hidden instead.
func (r *Recorder) prepareVDSO(pid int) bool {
	r.redirect.lock.Lock()
	defer r.redirect.lock.Unlock()
	process := fmt.Sprint("/proc/", pid)
	if !r.redirect.wasSought {
		r.redirect.wasSought = true
		r.redirect.code, _ = findClockCode(process)
	}
	if r.redirect.code == nil {
		return false
	}
	ahead := r.Clock.Ahead()
	return ahead == 0 || r.redirect.code.writeTo(process, ahead) == nil
}

// FollowClock has every process see the time to which the clock has been moved. They should be stopped.
// list returns their folders in /proc.
func (r *Recorder) FollowClock(list func() []string) {
	if r == nil || r.Clock == nil {
		return
	}
	r.redirect.lock.Lock()
	defer r.redirect.lock.Unlock()
	if r.redirect.code == nil {
		return
	}
	first := list()
	for _, process := range first {
		r.patch(process)
	}
	// A tracer lets a stopped process go on, so one of those may have forked before it was patched.
	for _, process := range list() {
		if !slices.Contains(first, process) {
			r.patch(process)
		}
	}
}

// patch counts a loss if a process stays behind the clock. One that is in the middle of an exec does not, since
// prepareVDSO will see to it.
func (r *Recorder) patch(process string) {
	err := r.redirect.code.writeTo(process, r.Clock.Ahead())
	if err == nil {
		return
	}
	// Its first thread may have ended alone, or it may have been loading another program just then.
	threads, _ := os.ReadDir(process + "/task")
	for _, thread := range threads {
		err = r.redirect.code.writeTo(process+"/task/"+thread.Name(), r.Clock.Ahead())
		if err == nil {
			return
		}
	}
	if !errors.Is(err, errNoVDSO) && hasMemory(process) {
		r.Log.Lose(1)
	}
}

// hasMemory reports whether any thread of a process is alive. Its first may have ended alone.
func hasMemory(process string) bool {
	threads, _ := os.ReadDir(process + "/task")
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		mappings, _ := os.ReadFile(process + "/task/" + thread.Name() + "/maps")
		return len(mappings) > 0
	})
}
