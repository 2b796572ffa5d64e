// Package container prepares what Docker and gVisor both need on the host: a user, and a flat list of mounts.
package container

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// InitPath is where vet-init is mounted.
const InitPath = "/.init"

// Room for vet-init and for a runtime such as gVisor, which has several threads for each of the job's,
// in the limits that the kernel holds the whole container to.
const (
	agentMemory  = 256 << 20
	agentThreads = 1024
)

// Plan is one container.
type Plan struct {
	Dir         string // a host folder of its own
	User, Group int
	Binds       []sandbox.Mount // each ReadOnly or Writable, outermost first
	Scratch     []string

	spec      sandbox.Spec
	prefilled int64
}

// HostUser returns who a job runs as, so that it has the same rights to the host's files as in the native sandbox.
func HostUser(spec sandbox.Spec) (user, group int) {
	if box.HasOwnUser(spec) {
		return box.SpareID, box.SpareID
	}
	return os.Geteuid(), os.Getegid()
}

// Prepare makes a folder under work, which Remove takes away.
func Prepare(spec sandbox.Spec, work string, user, group int) (p *Plan, err error) {
	program, err := box.InitProgram()
	if err != nil {
		return nil, err
	}
	p = &Plan{spec: spec, User: user, Group: group, Binds: []sandbox.Mount{{Host: program, Path: InitPath}}}
	if p.Dir, err = os.MkdirTemp(work, "box-"); err != nil {
		return nil, err
	}
	if err = errors.Join(p.addMounts(), p.addFiles()); err != nil {
		p.Remove()
		return nil, err
	}
	slices.SortStableFunc(p.Binds, func(a, b sandbox.Mount) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	p.Scratch = slices.DeleteFunc(box.ScratchFolders(spec), p.IsBound)
	return p, nil
}

// IsBound reports whether a host file or folder is mounted at a path.
func (p *Plan) IsBound(path string) bool {
	return slices.ContainsFunc(p.Binds, func(m sandbox.Mount) bool { return m.Path == path })
}

// addMounts gives the job a copy of each Throwaway folder, since only a privileged process could lay an overlay on it.
func (p *Plan) addMounts() error {
	mounts := slices.Clone(p.spec.Mounts)
	for i, m := range mounts {
		if err := refuseLinks(m, mounts[:i]); err != nil {
			return err
		}
		if m.Access == sandbox.Throwaway {
			mounts[i].Host, mounts[i].Access = filepath.Join(p.Dir, fmt.Sprint("copy", i)), sandbox.Writable
			if err := os.CopyFS(mounts[i].Host, os.DirFS(m.Host)); err != nil {
				return fmt.Errorf("copy %s for the sandbox: %w", m.Path, err)
			}
			p.prefilled += box.DiskBytes(mounts[i : i+1])
		}
	}
	p.Binds = append(p.Binds, mounts...)
	return box.HandOver(sandbox.Spec{Mounts: mounts})
}

// refuseLinks keeps a link that an earlier run left in a mounted folder from moving a mount inside it.
func refuseLinks(m sandbox.Mount, earlier []sandbox.Mount) error {
	for _, outer := range earlier {
		for path := m.Path; strings.HasPrefix(path, outer.Path+"/"); path = filepath.Dir(path) {
			if _, err := os.Readlink(outer.Host + strings.TrimPrefix(path, outer.Path)); err == nil {
				return fmt.Errorf("%s is a link, so nothing can be mounted there", path)
			}
		}
	}
	return nil
}

func (p *Plan) addFiles() error {
	files := box.OverlaidFiles(p.spec, p.User, p.Group)
	if _, given := files["/etc/resolv.conf"]; !given {
		files["/etc/resolv.conf"] = "" // or Docker would show it the host's
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if !p.IsBound(path) {
			p.Binds = append(p.Binds, sandbox.Mount{Host: p.Files() + path, Path: path})
		}
	}
	return box.WriteFiles(p.Files(), files)
}

// Files is the host folder that holds what is laid over the image.
func (p *Plan) Files() string { return p.Dir + "/files" }

// MakeMountPoints adds to Files a place for each mount, and some more folders.
func (p *Plan) MakeMountPoints(folders ...string) error {
	var errs []error
	for _, m := range p.Binds {
		if info, err := os.Stat(m.Host); err == nil && info.IsDir() {
			folders = append(folders, m.Path)
		} else if _, err := os.Stat(p.Files() + m.Path); err != nil {
			errs = append(errs, box.WriteFiles(p.Files(), map[string]string{m.Path: ""}))
		}
	}
	for _, folder := range slices.Concat(folders, p.Scratch) {
		errs = append(errs, box.MakeFolder(p.Files(), folder))
	}
	return errors.Join(errs...)
}

// ScratchOptions are those of each scratch folder's tmpfs.
func (p *Plan) ScratchOptions() []string {
	return []string{"rw", "exec", "nosuid", "nodev", "mode=755", fmt.Sprint("uid=", p.User), fmt.Sprint("gid=", p.Group), fmt.Sprint("size=", p.spec.Limits.ScratchBytes)}
}

// Backstops are above the limits, which the agent enforces and names.
func (p *Plan) Backstops() (memoryBytes, processes int64) {
	limits := p.spec.Limits
	return 2*limits.MemoryBytes + limits.ScratchBytes + agentMemory, int64(4*limits.Processes + agentThreads)
}

// Machine has all but the connection, the log and the removal filled in.
func (p *Plan) Machine() agent.Machine {
	inside := p.spec
	inside.Layers, inside.Mounts, inside.Files, inside.Scratch = nil, nil, nil, p.Scratch
	return agent.Machine{Spec: inside, Disk: p.Binds, Prefilled: p.prefilled}
}

// Remove takes away the folder. What resists goes with the working folder.
func (p *Plan) Remove() { _ = os.RemoveAll(p.Dir) }
