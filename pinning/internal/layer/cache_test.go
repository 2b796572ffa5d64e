package layer

import (
	"os"
	"path/filepath"
	"testing"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/pinning/internal/pintest"
)

func TestAKeptLayerIsAlwaysWhatItsDigestNames(t *testing.T) {
	source := t.TempDir()
	pintest.Must(t, os.WriteFile(source+"/server.js", []byte("vetted"), 0o644))
	var holds workdir.Holds
	defer holds.Release()
	cache := CacheIn(t.TempDir(), &holds)
	kept, err := cache.Keep(source, "app")
	pintest.Must(t, err)
	packed, err := Pack(source, "app", filepath.Join(t.TempDir(), "tar"), t.TempDir())
	pintest.Must(t, err)
	pintest.Equal(t, "the digest", kept.Hash, packed.Hash)

	pintest.Must(t, os.WriteFile(kept.Root+"/app/server.js", []byte("swapped"), 0o644))
	found, err := cache.Find(kept.Hash)
	pintest.Must(t, err)
	pintest.Equal(t, "what is found", found, kept)
	content, err := os.ReadFile(found.Root + "/app/server.js")
	pintest.Must(t, err)
	pintest.Equal(t, "a file that had been changed", string(content), "vetted")

	pintest.Must(t, os.WriteFile(kept.Path, []byte("another archive"), 0o644))
	_, err = cache.Find(kept.Hash)
	pintest.Fails(t, "a changed archive", err, "has been changed")
}
