package docker

import (
	"context"
	"errors"
	"net"
	"time"

	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
)

// instance is one container.
type instance struct {
	engine *Engine
	plan   *container.Plan
	id     string   // empty until the daemon has made it
	log    box.Tail // of what it has printed
}

// start runs a container for a job, and returns once its agent has connected.
func (e *Engine) start(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, image loadedImage,
) (agent.Machine, error) {
	user, group := container.HostUser(spec)
	plan, err := container.Prepare(spec, e.Work, user, group)
	if err != nil {
		return agent.Machine{}, err
	}
	plan.ResolvesNames = mode.Notifies()
	c := &instance{engine: e, plan: plan}
	remove := func() {
		c.remove(context.WithoutCancel(ctx))
		plan.Remove()
	}
	conn, err := c.run(ctx, spec, image)
	if err != nil {
		remove()
		return agent.Machine{}, agent.WithLog(err, c.log.String())
	}
	machine := plan.Machine()
	machine.ID = c.id
	machine.Conn = conn
	machine.Patience = timeout
	machine.Log = c.log.String
	machine.Remove = remove
	return machine, nil
}

// run creates and starts the container, and returns the connection that its agent makes.
func (c *instance) run(ctx context.Context, spec sandbox.Spec, image loadedImage) (net.Conn, error) {
	if err := box.MakeFolder(controlFolder(c.plan), "/"); err != nil {
		return nil, err
	}
	listener, err := workdir.ListenIn(controlFolder(c.plan), controlSocket, "unix")
	if err != nil {
		return nil, err
	}
	// Only the first connection is taken. That is the agent's, since the command has not started.
	defer listener.Close()
	stopListening := func() { _ = listener.Close() }
	if err := c.create(ctx, spec, image); err != nil {
		return nil, err
	}
	if err := c.collectLog(ctx, stopListening); err != nil {
		return nil, err
	}
	if err := c.engine.client.ContainerStart(ctx, c.id, containers.StartOptions{}); err != nil {
		return nil, err
	}
	timer := time.AfterFunc(timeout, stopListening)
	defer timer.Stop()
	conn, err := listener.Accept()
	if err != nil {
		return nil, errors.New("vet-init did not connect; " +
			"a runtime must let it open a host socket, as runsc does with --host-uds=open")
	}
	return conn, nil
}

func (c *instance) create(ctx context.Context, spec sandbox.Spec, image loadedImage) error {
	covers, err := coverVolumes(c.plan, spec, image.volumes)
	if err != nil {
		return err
	}
	config := containerConfig(c.plan, image.id)
	host := hostConfig(c.plan, c.engine.Runtime, covers)
	// This is never cancelled, or a container could be made whose id is never heard.
	created, err := c.engine.client.ContainerCreate(context.WithoutCancel(ctx), config, host, nil, nil, "")
	if err != nil {
		return err
	}
	c.id = created.ID
	return nil
}

// collectLog copies the container's output to its log in the background, and calls ended when there is no more.
func (c *instance) collectLog(ctx context.Context, ended func()) error {
	options := containers.AttachOptions{Stream: true, Stdout: true, Stderr: true}
	output, err := c.engine.client.ContainerAttach(ctx, c.id, options)
	if err != nil {
		return err
	}
	go func() {
		defer output.Close()
		_, _ = stdcopy.StdCopy(&c.log, &c.log, output.Reader)
		ended()
	}()
	return nil
}

// remove kills the container, and waits until the daemon has removed it.
func (c *instance) remove(ctx context.Context) {
	if c.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	daemon := c.engine.client
	removed, waitFailed := daemon.ContainerWait(ctx, c.id, containers.WaitConditionRemoved)
	// This fails if the container is removing itself already.
	_ = daemon.ContainerRemove(ctx, c.id, containers.RemoveOptions{Force: true, RemoveVolumes: true})
	select {
	case <-removed:
	case <-waitFailed: //nolint:errcheck // the container is gone already, or the daemon is, which takes it along
	}
}
