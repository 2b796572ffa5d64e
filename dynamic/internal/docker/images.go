package docker

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"strings"

	images "github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/jsonmessage"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"vet.invalid/vet/dynamic/internal/archive"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

type loadedImage struct {
	id      string
	volumes []string
}

// load makes sure that the daemon has a job's image. It gets no name, so nothing can be put in its place.
func (e *Engine) load(ctx context.Context, spec sandbox.Spec) (loaded loadedImage, err error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	key := strings.Join(spec.Layers, "\n")
	if loaded = e.loaded[key]; loaded.id != "" && e.has(ctx, loaded.id) {
		return loaded, nil
	}
	image := spec.Image
	if image == nil {
		scratch, err := os.MkdirTemp(e.Work, "layers-")
		if err != nil {
			return loaded, err
		}
		defer os.RemoveAll(scratch) //nolint:errcheck // it goes with the working folder
		if image, err = imageOf(spec.Layers, scratch); err != nil {
			return loaded, err
		}
	}
	digest, err := image.ConfigName()
	if err != nil {
		return loaded, err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return loaded, err
	}
	loaded = loadedImage{id: digest.String()}
	for volume := range file.Config.Volumes {
		loaded.volumes = append(loaded.volumes, path.Join("/", volume))
	}
	if !e.has(ctx, loaded.id) {
		if loaded.id, err = e.send(ctx, image, digest); err != nil {
			return loaded, err
		}
	}
	e.loaded[key] = loaded
	return loaded, nil
}

func (e *Engine) has(ctx context.Context, id string) bool {
	_, err := e.client.ImageInspect(ctx, id)
	return err == nil
}

// send returns the daemon's digest of the image, which is the configuration's or the manifest's, depending on its store.
func (e *Engine) send(ctx context.Context, image v1.Image, digest v1.Hash) (string, error) {
	unnamed, err := name.NewDigest("sandbox@" + digest.String())
	if err != nil {
		return "", err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(tarball.Write(unnamed, image, writer)) }()
	response, err := e.client.ImageLoad(ctx, reader, client.ImageLoadWithQuiet(true))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var said strings.Builder
	if err := jsonmessage.DisplayJSONMessagesStream(response.Body, &said, 0, false, nil); err != nil {
		return "", err
	}
	_, id, found := strings.Cut(said.String(), "Loaded image ID: ")
	if !found {
		return "", fmt.Errorf("the daemon said %q", said.String())
	}
	return strings.TrimSpace(id), nil
}

// imageOf is for the jobs that come before there is a pinned image.
func imageOf(folders []string, scratch string) (image v1.Image, err error) {
	if image, err = mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}}); err != nil {
		return nil, err
	}
	if len(folders) == 0 {
		folders, err = []string{scratch + "/empty"}, box.MakeFolder(scratch+"/empty", "/")
	}
	if err != nil {
		return nil, err
	}
	for i, folder := range folders {
		file := fmt.Sprint(scratch, "/", i)
		layer, err := archive.Layer(folder, file)
		if err == nil {
			image, err = mutate.AppendLayers(image, layer)
		}
		if err != nil {
			return nil, err
		}
	}
	return image, nil
}

// Close implements box.Engine. The daemon keeps an image that another container is using.
func (e *Engine) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, loaded := range e.loaded {
		// One that has a name is the user's own.
		if found, err := e.client.ImageInspect(ctx, loaded.id); err == nil && !e.KeepImages && len(found.RepoTags)+len(found.RepoDigests) == 0 {
			_, _ = e.client.ImageRemove(ctx, loaded.id, images.RemoveOptions{PruneChildren: true})
		}
	}
	_ = e.client.Close()
}
