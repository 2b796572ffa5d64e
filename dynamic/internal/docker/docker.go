// Package docker makes each sandbox a container of a Docker daemon on this machine.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
)

const (
	// Label marks the containers that vet makes.
	Label    = "vet.sandbox"
	patience = time.Minute
)

// Config says how containers are made.
type Config struct {
	Runtime    string // the daemon's default if empty
	Work       string // a folder that the daemon can mount from
	KeepImages bool   // for a later start
}

// Engine implements box.Engine.
type Engine struct {
	Config
	client  *client.Client
	version string

	lock       sync.Mutex
	seenKernel string // by the last container

	loading sync.Mutex
	loaded  map[string]loadedImage // by the layers that they were made of
}

// Open finds the daemon as the docker command would, by DOCKER_HOST or at its usual socket.
func Open(ctx context.Context, config Config) (*Engine, error) {
	daemon, err := client.NewClientWithOpts(client.WithHostFromEnv(), client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(daemon.DaemonHost(), "unix://") {
		return nil, fmt.Errorf("the daemon at %s cannot mount this machine's folders\n  next: set DOCKER_HOST to a local socket", daemon.DaemonHost())
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	info, err := daemon.Info(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\n  next: install Docker (apt install docker.io), start it, and join the group docker", err)
	}
	if slices.ContainsFunc(info.SecurityOptions, func(option string) bool { return option == "name=rootless" || option == "name=userns" }) {
		return nil, errors.New("the daemon remaps users, so a build could not write its files\n  next: use a daemon that is not rootless and has no userns-remap")
	}
	if _, known := info.Runtimes[config.Runtime]; !known && config.Runtime != "" {
		return nil, fmt.Errorf("the daemon has no runtime %q\n  next: add it to daemon.json, or change sandbox.docker_runtime in the policy", config.Runtime)
	}
	config.Runtime = cmp.Or(config.Runtime, info.DefaultRuntime)
	e := &Engine{Config: config, client: daemon, version: info.ServerVersion, seenKernel: box.Kernel(), loaded: map[string]loadedImage{}}
	e.sweep(ctx)
	return e, nil
}

// sweep removes the containers of a vet that was killed between making and starting them. Any other removes itself.
func (e *Engine) sweep(ctx context.Context) {
	unstarted, _ := e.client.ContainerList(ctx, containers.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", Label), filters.Arg("status", "created"))})
	for _, c := range unstarted {
		if _, err := os.Stat(c.Labels[Label]); errors.Is(err, os.ErrNotExist) {
			_ = e.client.ContainerRemove(ctx, c.ID, containers.RemoveOptions{RemoveVolumes: true})
		}
	}
}

// Traits implements box.Engine. A runtime is taken to have a kernel of its own only once a container has seen one.
func (e *Engine) Traits() box.Traits {
	e.lock.Lock()
	defer e.lock.Unlock()
	traits := box.Traits{
		Detail: fmt.Sprintf("Docker %s with %s", e.version, e.Runtime), Slowness: 1,
		Blind: []string{"what a server holds back in a container, which it can tell that it is in", "system calls that Docker's own filter refuses first, such as mount and unshare"},
	}
	if traits.OwnKernel = e.seenKernel != box.Kernel() && e.Runtime != "runc"; traits.OwnKernel {
		traits.Slowness, traits.Blind = 5, traits.Blind[:1]
	}
	return traits
}

// Create implements box.Maker.
func (e *Engine) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	const tries = 3
	var b *agent.Box
	for try := 1; b == nil; try++ {
		image, err := e.load(ctx, spec)
		if err != nil {
			err = fmt.Errorf("load the image into Docker: %w", err)
		} else {
			b, err = agent.Connect(ctx, spec, mode, journal, func() (agent.Machine, error) { return e.start(ctx, spec, image) })
		}
		// Another vet that is done with the same image may have removed it in between.
		if err != nil && (try == tries || e.has(ctx, image.id)) {
			return nil, err
		}
	}
	e.lock.Lock()
	defer e.lock.Unlock()
	e.seenKernel = b.Kernel
	return b, nil
}

func (e *Engine) start(ctx context.Context, spec sandbox.Spec, image loadedImage) (machine agent.Machine, err error) {
	user, group := container.HostUser(spec)
	plan, err := container.Prepare(spec, e.Work, user, group)
	if err != nil {
		return machine, err
	}
	var id string
	var log box.Tail
	remove := func() {
		e.remove(context.WithoutCancel(ctx), id)
		plan.Remove()
	}
	defer func() {
		if err != nil {
			remove()
			err = agent.WithLog(err, log.String())
		}
	}()
	if err := box.MakeFolder(plan.Dir+"/control", "/"); err != nil {
		return machine, err
	}
	listener, err := workdir.ListenIn(plan.Dir+"/control", "socket", "unix")
	if err != nil {
		return machine, err
	}
	defer listener.Close() // after the first connection, which is the agent's, since the command has not started
	volumes, err := coverVolumes(plan, spec, image.volumes)
	if err != nil {
		return machine, err
	}
	config, hostConfig := e.describe(plan, image.id, volumes)
	// Not ctx, or a container could be made whose id is never heard.
	created, err := e.client.ContainerCreate(context.WithoutCancel(ctx), config, hostConfig, nil, nil, "")
	if err != nil {
		return machine, err
	}
	id = created.ID
	output, err := e.client.ContainerAttach(ctx, id, containers.AttachOptions{Stream: true, Stdout: true, Stderr: true})
	if err != nil {
		return machine, err
	}
	go func() {
		defer output.Close()
		_, _ = stdcopy.StdCopy(&log, &log, output.Reader)
		_ = listener.Close()
	}()
	if err := e.client.ContainerStart(ctx, id, containers.StartOptions{}); err != nil {
		return machine, err
	}
	defer time.AfterFunc(patience, func() { _ = listener.Close() }).Stop()
	machine = plan.Machine()
	if machine.Conn, err = listener.Accept(); err != nil {
		return machine, errors.New("vet-init did not connect; a runtime must let it open a host socket, as runsc does with --host-uds=open")
	}
	machine.Patience, machine.Log, machine.Remove = patience, log.String, remove
	return machine, nil
}

func (e *Engine) remove(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	removed, alreadyGone := e.client.ContainerWait(ctx, id, containers.WaitConditionRemoved)
	_ = e.client.ContainerRemove(ctx, id, containers.RemoveOptions{Force: true, RemoveVolumes: true}) // it may be removing itself
	select {
	case <-removed:
	case <-alreadyGone: //nolint:errcheck // or the daemon is, which takes it along
	}
}
