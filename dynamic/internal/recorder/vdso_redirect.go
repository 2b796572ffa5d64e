package recorder

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// A program reads the clock thousands of times as it starts, and each reading that the recorder answers costs a pause.
// So until the clock is first moved, programs keep their vDSO, which tells the true time at no cost. At that moment
// its functions are overwritten with system calls, in each process's own copy.

// maxVDSOSize is several times the size of any kernel's.
const maxVDSOSize = 64 << 10

// vdsoRedirect is how a sandbox's vDSOs are turned into system calls.
type vdsoRedirect struct {
	isDone atomic.Bool

	find    sync.Once
	patches map[int64][]byte // by their offsets; nil if this kernel does not allow them
}

// mayKeepVDSO reports whether a program that has just been loaded can be left its vDSO for now.
func (r *Recorder) mayKeepVDSO(pid int) bool {
	if r.redirect.isDone.Load() || r.Clock.Ahead() > 0 {
		return false
	}
	r.redirect.find.Do(func() {
		r.redirect.patches, _ = findPatches(fmt.Sprint("/proc/", pid)) // without them, each vDSO is hidden at once
	})
	return r.redirect.patches != nil
}

// SeesTrueTime reports whether RedirectClocks must be called before the clock is moved.
func (r *Recorder) SeesTrueTime() bool {
	return r != nil && r.Clock != nil && r.Clock.Ahead() == 0 && !r.redirect.isDone.Load()
}

// RedirectClocks has every process ask the recorder for the time from now on. They should be stopped.
// list returns their folders in /proc.
func (r *Recorder) RedirectClocks(list func() []string) {
	// This comes first, so that a program which is being loaded is either listed or never gets a vDSO.
	r.redirect.isDone.Store(true)
	r.redirect.find.Do(func() {})
	if r.redirect.patches == nil {
		return
	}
	// A tracer lets a stopped process go on, so the second list has any child that was forked meanwhile.
	r.patchAll(list())
	r.patchAll(list())
}

func (r *Recorder) patchAll(processes []string) {
	for _, process := range processes {
		if err := patchVDSO(process, r.redirect.patches); err != nil && hasMemory(process) {
			r.Log.Lose(1)
		}
	}
}

// findPatches reads where a process's vDSO has its clock functions, and makes sure that they can be written.
func findPatches(process string) (map[int64][]byte, error) {
	memory, start, err := openVDSO(process)
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	image, err := elf.NewFile(io.NewSectionReader(memory, start, maxVDSOSize))
	if err != nil {
		return nil, err
	}
	symbols, err := image.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	patches := map[int64][]byte{}
	for _, symbol := range symbols {
		if code, readsClock := clockFunctions[symbol.Name]; readsClock {
			section := image.Sections[symbol.Section]
			patches[int64(symbol.Value-section.Addr+section.Offset)] = code
		}
	}
	if len(patches) == 0 || len(patches) != len(clockFunctions) {
		return nil, errors.New("the vDSO's clock functions are not those that vet knows")
	}
	anyOffset := slices.Min(slices.Collect(maps.Keys(patches)))
	same := make([]byte, 1)
	if _, err := memory.ReadAt(same, start+anyOffset); err != nil {
		return nil, err
	}
	if _, err := memory.WriteAt(same, start+anyOffset); err != nil {
		return nil, err
	}
	return patches, nil
}

func patchVDSO(process string, patches map[int64][]byte) error {
	memory, start, err := openVDSO(process)
	if err != nil {
		return err
	}
	defer memory.Close()
	for offset, code := range patches {
		if _, err := memory.WriteAt(code, start+offset); err != nil {
			return err
		}
	}
	return nil
}

// openVDSO opens a process's memory, and returns where its vDSO starts.
func openVDSO(process string) (memory *os.File, start int64, err error) {
	vector, err := os.ReadFile(process + "/auxv")
	if err != nil {
		return nil, 0, err
	}
	for entry := range slices.Chunk(vector, 2*wordSize) {
		if len(entry) == 2*wordSize && wordAt(entry, 0) == auxVDSO {
			memory, err = os.OpenFile(process+"/mem", os.O_RDWR, 0)
			return memory, int64(wordAt(entry, 1)), err
		}
	}
	return nil, 0, errors.New("it has no vDSO")
}

// hasMemory reports whether any thread of a process is alive. Its first may have ended alone.
func hasMemory(process string) bool {
	threads, _ := os.ReadDir(process + "/task")
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		mappings, _ := os.ReadFile(process + "/task/" + thread.Name() + "/maps")
		return len(mappings) > 0
	})
}
