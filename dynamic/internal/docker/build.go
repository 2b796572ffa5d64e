package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/filters"
	images "github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/jsonmessage"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// Builder implements sandbox.ImageBuilder with the daemon's classic builder.
// Unlike BuildKit, that can put a build's commands in the network of another container.
type Builder struct {
	*Engine
	Journal sandbox.Journal
}

// BaseImage implements sandbox.ImageBuilder.
func (b Builder) BaseImage(ctx context.Context, reference string, fetch func() (v1.Image, error)) (string, error) {
	found, err := b.client.ImageInspect(ctx, reference)
	if err != nil {
		if found, err = b.fetchAndLoad(ctx, reference, fetch); err != nil {
			return "", err
		}
	}
	// The daemon would obey them unchecked, and it fetches the URL of an ADD from the host's own network.
	if found.Config != nil && len(found.Config.OnBuild) > 0 {
		return "", errors.New("it has ONBUILD instructions")
	}
	return found.ID, nil
}

func (b Builder) fetchAndLoad(
	ctx context.Context, reference string, fetch func() (v1.Image, error),
) (images.InspectResponse, error) {
	image, err := fetch()
	if err != nil {
		return images.InspectResponse{}, err
	}
	loaded, err := b.sendIfMissing(ctx, image)
	if err != nil {
		return images.InspectResponse{}, err
	}
	b.loading.Lock()
	b.loaded[reference] = loaded // so that it goes when the engine is closed
	b.loading.Unlock()
	return b.client.ImageInspect(ctx, loaded.id)
}

// BuildImage implements sandbox.ImageBuilder.
func (b Builder) BuildImage(ctx context.Context, job sandbox.ImageBuild) (sandbox.Result, error) {
	network, containerID, err := b.openNetwork(ctx, job)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer network.Close()
	defer b.removeLabelled(context.WithoutCancel(ctx), job.Label)

	limited, cancel := context.WithTimeout(ctx, job.Limits.Time)
	defer cancel()
	var output box.Tail
	imageID, err := b.runBuild(limited, job, containerID, &output)
	var failure *jsonmessage.JSONError
	switch {
	case ctx.Err() != nil:
		return sandbox.Result{}, ctx.Err()
	case limited.Err() != nil:
		return sandbox.Result{Ending: sandbox.Ending{Reason: sandbox.TimeLimit}, Stderr: output.String()}, nil
	case errors.As(err, &failure):
		ending := sandbox.Ending{Reason: sandbox.Exited, Status: max(failure.Code, 1)}
		return sandbox.Result{Ending: ending, Stderr: output.String() + "\n" + failure.Message}, nil
	case err != nil:
		return sandbox.Result{}, err
	}
	return sandbox.Result{Ending: sandbox.Ending{Reason: sandbox.Exited}}, b.save(ctx, imageID, job.Archive)
}

// openNetwork starts a sandbox in which nothing runs. Its network has no way out but the job's relay.
func (b Builder) openNetwork(ctx context.Context, job sandbox.ImageBuild) (network box.Box, id string, err error) {
	spec := sandbox.Spec{
		Task:    "build the Dockerfile",
		Command: []string{"/none"},
		Dir:     "/",
		Relay:   job.Relay,
		Limits:  job.Limits,
	}
	image, err := b.load(ctx, spec)
	if err != nil {
		return nil, "", err
	}
	start := func() (agent.Machine, error) {
		machine, err := b.start(ctx, spec, box.Mode{}, image)
		id = machine.ID
		return machine, err
	}
	network, err = agent.Connect(ctx, spec, box.Mode{}, b.Journal, start)
	return network, id, err
}

// runBuild has the daemon build, in the network of a container, and returns the image's id.
func (b Builder) runBuild(
	ctx context.Context, job sandbox.ImageBuild, containerID string, output io.Writer,
) (imageID string, err error) {
	files, err := os.Open(job.Context)
	if err != nil {
		return "", err
	}
	defer files.Close()
	response, err := b.client.ImageBuild(ctx, files, build.ImageBuildOptions{
		Version:     build.BuilderV1,
		Dockerfile:  job.Dockerfile,
		NetworkMode: "container:" + containerID,
		Memory:      job.Limits.MemoryBytes,
		MemorySwap:  job.Limits.MemoryBytes,
		NoCache:     true, // what another submission built is not to be trusted
		Remove:      true,
		ForceRemove: true,
	})
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	// The daemon gives each stage's id apart from the output, which the build could forge.
	noteStage := func(message jsonmessage.JSONMessage) {
		var stage build.Result
		if json.Unmarshal(*message.Aux, &stage) == nil {
			imageID = stage.ID
		}
	}
	err = jsonmessage.DisplayJSONMessagesStream(response.Body, output, 0, false, noteStage)
	return imageID, err
}

func (b Builder) save(ctx context.Context, imageID, file string) error {
	archive, err := b.client.ImageSave(ctx, []string{imageID})
	if err != nil {
		return fmt.Errorf("save the image: %w", err)
	}
	defer archive.Close()
	saved, err := os.Create(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(saved, archive)
	return errors.Join(err, saved.Close())
}

// removeLabelled removes the images that have a label, with the steps that led to them.
func (b Builder) removeLabelled(ctx context.Context, label string) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, _ := b.client.ImageList(ctx, images.ListOptions{Filters: filters.NewArgs(filters.Arg("label", label))})
	for _, image := range found {
		_, _ = b.client.ImageRemove(ctx, image.ID, images.RemoveOptions{PruneChildren: true})
	}
}
