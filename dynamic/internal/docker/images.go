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

// loadedImage is an image that the daemon has.
type loadedImage struct {
	id      string
	volumes []string // as clean, absolute paths
}

// load makes sure that the daemon has a job's image. It gets no name, so nothing can be put in its place.
func (e *Engine) load(ctx context.Context, spec sandbox.Spec) (loadedImage, error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	key := strings.Join(spec.Layers, "\n")
	if known := e.loaded[key]; known.id != "" && e.hasImage(ctx, known.id) {
		return known, nil
	}
	image := spec.Image
	if image == nil {
		scratch, err := os.MkdirTemp(e.Work, "layers-")
		if err != nil {
			return loadedImage{}, err
		}
		defer os.RemoveAll(scratch) //nolint:errcheck // it goes with the working folder
		if image, err = imageOf(spec.Layers, scratch); err != nil {
			return loadedImage{}, err
		}
	}
	loaded, err := e.sendIfMissing(ctx, image)
	if err != nil {
		return loadedImage{}, err
	}
	e.loaded[key] = loaded
	return loaded, nil
}

func (e *Engine) sendIfMissing(ctx context.Context, image v1.Image) (loadedImage, error) {
	digest, err := image.ConfigName()
	if err != nil {
		return loadedImage{}, err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return loadedImage{}, err
	}
	loaded := loadedImage{id: digest.String()}
	for volume := range file.Config.Volumes {
		loaded.volumes = append(loaded.volumes, path.Join("/", volume))
	}
	if e.hasImage(ctx, loaded.id) {
		return loaded, nil
	}
	loaded.id, err = e.send(ctx, image, digest)
	return loaded, err
}

func (e *Engine) hasImage(ctx context.Context, id string) bool {
	_, err := e.client.ImageInspect(ctx, id)
	return err == nil
}

// send gives the daemon an image, and returns the daemon's id for it. That is the digest of the configuration or of
// the manifest, depending on the daemon's store.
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
	return parseLoadedID(response.Body)
}

// parseLoadedID reads the daemon's answer to a load, such as {"stream": "Loaded image ID: sha256:…\n"}.
func parseLoadedID(answer io.Reader) (string, error) {
	var said strings.Builder
	if err := jsonmessage.DisplayJSONMessagesStream(answer, &said, 0, false, nil); err != nil {
		return "", err
	}
	_, id, found := strings.Cut(said.String(), "Loaded image ID: ")
	if !found {
		return "", fmt.Errorf("the daemon said %q", said.String())
	}
	return strings.TrimSpace(id), nil
}

// imageOf makes an image with a layer for each folder, for a job that comes before there is a pinned image.
// The layers are files in scratch, which must outlast the image.
func imageOf(folders []string, scratch string) (v1.Image, error) {
	config := &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}}
	image, err := mutate.ConfigFile(empty.Image, config)
	if err != nil {
		return nil, err
	}
	if len(folders) == 0 {
		folders = []string{scratch + "/empty"}
		if err := box.MakeFolder(folders[0], "/"); err != nil {
			return nil, err
		}
	}
	for i, folder := range folders {
		layer, err := archive.Layer(folder, fmt.Sprint(scratch, "/", i))
		if err != nil {
			return nil, err
		}
		if image, err = mutate.AppendLayers(image, layer); err != nil {
			return nil, err
		}
	}
	return image, nil
}

// removeImages removes the images that were loaded. The daemon keeps one that another container is using.
func (e *Engine) removeImages() {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for _, loaded := range e.loaded {
		found, err := e.client.ImageInspect(ctx, loaded.id)
		if err != nil {
			continue
		}
		// One that has a name is the user's own.
		if len(found.RepoTags) == 0 && len(found.RepoDigests) == 0 {
			_, _ = e.client.ImageRemove(ctx, loaded.id, images.RemoveOptions{PruneChildren: true})
		}
	}
}
