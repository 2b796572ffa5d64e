package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/pinning/internal/tree"
)

var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// RemoteImage resolves a reference once, and copies the image that it names into scratch.
func RemoteImage(ctx context.Context, reference name.Reference, scratch string) (v1.Image, error) {
	image, err := remote.Image(reference, remote.WithContext(ctx), remote.WithPlatform(platform), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithTransport(confine.Transport{Inner: remote.DefaultTransport}))
	if err != nil {
		return nil, fmt.Errorf("%w\n  next: check the name and the tag, and docker login if the registry needs it", err)
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	var size int64
	for _, layer := range manifest.Layers {
		if size += min(layer.Size, tree.MaxBytes+1); size > tree.MaxBytes {
			return nil, fmt.Errorf("it is larger than %d GiB", tree.MaxBytes>>30)
		}
	}
	store, err := layout.Write(scratch, empty.Index)
	if err == nil {
		err = store.AppendImage(image)
	}
	if err != nil {
		return nil, err
	}
	return LocalImage(scratch, "", "")
}

// LocalImage reads an OCI layout, or an archive of one, or what docker save wrote.
func LocalImage(path, tag, scratch string) (v1.Image, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		if err := tree.Unpack(path, scratch); err != nil {
			return nil, err
		}
		if _, err := os.Stat(filepath.Join(scratch, "index.json")); err != nil {
			return tarball.ImageFromPath(path, nil)
		}
		path = scratch
	}
	index, err := layout.ImageIndexFromPath(path)
	if err != nil {
		return nil, fmt.Errorf("it is not an OCI layout: %w", err)
	}
	return chooseImage(index, tag, 0)
}

func chooseImage(index v1.ImageIndex, tag string, depth int) (v1.Image, error) {
	listed, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	fitting := slices.DeleteFunc(slices.Clone(listed.Manifests), func(d v1.Descriptor) bool {
		named := d.Annotations["org.opencontainers.image.ref.name"]
		return d.Platform != nil && !d.Platform.Satisfies(platform) || tag != "" && named != tag && !strings.HasSuffix(named, ":"+tag) && d.Digest.String() != tag
	})
	switch {
	case len(fitting) == 0 || depth > 2:
		return nil, fmt.Errorf("it holds no such image for %s", platform.String())
	case len(fitting) > 1 && depth == 0:
		return nil, errors.New("it holds several images\n  next: name one, as in oci:PATH:TAG")
	case fitting[0].MediaType.IsIndex():
		inner, err := index.ImageIndex(fitting[0].Digest)
		if err != nil {
			return nil, err
		}
		return chooseImage(inner, "", depth+1)
	}
	return index.Image(fitting[0].Digest)
}

// Flatten unpacks an image's layers as one file system.
func Flatten(image v1.Image, dir string) error {
	// A layout's files are trusted by their names, so what runs could differ from what the digest says.
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	for _, layer := range layers {
		if err := checkDigest(layer); err != nil {
			return err
		}
	}
	stream := mutate.Extract(image)
	defer stream.Close()
	return tree.UntarRoot(stream, dir)
}

func checkDigest(layer v1.Layer) error {
	want, err := layer.Digest()
	if err != nil {
		return err
	}
	content, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	got, _, err := v1.SHA256(content)
	if err == nil && got != want {
		err = fmt.Errorf("its layer %s has other content than its digest says", want)
	}
	return err
}
