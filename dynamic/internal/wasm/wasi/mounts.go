package wasi

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	wasmsys "github.com/tetratelabs/wazero/experimental/sys"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

const maxLinks = 40

// fileSystem is all that a module can reach. wazero's own lets a link lead out of a folder, so this one is built on os.Root.
type fileSystem struct {
	wasmsys.UnimplementedFS
	root    *os.Root
	mounts  map[string]place
	scratch []sandbox.Mount
	log     *trace.Log // nil if nothing is recorded
	process trace.Process
	decoys  map[string]*os.File

	changed  atomic.Bool
	measured atomic.Int64
	writing  sync.Map // the files that are open for it, as keys
}

// place is where a path of the module's is on the host.
type place struct {
	path     string // as the module would name it, with links resolved
	root     *os.Root
	name     string
	writable bool
}

func newFileSystem(spec sandbox.Spec) (f *fileSystem, err error) {
	f = &fileSystem{process: trace.Process{PID: 2, Parent: 1, Program: spec.Command[0]}}
	if f.root, err = os.OpenRoot(spec.Layers[0]); err != nil {
		return nil, err
	}
	f.mounts = map[string]place{"/": {root: f.root, name: "."}}
	for _, folder := range spec.Scratch {
		f.mounts[folder] = place{root: f.root, name: folder[1:], writable: true}
		f.scratch = append(f.scratch, sandbox.Mount{Host: spec.Layers[0] + folder, Access: sandbox.Writable})
	}
	for _, m := range spec.Mounts {
		folder, name := m.Host, "."
		if info, err := os.Stat(m.Host); err == nil && !info.IsDir() {
			folder, name = filepath.Split(m.Host)
		}
		root, err := os.OpenRoot(folder)
		if err != nil {
			return nil, err
		}
		f.mounts[m.Path] = place{root: root, name: name, writable: m.Access == sandbox.Writable}
	}
	return f, nil
}

// watch keeps each decoy open, so that no other file can come to have its number.
func (f *fileSystem) watch(decoys []string, log *trace.Log) {
	f.log, f.decoys = log, map[string]*os.File{}
	for _, decoy := range decoys {
		at := f.placeOf(decoy)
		if file, err := at.root.Open(at.name); err == nil {
			f.decoys[decoy] = file
		}
	}
}

// witness knows a decoy under whatever name it is opened.
func (f *fileSystem) witness(opened fs.FileInfo) {
	for decoy, file := range f.decoys {
		if info, err := file.Stat(); err == nil && os.SameFile(info, opened) {
			f.log.Add(trace.Event{Kind: trace.Witness, Path: decoy})
		}
	}
}

func (f *fileSystem) scratchBytes() int64 {
	if f.changed.Swap(false) {
		total := box.DiskBytes(f.scratch)
		for open := range f.writing.Range {
			if info, err := open.(*os.File).Stat(); err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0 {
				total += info.Size()
			}
		}
		f.measured.Store(total)
	}
	return f.measured.Load()
}

// placeOf takes a clean, absolute path.
func (f *fileSystem) placeOf(file string) place {
	for point := file; ; point = path.Dir(point) {
		if at, isMount := f.mounts[point]; isMount {
			at.path, at.name = file, path.Join(at.name, file[len(point):])
			return at
		}
	}
}

// find follows links within the module's own tree, and the last one only if follow is set.
func (f *fileSystem) find(named string, follow bool) place {
	resolved, parts := "/", strings.Split(named, "/")
	for links := 0; len(parts) > 0; {
		at := f.placeOf(path.Join(resolved, parts[0]))
		parts = parts[1:]
		target, err := at.root.Readlink(at.name)
		if err != nil || len(parts) == 0 && !follow {
			resolved = at.path
			continue
		}
		if links++; links > maxLinks {
			return f.placeOf("/dev/null/too-many-links")
		}
		if parts = append(strings.Split(target, "/"), parts...); path.IsAbs(target) {
			resolved = "/"
		}
	}
	return f.placeOf(resolved)
}

// holdsMount keeps a module from moving a folder out from under what covers a part of it.
func (f *fileSystem) holdsMount(folder string) bool {
	for point := range f.mounts {
		if strings.HasPrefix(point+"/", folder+"/") {
			return true
		}
	}
	return false
}
