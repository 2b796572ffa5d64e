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
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

const (
	// Label marks the containers that vet makes. Its value is the container's own host folder.
	Label = "vet.sandbox"
	// timeout bounds the wait for a container's agent, and the removal of a container or of images.
	timeout = time.Minute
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
	seenKernel string // the release that the last container saw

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
		return nil, fmt.Errorf("the daemon at %s cannot mount this machine's folders\n"+
			"  next: set DOCKER_HOST to a local socket", daemon.DaemonHost())
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	info, err := daemon.Info(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\n"+
			"  next: install Docker (apt install docker.io), start it, and join the group docker", err)
	}
	if err := checkDaemon(info, config.Runtime); err != nil {
		return nil, err
	}
	config.Runtime = cmp.Or(config.Runtime, info.DefaultRuntime)
	e := &Engine{
		Config:     config,
		client:     daemon,
		version:    info.ServerVersion,
		seenKernel: box.Kernel(),
		loaded:     map[string]loadedImage{},
	}
	e.removeAbandoned(ctx)
	return e, nil
}

// checkDaemon refuses a daemon that vet cannot work with, or that lacks a runtime which the policy names.
func checkDaemon(info system.Info, runtime string) error {
	if slices.Contains(info.SecurityOptions, "name=rootless") || slices.Contains(info.SecurityOptions, "name=userns") {
		return errors.New("the daemon remaps users, so a build could not write its files\n" +
			"  next: use a daemon that is not rootless and has no userns-remap")
	}
	if _, known := info.Runtimes[runtime]; !known && runtime != "" {
		return fmt.Errorf("the daemon has no runtime %q\n"+
			"  next: add it to daemon.json, or change sandbox.docker_runtime in the policy", runtime)
	}
	return nil
}

// removeAbandoned removes the containers of a vet that was killed between making and starting them, which it knows
// by their folder being gone. Any other container removes itself.
func (e *Engine) removeAbandoned(ctx context.Context) {
	neverStarted := filters.NewArgs(filters.Arg("label", Label), filters.Arg("status", "created"))
	found, _ := e.client.ContainerList(ctx, containers.ListOptions{All: true, Filters: neverStarted})
	for _, c := range found {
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
		Detail:     fmt.Sprintf("Docker %s with %s", e.version, e.Runtime),
		OwnKernel:  e.seenKernel != box.Kernel() && e.Runtime != "runc",
		Slowness:   1,
		BlindSpots: []string{"what a server holds back in a container, which it can tell that it is in"},
	}
	if traits.OwnKernel {
		traits.Slowness = 5
		return traits
	}
	traits.BlindSpots = append(traits.BlindSpots,
		"system calls that Docker's own filter refuses first, such as mount and unshare")
	return traits
}

// Create implements box.Maker.
func (e *Engine) Create(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal,
) (box.Box, error) {
	const maxTries = 3
	for try := 1; ; try++ {
		b, imageID, err := e.tryCreate(ctx, spec, mode, journal)
		if err == nil {
			e.noteKernel(b.Kernel)
			return b, nil
		}
		if strings.Contains(err.Error(), `unknown mount option "uid=`) {
			return nil, errors.New("the daemon cannot give scratch space to the server's user, as Podman 4 cannot\n" +
				"  next: use --sandbox native or gvisor, which need no daemon")
		}
		// Another vet that is done with the same image may have removed it in between, so it is loaded again.
		if try == maxTries || e.hasImage(ctx, imageID) {
			return nil, err
		}
	}
}

// tryCreate loads a job's image and starts a container of it. It returns the image's id even if the start fails.
func (e *Engine) tryCreate(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal,
) (b *agent.Box, imageID string, err error) {
	image, err := e.load(ctx, spec)
	if err != nil {
		return nil, "", fmt.Errorf("load the image into Docker: %w", err)
	}
	start := func() (agent.Machine, error) { return e.start(ctx, spec, mode, image) }
	b, err = agent.Connect(ctx, spec, mode, journal, start)
	return b, image.id, err
}

func (e *Engine) noteKernel(release string) {
	e.lock.Lock()
	defer e.lock.Unlock()
	e.seenKernel = release
}

// Close implements box.Engine.
func (e *Engine) Close() {
	if !e.KeepImages {
		e.removeImages()
	}
	_ = e.client.Close()
}
