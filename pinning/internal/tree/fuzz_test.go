package tree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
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
	file := around + "/archive"
	dir := around + "/inside"
	pintest.Must(t, os.WriteFile(file, archive, 0o600))
	pintest.Must(t, os.Mkdir(dir, 0o755))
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
	f.Add(tarOf(
		tar.Header{Name: "a/b", Mode: 0o4755},
		tar.Header{Name: "c", Typeflag: tar.TypeLink, Linkname: "a/b"},
		tar.Header{Name: "d", Typeflag: tar.TypeFifo},
	))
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
	f.Fuzz(func(t *testing.T, name1 string, kind1 byte, link1, name2 string, kind2 byte, link2 string) {
		first := tar.Header{Name: name1, Typeflag: kind1, Linkname: link1}
		second := tar.Header{Name: name2, Typeflag: kind2, Linkname: link2}
		unpackInside(t, tarOf(first, second))
	})
}
