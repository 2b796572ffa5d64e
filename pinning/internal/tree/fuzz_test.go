package tree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func tarOf(entries ...tar.Header) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, entry := range entries {
		_ = writer.WriteHeader(&entry)
	}
	_ = writer.Close()
	return archive.Bytes()
}

// unpackInside fails the test if anything beside the folder is touched, or if the folder holds what no image may.
func unpackInside(t *testing.T, archive []byte) {
	t.Helper()
	around := t.TempDir()
	file, dir := around+"/archive", around+"/inside"
	if err := errors.Join(os.WriteFile(file, archive, 0o600), os.Mkdir(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	_ = Unpack(file, dir)
	beside, _ := os.ReadDir(around)
	if now, _ := os.ReadFile(file); len(beside) != 2 || !bytes.Equal(now, archive) {
		t.Errorf("it reached out of its folder: %v", beside)
	}
	_ = filepath.Walk(dir, func(name string, info os.FileInfo, err error) error {
		if err == nil && info.Mode()&^(os.ModePerm|os.ModeDir|os.ModeSymlink) != 0 {
			t.Errorf("%s has the mode %s", name, info.Mode())
		}
		return nil
	})
}

func FuzzArchive(f *testing.F) {
	f.Add(tarOf(tar.Header{Name: "a/b", Mode: 0o4755}, tar.Header{Name: "c", Typeflag: tar.TypeLink, Linkname: "a/b"}, tar.Header{Name: "d", Typeflag: tar.TypeFifo}))
	var zipped bytes.Buffer
	writer := zip.NewWriter(&zipped)
	_, _ = writer.Create("a/b")
	_, _ = writer.Create("../c")
	_ = writer.Close()
	f.Add(zipped.Bytes())
	f.Fuzz(unpackInside)
}

// FuzzEntries makes the archive itself, since random changes seldom get past a header's checksum.
func FuzzEntries(f *testing.F) {
	f.Add("link", byte(tar.TypeSymlink), "..", "link/archive", byte(tar.TypeReg), "")
	f.Add("hard", byte(tar.TypeLink), "../archive", "hard", byte(tar.TypeReg), "")
	f.Fuzz(func(t *testing.T, first string, firstKind byte, firstLink, second string, secondKind byte, secondLink string) {
		unpackInside(t, tarOf(tar.Header{Name: first, Typeflag: firstKind, Linkname: firstLink}, tar.Header{Name: second, Typeflag: secondKind, Linkname: secondLink}))
	})
}

func TestOnlyNamesContentAndTheExecutableBitMakeADigest(t *testing.T) {
	type file struct {
		content    string
		executable bool
	}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Each call writes in another order, at other times and with other permissions.
		pinned := func(files map[string]file) (listing, layer string) {
			dir := t.TempDir()
			for name, f := range files {
				path, mode := filepath.Join(dir, name), os.FileMode(0o600|random.IntN(2)*0o44)
				if f.executable {
					mode |= 0o100
				}
				when := time.Unix(random.Int64N(1<<31), 0)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(f.content), mode), os.Chtimes(path, when, when)); err != nil {
					t.Fatal(err)
				}
			}
			var archive bytes.Buffer
			listing, err := Listing(dir)
			if err = errors.Join(err, WriteTar(&archive, dir, "app")); err != nil {
				t.Fatal(err)
			}
			return listing, archive.String()
		}
		files, last := map[string]file{}, ""
		for range 1 + random.IntN(8) {
			last = []string{"", "a/", "a/b/", "a b/", "é\n/"}[random.IntN(5)] + fmt.Sprint("f", random.IntN(9))
			files[last] = file{fmt.Sprint(random.IntN(3)), random.IntN(2) == 0}
		}
		listing, layer := pinned(files)
		if againListing, againLayer := pinned(files); againListing != listing || againLayer != layer {
			t.Errorf("seed %d: the same files gave other digests", seed)
		}
		switch changed := files[last]; seed % 3 {
		case 0:
			files[last] = file{changed.content + "x", changed.executable}
		case 1:
			files[last] = file{changed.content, !changed.executable}
		default:
			files[last+"x"] = changed
			delete(files, last)
		}
		if otherListing, otherLayer := pinned(files); otherListing == listing || otherLayer == layer {
			t.Errorf("seed %d: a change to %q left a digest as it was", seed, last)
		}
	}
}
