package layer

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"vet.invalid/vet/pinning/internal/pintest"
)

func pack(t *testing.T, files pintest.Files) (layer File, unpacked string, err error) {
	t.Helper()
	unpacked = t.TempDir()
	layer, err = Pack(pintest.Folder(t, files), "app", t.TempDir()+"/layer.tar", unpacked)
	return layer, unpacked, err
}

func TestPackDescribesAndUnpacksTheArchiveThatItWrites(t *testing.T) {
	layer, unpacked, err := pack(t, pintest.Files{"lib/a.js": "a", "link": "-> lib"})
	pintest.Must(t, err)
	stored, err := os.ReadFile(layer.Path)
	pintest.Must(t, err)
	pintest.Equal(t, "digest", layer.Hash.String(), fmt.Sprintf("sha256:%x", sha256.Sum256(stored)))
	pintest.Equal(t, "size", layer.Bytes, int64(len(stored)))
	pintest.Equal(t, "unpacked", pintest.Read(t, unpacked), pintest.Files{"app/lib/a.js": "a", "app/link": "-> lib"})
}

func TestPackReportsAFailureOnEitherSide(t *testing.T) {
	_, _, err := pack(t, pintest.Files{".wh.a": ""})
	pintest.Fails(t, "archiving", err, "would delete another file")
	_, err = Pack(t.TempDir(), "app", t.TempDir()+"/layer.tar", t.TempDir()+"/missing")
	pintest.Fails(t, "unpacking", err, "missing: no such file")
}

func TestAnImageHoldsItsLayersInOrderAndNoTime(t *testing.T) {
	lower, _, err := pack(t, pintest.Files{"a": ""})
	pintest.Must(t, err)
	upper, _, err := pack(t, pintest.Files{"b": ""})
	pintest.Must(t, err)
	image, err := Image(v1.Config{WorkingDir: "/app"}, lower, upper)
	pintest.Must(t, err)

	config, err := image.ConfigFile()
	pintest.Must(t, err)
	pintest.Equal(t, "layers", config.RootFS.DiffIDs, []v1.Hash{lower.Hash, upper.Hash})
	pintest.Equal(t, "working folder", config.Config.WorkingDir, "/app")
	pintest.Equal(t, "no time", config.Created.IsZero(), true)
	manifest, err := image.Manifest()
	pintest.Must(t, err)
	pintest.Equal(t, "manifest", manifest.MediaType, types.OCIManifestSchema1)
	pintest.Equal(t, "layer", manifest.Layers[0].MediaType, types.OCIUncompressedLayer)
}
