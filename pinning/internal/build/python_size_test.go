package build

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestWheelsThatNoImageCouldHoldAreRefusedUninstalled(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.whl", "b.whl"} {
		file, err := os.Create(filepath.Join(dir, name))
		pintest.Must(t, err)
		archive := zip.NewWriter(file)
		_, err = archive.CreateRaw(&zip.FileHeader{Name: "weights", UncompressedSize64: 3 << 30})
		pintest.Must(t, err)
		pintest.Must(t, archive.Close())
		pintest.Must(t, file.Close())
	}
	pintest.Must(t, wheelSet{dir: dir, filenames: []string{"a.whl"}}.checkSize())
	pintest.Fails(t, "both", wheelSet{dir: dir, filenames: []string{"a.whl", "b.whl"}}.checkSize(), "6.0 GiB")
}
