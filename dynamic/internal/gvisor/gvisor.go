// Package gvisor runs each sandbox on gVisor's application kernel, with runsc.
package gvisor

import (
	"context"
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

// Open finds runsc.
func Open(ctx context.Context, work string) (*Engine, error) {
	runsc, err := findRunsc()
	if err != nil {
		return nil, err
	}
	version, err := versionOf(ctx, runsc)
	if err != nil {
		return nil, err
	}
	return &Engine{runsc: runsc, version: version, work: work}, nil
}

// Traits implements box.Engine.
func (e *Engine) Traits() box.Traits {
	return box.Traits{
		Detail:    "runsc " + e.version,
		Outdated:  whyOutdated(e.version, time.Now()),
		OwnKernel: true,
		Slowness:  5,
		BlindSpots: []string{
			"what a server holds back under gVisor, which it can tell that it is under",
			"reads, other than of decoys, by way of a name in the image that is not UTF-8, " +
				"for which gVisor sends no event",
		},
	}
}

// Close implements box.Engine.
func (*Engine) Close() {}

// Create implements box.Maker.
func (e *Engine) Create(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal,
) (box.Box, error) {
	// Where files are recorded, the reads come from gVisor's trace points and not from the agent.
	mode.WithoutReads = mode.Record
	var points *sink
	if mode.Record {
		points = &sink{}
	}
	start := func() (agent.Machine, error) { return e.start(spec, mode, points) }
	b, err := agent.Connect(ctx, spec, mode, journal, start)
	if err != nil {
		return nil, err
	}
	if points == nil {
		return b, nil
	}
	return &readRecorder{Box: b, points: points}, nil
}

// jobUser returns who a job runs as inside. When vet is not root, runsc shows all of the host's files as root's, so a
// job that writes there, or reads what a user has granted, must be root.
func jobUser(spec sandbox.Spec, vetIsRoot bool) (user, group int) {
	needsOwner := func(m sandbox.Mount) bool { return m.Access != sandbox.ReadOnly || m.Granted }
	switch {
	case vetIsRoot:
		return container.HostUser(spec)
	case slices.ContainsFunc(spec.Mounts, needsOwner):
		return 0, 0
	}
	return sandbox.UserID, sandbox.UserID
}

// start runs runsc for a job. points is nil if no trace points are wanted.
func (e *Engine) start(spec sandbox.Spec, mode box.Mode, points *sink) (agent.Machine, error) {
	user, group := jobUser(spec, os.Geteuid() == 0)
	plan, err := container.Prepare(spec, e.work, user, group)
	if err != nil {
		return agent.Machine{}, err
	}
	plan.ResolvesNames = mode.Notifies()
	cleanUp := func() {
		points.close()
		plan.Remove()
	}
	cmd, err := e.prepareCommand(plan, spec.Layers, points)
	if err != nil {
		cleanUp()
		return agent.Machine{}, err
	}
	machine := plan.Machine()
	machine.Patience = time.Minute
	if err := machine.Spawn(cmd, cleanUp); err != nil {
		return agent.Machine{}, err
	}
	backstop, _ := plan.Backstops()
	machine.OverMemory = func() bool { return memoryOf(cmd.Process.Pid) > backstop }
	return machine, nil
}

// prepareCommand writes all that runsc will read, and returns the command that starts it.
func (e *Engine) prepareCommand(plan *container.Plan, layers []string, points *sink) (*exec.Cmd, error) {
	program, err := box.InitProgram()
	if err != nil {
		return nil, err
	}
	rootless := os.Geteuid() != 0
	var flags []string
	if rootless {
		flags = append(flags, "--rootless")
	}
	if points != nil {
		flags = append(flags, "--pod-init-config="+sessionFile)
		if err := points.listen(plan.Dir); err != nil {
			return nil, err
		}
	}
	if err := writeBundle(plan); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, e.arguments(plan, layers, flags)...) //nolint:noctx // it has a life of its own
	cmd.Dir = plan.Dir
	cmd.SysProcAttr = namespaces(rootless)
	return cmd, nil
}

// arguments have vet-init mount the layers, topmost first, and then become runsc with some more flags.
func (e *Engine) arguments(plan *container.Plan, layers, flags []string) []string {
	args := []string{"stage", plan.Files()}
	for _, layer := range slices.Backward(layers) {
		args = append(args, layer)
	}
	args = append(args, "--", e.runsc, "--root=state", "--network=none", "--ignore-cgroups")
	args = append(args, flags...)
	return append(args, "run", "--bundle=.", filepath.Base(plan.Dir))
}

// namespaces make runsc the first process of new ones, so that all of it ends together and none of it has a route.
func namespaces(rootless bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET}
	if rootless {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attributes
}

// memoryOf adds up the proportional set sizes in a namespace, whose first process has mounted its own /proc.
func memoryOf(firstPID int) int64 {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/root/proc/[0-9]*/smaps_rollup", firstPID))
	var total int64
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
