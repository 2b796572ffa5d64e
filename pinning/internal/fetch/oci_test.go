package fetch

import (
	"os"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/pinning/internal/tree"
)

func layerOf(t *testing.T, files pintest.Files) layer.File {
	t.Helper()
	packed, err := layer.Pack(pintest.Folder(t, files), "", t.TempDir()+"/layer.tar", t.TempDir())
	pintest.Must(t, err)
	return packed
}

func imageOf(t *testing.T, layers ...v1.Layer) v1.Image {
	t.Helper()
	image, err := layer.Image(v1.Config{}, layers...)
	pintest.Must(t, err)
	return image
}

func TestAnImageIsChosenByTagAndPlatform(t *testing.T) {
	named := func(name string) v1.Image { return imageOf(t, layerOf(t, pintest.Files{"name": name})) }
	refName := func(name string) layout.Option {
		return layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": name})
	}
	first := named("first")
	firstDigest, err := first.Digest()
	pintest.Must(t, err)
	perPlatform := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: named("foreign"), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "windows"}}},
		mutate.IndexAddendum{Add: named("native"), Descriptor: v1.Descriptor{Platform: &platform}},
	)
	store, err := layout.Write(t.TempDir(), empty.Index)
	pintest.Must(t, err)
	pintest.Must(t, store.AppendImage(first, refName("v1")))
	pintest.Must(t, store.AppendIndex(perPlatform, refName("registry.test/notes:v2")))

	for tag, want := range map[string]string{"v1": "first", firstDigest.String(): "first", "v2": "native"} {
		image, err := LocalImage(string(store), tag, "")
		pintest.Must(t, err)
		dir := t.TempDir()
		pintest.Must(t, Flatten(image, dir))
		pintest.Equal(t, tag, pintest.Read(t, dir), pintest.Files{"name": want})
	}
	for tag, want := range map[string]string{"": "it holds several images", "2": "it holds no such image"} {
		_, err := LocalImage(string(store), tag, "")
		pintest.Fails(t, "tag "+tag, err, want)
	}
}

func TestFlattenLetsTheUpperLayerWinAndChecksDigests(t *testing.T) {
	lower := layerOf(t, pintest.Files{"a": "lower", "b": "lower"})
	upper := layerOf(t, pintest.Files{"b": "upper"})
	image := imageOf(t, lower, upper)
	dir := t.TempDir()
	pintest.Must(t, Flatten(image, dir))
	pintest.Equal(t, "files", pintest.Read(t, dir), pintest.Files{"a": "lower", "b": "upper"})

	pintest.Must(t, os.Rename(layerOf(t, pintest.Files{"b": "swapped"}).Path, upper.Path))
	pintest.Fails(t, "a swapped layer", Flatten(image, t.TempDir()), "has other content than its digest says")
}

func TestCheckSize(t *testing.T) {
	pintest.Fails(t, "at the limit", checkSize([]v1.Descriptor{{Size: tree.MaxBytes - 1}, {Size: 1}}), "")
	pintest.Fails(t, "over it", checkSize([]v1.Descriptor{{Size: tree.MaxBytes}, {Size: 1}}), "larger than 4 GiB")
	pintest.Fails(t, "an overflow", checkSize([]v1.Descriptor{{Size: 1}, {Size: 1<<63 - 1}}), "larger than 4 GiB")
}
