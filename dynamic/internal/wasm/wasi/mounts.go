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
	"vet.invalid/vet/internal/config/autorun"
	"vet.invalid/vet/internal/sandbox"
)

// maxLinks is how many links one path may go through, as on Linux.
const maxLinks = 40

// fileSystem is all that a module can reach. wazero's own lets a link lead out of a folder, so this one is built on
// os.Root.
type fileSystem struct {
	wasmsys.UnimplementedFS
	root    *os.Root
	mounts  map[string]place // by mount point
	scratch []sandbox.Mount  // the host folders that count towards the scratch limit

	guard    autorun.Guard
	refusals *trace.Log // is told what the guard refuses

	log     *trace.Log // nil if nothing is recorded
	process trace.Process
	decoys  map[string]*os.File

	changed       atomic.Bool // since scratch space was last measured
	measuredBytes atomic.Int64
	writing       sync.Map // its keys are the host files that are open for writing
}

// place is where a path of the module's is on the host.
type place struct {
	path     string // as the module would name it, with links resolved
	root     *os.Root
	name     string // within root
	writable bool
}

// newFileSystem takes a job whose one layer is the module's root, with the scratch folders in it.
func newFileSystem(spec sandbox.Spec) (*fileSystem, error) {
	root, err := os.OpenRoot(spec.Layers[0])
	if err != nil {
		return nil, err
	}
	f := &fileSystem{
		root:    root,
		guard:   spec.Autorun,
		mounts:  map[string]place{"/": {root: root, name: "."}},
		process: trace.Process{PID: 2, Parent: 1, Program: spec.Command[0]},
	}
	for _, folder := range spec.Scratch {
		f.mounts[folder] = place{root: root, name: folder[1:], writable: true}
		f.scratch = append(f.scratch, sandbox.Mount{Host: spec.Layers[0] + folder, Access: sandbox.Writable})
	}
	for _, m := range spec.Mounts {
		if f.mounts[m.Path], err = openMount(m); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// openMount returns the place of a mounted folder. For a mounted file, the root is the folder that holds it.
func openMount(m sandbox.Mount) (place, error) {
	folder := m.Host
	name := "."
	if info, err := os.Stat(m.Host); err == nil && !info.IsDir() {
		folder, name = filepath.Split(m.Host)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return place{}, err
	}
	return place{root: root, name: name, writable: m.Access == sandbox.Writable}, nil
}

// startRecording logs what the module does from now on. It keeps each decoy open, so that no other file can come to
// have the decoy's inode number.
func (f *fileSystem) startRecording(decoys []string, log *trace.Log) {
	f.log = log
	f.decoys = map[string]*os.File{}
	for _, decoy := range decoys {
		at := f.placeOf(decoy)
		if file, err := at.root.Open(at.name); err == nil {
			f.decoys[decoy] = file
		}
	}
}

// witness logs the opening of a file if that is a decoy, under whatever name. opened is nil if there is no file.
func (f *fileSystem) witness(opened fs.FileInfo) {
	for decoy, file := range f.decoys {
		if info, err := file.Stat(); err == nil && os.SameFile(info, opened) {
			f.log.Add(trace.Event{Kind: trace.Witness, Path: decoy})
		}
	}
}

// scratchBytes returns how much scratch space is used. It measures again only after a change.
func (f *fileSystem) scratchBytes() int64 {
	if f.changed.Swap(false) {
		f.measuredBytes.Store(box.DiskBytes(f.scratch) + f.unlinkedBytes())
	}
	return f.measuredBytes.Load()
}

// unlinkedBytes measures the files that are open for writing and have no name, which no walk of a folder finds.
func (f *fileSystem) unlinkedBytes() int64 {
	var total int64
	for open := range f.writing.Range {
		info, err := open.(*os.File).Stat()
		if err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0 {
			total += info.Size()
		}
	}
	return total
}

// placeOf finds a clean, absolute path in the innermost mount that holds it. It follows no link.
func (f *fileSystem) placeOf(file string) place {
	for point := file; ; point = path.Dir(point) {
		if at, isMount := f.mounts[point]; isMount {
			at.path = file
			at.name = path.Join(at.name, file[len(point):])
			return at
		}
	}
}

// resolve follows every link in a path, within the module's own tree.
func (f *fileSystem) resolve(named string) place { return f.walk(named, true) }

// locate is resolve, but leaves the last part of the path as it is.
func (f *fileSystem) locate(named string) place { return f.walk(named, false) }

// walk goes along a path part by part, and puts each link's target in place of the link.
func (f *fileSystem) walk(named string, followLast bool) place {
	resolved := "/"
	remaining := strings.Split(named, "/")
	links := 0
	for len(remaining) > 0 {
		at := f.placeOf(path.Join(resolved, remaining[0]))
		remaining = remaining[1:]
		target, err := at.root.Readlink(at.name)
		isLink := err == nil
		mayFollow := len(remaining) > 0 || followLast
		if !isLink || !mayFollow {
			resolved = at.path
			continue
		}
		links++
		if links > maxLinks {
			return f.placeOf("/dev/null/too-many-links") // where nothing can be
		}
		remaining = append(strings.Split(target, "/"), remaining...)
		if path.IsAbs(target) {
			resolved = "/"
		}
	}
	return f.placeOf(resolved)
}

// isChangeable reports whether a module may create, remove or move what is at a place. A mount point and the folders
// above it are fixed, or the module could move a folder out from under what covers a part of it.
func (f *fileSystem) isChangeable(at place) bool {
	for point := range f.mounts {
		if strings.HasPrefix(point+"/", at.path+"/") {
			return false
		}
	}
	return at.writable
}
