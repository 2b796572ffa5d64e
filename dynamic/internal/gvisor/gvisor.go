// Package gvisor runs each sandbox on gVisor's application kernel, with runsc.
package gvisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/sandbox"
)

// Engine implements box.Engine.
type Engine struct{ runsc, version, work string }

// Open finds runsc on the PATH.
func Open(ctx context.Context, work string) (*Engine, error) {
	runsc, err := exec.LookPath("runsc")
	if err != nil {
		return nil, errors.New("runsc is not installed\n  next: apt install runsc")
	}
	said, err := exec.CommandContext(ctx, runsc, "--version").Output()
	version, _, _ := strings.Cut(string(said), "\n")
	return &Engine{runsc, strings.Replace(version, " version", "", 1), work}, err
}

// Traits implements box.Engine.
func (e *Engine) Traits() box.Traits {
	return box.Traits{Detail: e.version, OwnKernel: true, Slowness: 5, Blind: []string{
		"what a server holds back under gVisor, which it can tell that it is under", "reads, other than of decoys, by way of a name in the image that is not UTF-8, for which gVisor sends no event",
	}}
}

// Close implements box.Engine.
func (*Engine) Close() {}

// Create implements box.Maker.
func (e *Engine) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	var points *sink
	if mode.WithoutReads = mode.Record; mode.Record {
		points = &sink{}
	}
	b, err := agent.Connect(ctx, spec, mode, journal, func() (agent.Machine, error) { return e.start(spec, points) })
	if err != nil {
		return nil, err
	}
	if points == nil {
		return b, nil
	}
	return &watched{Box: b, points: points}, nil
}

// user is the job's inside. Without root, runsc shows all of the host's files as root's, so a job that writes there must be that.
func user(spec sandbox.Spec) (user, group int) {
	switch {
	case os.Geteuid() == 0:
		return container.HostUser(spec)
	case slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Access != sandbox.ReadOnly || m.Granted }):
		return 0, 0
	}
	return sandbox.UserID, sandbox.UserID
}

func (e *Engine) start(spec sandbox.Spec, points *sink) (machine agent.Machine, err error) {
	uid, gid := user(spec)
	plan, err := container.Prepare(spec, e.work, uid, gid)
	if err != nil {
		return machine, err
	}
	cleanUp := func() {
		points.close()
		plan.Remove()
	}
	cmd, err := e.command(plan, spec.Layers, points)
	if err != nil {
		cleanUp()
		return machine, err
	}
	machine = plan.Machine()
	machine.Patience = time.Minute
	if err := machine.Spawn(cmd, cleanUp); err != nil {
		return machine, err
	}
	backstop, _ := plan.Backstops()
	machine.OverMemory = func() bool { return memoryOf(cmd.Process.Pid) > backstop }
	return machine, nil
}

// command runs runsc as the first process of new namespaces, so that all of it ends together and none of it has a route.
func (e *Engine) command(plan *container.Plan, layers []string, points *sink) (*exec.Cmd, error) {
	program, err := box.InitProgram()
	if err != nil {
		return nil, err
	}
	args := append(slices.Clone(layers), plan.Files())
	slices.Reverse(args)
	args = slices.Concat([]string{"stage"}, args, []string{"--", e.runsc, "--root=state", "--network=none", "--ignore-cgroups"})
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		args, attributes.Cloneflags = append(args, "--rootless"), attributes.Cloneflags|unix.CLONE_NEWUSER
		attributes.UidMappings, attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if points != nil {
		args, err = append(args, "--pod-init-config="+sessionFile), points.listen(plan.Dir)
	}
	cmd := exec.Command(program, append(args, "run", "--bundle=.", filepath.Base(plan.Dir))...) //nolint:noctx // the sandbox has a life of its own
	cmd.Dir, cmd.SysProcAttr = plan.Dir, attributes
	return cmd, errors.Join(err, writeBundle(plan))
}

// memoryOf adds up the processes of a namespace, whose first has mounted its own /proc.
func memoryOf(first int) (total int64) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/root/proc/[0-9]*/smaps_rollup", first))
	for _, file := range files {
		usage, _ := os.ReadFile(file)
		if _, rest, found := strings.Cut(string(usage), "\nPss:"); found {
			var kilobytes int64
			_, _ = fmt.Sscan(rest, &kilobytes)
			total += kilobytes << 10
		}
	}
	return total
}
