package tree

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"vet.invalid/vet/pinning/internal/pintest"
)

type testFile struct {
	content    string
	executable bool
}

// listAndPack writes files and returns their listing and their archive. Each call writes in another order, at
// other times and with other permissions.
func listAndPack(t *testing.T, random *rand.Rand, files map[string]testFile) (listing, layer string) {
	t.Helper()
	dir := t.TempDir()
	for name, file := range files {
		path := filepath.Join(dir, name)
		mode := os.FileMode(0o600 | random.IntN(2)*0o44)
		if file.executable {
			mode |= 0o100
		}
		when := time.Unix(random.Int64N(1<<31), 0)
		pintest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		pintest.Must(t, os.WriteFile(path, []byte(file.content), mode))
		pintest.Must(t, os.Chtimes(path, when, when))
	}
	listing, err := Listing(dir)
	pintest.Must(t, err)
	var archive bytes.Buffer
	pintest.Must(t, WriteTar(&archive, dir, "app"))
	return listing, archive.String()
}

func TestOnlyNamesContentAndTheExecutableBitMakeADigest(t *testing.T) {
	folders := []string{"", "a/", "a/b/", "a b/", "é\n/"}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		files := map[string]testFile{}
		var last string
		for range 1 + random.IntN(8) {
			last = folders[random.IntN(len(folders))] + fmt.Sprint("f", random.IntN(9))
			files[last] = testFile{fmt.Sprint(random.IntN(3)), random.IntN(2) == 0}
		}
		listing, layer := listAndPack(t, random, files)
		if againListing, againLayer := listAndPack(t, random, files); againListing != listing || againLayer != layer {
			t.Errorf("seed %d: the same files gave other digests", seed)
		}
		changed := files[last]
		switch seed % 3 {
		case 0:
			files[last] = testFile{changed.content + "x", changed.executable}
		case 1:
			files[last] = testFile{changed.content, !changed.executable}
		default:
			files[last+"x"] = changed
			delete(files, last)
		}
		if otherListing, otherLayer := listAndPack(t, random, files); otherListing == listing || otherLayer == layer {
			t.Errorf("seed %d: a change to %q left a digest as it was", seed, last)
		}
	}
}

func TestTheFormOfAListingIsFixed(t *testing.T) {
	dir := pintest.Folder(t, pintest.Files{"a/run": "x", "b": "x", "c": "-> b"})
	pintest.Must(t, os.Chmod(dir+"/a/run", 0o700))
	listing, err := Listing(dir)
	pintest.Must(t, err)
	sum := sha256.Sum256([]byte("x"))
	pintest.Equal(t, "listing", listing, fmt.Sprintf("755 %x \"a/run\"\n644 %x \"b\"\nlink \"b\" \"c\"\n", sum, sum))
}

func TestCheckLinks(t *testing.T) {
	const refusal = "which leads out of the folder"
	tests := []struct {
		name  string
		files pintest.Files
		want  string
	}{
		{"to a neighbour", pintest.Files{"a/link": "-> ../b", "b": ""}, ""},
		{"to nothing, inside", pintest.Files{"link": "-> missing"}, ""},
		{"to the parent", pintest.Files{"link": "-> .."}, refusal},
		{"to nothing, outside", pintest.Files{"link": "-> missing/../../x"}, refusal},
		{"absolute", pintest.Files{"link": "-> /missing"}, refusal},
		{"through another link", pintest.Files{"a/up": "-> ..", "link": "-> a/up/.."}, refusal},
	}
	for _, test := range tests {
		pintest.Fails(t, test.name, CheckLinks(pintest.Folder(t, test.files)), test.want)
	}
}

func TestWhatAnImageCannotHold(t *testing.T) {
	whiteout := pintest.Folder(t, pintest.Files{"a/.wh.b": ""})
	pintest.Fails(t, "a whiteout", WriteTar(io.Discard, whiteout, "app"), "app/a/.wh.b: in an image")

	withPipe := t.TempDir()
	pintest.Must(t, syscall.Mkfifo(withPipe+"/pipe", 0o600))
	pintest.Fails(t, "packing a pipe", WriteTar(io.Discard, withPipe, ""), "pipe is a device, socket or pipe")
	pintest.Fails(t, "copying a pipe", CopyAll(withPipe, t.TempDir()), "pipe is a device, socket or pipe")
}
