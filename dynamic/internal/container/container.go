// Package container prepares what Docker and gVisor both need on the host: a user, and a flat list of mounts.
package container

import (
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

// The kernel holds the whole container to one set of limits. These leave room in them for vet-init, and for a
// runtime such as gVisor, which has several threads for each of the job's.
const (
	agentMemory  = 256 << 20
	agentThreads = 1024
)

// Plan is the user and the mounts of one container.
type Plan struct {
	Dir         string // a host folder of its own
	User, Group int
	Binds       []sandbox.Mount // each ReadOnly or Writable, outermost first
	Scratch     []string        // the folders that each get a tmpfs
	// ResolvesNames is set for a server, whose network is played by the harness or the gateway.
	ResolvesNames bool

	spec      sandbox.Spec
	prefilled int64 // the bytes in the copies of Throwaway folders, before the job has written any
}

// HostUser returns who a job runs as, so that it has the same rights to the host's files as in the native sandbox.
func HostUser(spec sandbox.Spec) (user, group int) {
	if box.HasOwnUser(spec) {
		return box.SpareID, box.SpareID
	}
	return os.Geteuid(), os.Getegid()
}

// Prepare plans a job's container. It makes a folder under work, which Remove takes away.
func Prepare(spec sandbox.Spec, work string, user, group int) (*Plan, error) {
	program, err := box.InitProgram()
	if err != nil {
		return nil, err
	}
	if err := checkInitPath(spec.Layers); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(work, "box-")
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Dir:   dir,
		User:  user,
		Group: group,
		Binds: []sandbox.Mount{{Host: program, Path: InitPath}},
		spec:  spec,
	}
	if err := p.layOut(); err != nil {
		p.Remove()
		return nil, err
	}
	return p, nil
}

// layOut fills in Binds and Scratch, and writes the host files that they need.
func (p *Plan) layOut() error {
	if err := p.addMounts(); err != nil {
		return err
	}
	if err := p.addFiles(); err != nil {
		return err
	}
	depth := func(m sandbox.Mount) int { return strings.Count(m.Path, "/") }
	slices.SortStableFunc(p.Binds, func(a, b sandbox.Mount) int { return depth(a) - depth(b) })
	p.Scratch = slices.DeleteFunc(box.ScratchFolders(p.spec), p.IsBound)
	return nil
}

// IsBound reports whether a host file or folder is mounted at a path.
func (p *Plan) IsBound(path string) bool {
	return slices.ContainsFunc(p.Binds, func(m sandbox.Mount) bool { return m.Path == path })
}

// addMounts binds the job's folders. A Throwaway one is copied, since only a privileged process could lay an
// overlay on it.
func (p *Plan) addMounts() error {
	var mounts []sandbox.Mount
	for i, m := range p.spec.Mounts {
		if err := refuseLinks(m, mounts); err != nil {
			return err
		}
		if m.Access == sandbox.Throwaway {
			duplicate := filepath.Join(p.Dir, fmt.Sprint("copy", i))
			if err := os.CopyFS(duplicate, os.DirFS(m.Host)); err != nil {
				return fmt.Errorf("copy %s for the sandbox: %w", m.Path, err)
			}
			m.Host = duplicate
			m.Access = sandbox.Writable
			p.prefilled += box.DiskBytes([]sandbox.Mount{m})
		}
		mounts = append(mounts, m)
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

// addFiles writes the overlaid files under Files, and binds each whose path no mount has taken.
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

// Files returns the host folder that holds what is laid over the image.
func (p *Plan) Files() string { return p.Dir + "/files" }

// IsOverlaid reports whether a bind is of a file under Files. A sandbox that has Files as a layer can skip those.
func (p *Plan) IsOverlaid(m sandbox.Mount) bool { return strings.HasPrefix(m.Host, p.Files()+"/") }

// MakeMountPoints adds to Files a mount point for each bind and scratch folder, and the folders that it is given.
func (p *Plan) MakeMountPoints(folders ...string) error {
	for _, m := range p.Binds {
		if info, err := os.Stat(m.Host); err == nil && info.IsDir() {
			folders = append(folders, m.Path)
			continue
		}
		if _, err := os.Stat(p.Files() + m.Path); err == nil {
			continue
		}
		if err := box.WriteFiles(p.Files(), map[string]string{m.Path: ""}); err != nil {
			return err
		}
	}
	for _, folder := range slices.Concat(folders, p.Scratch) {
		if err := box.MakeFolder(p.Files(), folder); err != nil {
			return err
		}
	}
	return nil
}

// ScratchOptions returns the mount options of each scratch folder's tmpfs.
func (p *Plan) ScratchOptions() []string {
	return []string{
		"rw", "exec", "nosuid", "nodev", "mode=755",
		fmt.Sprint("uid=", p.User),
		fmt.Sprint("gid=", p.Group),
		fmt.Sprint("size=", p.spec.Limits.ScratchBytes),
	}
}

// Backstops returns the limits for the whole container. They are above the job's, so that the agent gets to
// enforce those first, and can say which one was hit.
func (p *Plan) Backstops() (memoryBytes, processes int64) {
	limits := p.spec.Limits
	return 2*limits.MemoryBytes + limits.ScratchBytes + agentMemory, int64(4*limits.Processes + agentThreads)
}

// Machine describes the container to agent.Connect. The caller fills in Conn, Patience, Log and Remove.
func (p *Plan) Machine() agent.Machine {
	// The container has the layers, mounts and files in place already.
	inside := p.spec
	inside.Layers = nil
	inside.Mounts = nil
	inside.Files = nil
	inside.Scratch = p.Scratch
	return agent.Machine{Spec: inside, Disk: p.Binds, Prefilled: p.prefilled}
}

// Remove deletes Dir. What cannot be deleted now goes later, with the working folder.
func (p *Plan) Remove() { _ = os.RemoveAll(p.Dir) }
