package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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

// maxIndexDepth is how many indexes may lie between a layout's own and an image.
const maxIndexDepth = 2

var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// RemoteImage resolves a reference once, and copies the image that it names into scratch.
func RemoteImage(ctx context.Context, reference name.Reference, scratch string) (v1.Image, error) {
	image, err := remote.Image(reference,
		remote.WithContext(ctx),
		remote.WithPlatform(platform),
		remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithTransport(confine.Transport{Inner: remote.DefaultTransport}),
	)
	if err != nil {
		return nil, fmt.Errorf("%w\n  next: check the name and the tag, and docker login if the registry needs it", err)
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	if err := checkSize(manifest.Layers); err != nil {
		return nil, err
	}
	store, err := layout.Write(scratch, empty.Index)
	if err != nil {
		return nil, err
	}
	if err := store.AppendImage(image); err != nil {
		return nil, err
	}
	return imageInLayout(scratch, "")
}

// checkSize refuses an image by the size that it claims, before any layer is downloaded.
func checkSize(layers []v1.Descriptor) error {
	var size int64
	for _, layer := range layers {
		size += min(layer.Size, tree.MaxBytes+1) // so that the sum cannot overflow
		if size > tree.MaxBytes {
			return fmt.Errorf("it is larger than %d GiB", tree.MaxBytes>>30)
		}
	}
	return nil
}

// LocalImage reads an OCI layout, or an archive of one, or what docker save wrote.
func LocalImage(path, tag, scratch string) (v1.Image, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return imageInLayout(path, tag)
	}
	if err := tree.Unpack(path, scratch); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(scratch, "index.json")); err != nil {
		return tarball.ImageFromPath(path, nil)
	}
	return imageInLayout(scratch, tag)
}

func imageInLayout(dir, tag string) (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, fmt.Errorf("it is not an OCI layout: %w", err)
	}
	return chooseImage(index, tag, 0)
}

// chooseImage returns the image of an index that has a tag and fits this platform. depth counts the indexes above.
func chooseImage(index v1.ImageIndex, tag string, depth int) (v1.Image, error) {
	listed, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var fitting []v1.Descriptor
	for _, entry := range listed.Manifests {
		if fitsPlatform(entry) && hasTag(entry, tag) {
			fitting = append(fitting, entry)
		}
	}
	if len(fitting) == 0 || depth > maxIndexDepth {
		return nil, fmt.Errorf("it holds no such image for %s", platform.String())
	}
	if len(fitting) > 1 && depth == 0 {
		return nil, errors.New("it holds several images\n  next: name one, as in oci:PATH:TAG")
	}
	chosen := fitting[0]
	if !chosen.MediaType.IsIndex() {
		return index.Image(chosen.Digest)
	}
	inner, err := index.ImageIndex(chosen.Digest)
	if err != nil {
		return nil, err
	}
	return chooseImage(inner, "", depth+1)
}

func fitsPlatform(entry v1.Descriptor) bool {
	return entry.Platform == nil || entry.Platform.Satisfies(platform)
}

// hasTag reports whether an entry of an index goes by a tag or a digest. Every entry has the empty tag.
func hasTag(entry v1.Descriptor, tag string) bool {
	named := entry.Annotations["org.opencontainers.image.ref.name"]
	return tag == "" || named == tag || strings.HasSuffix(named, ":"+tag) || entry.Digest.String() == tag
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
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("its layer %s has other content than its digest says", want)
	}
	return nil
}
