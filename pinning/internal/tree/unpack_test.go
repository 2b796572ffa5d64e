package tree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func zipOf(t *testing.T, header zip.FileHeader) []byte {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	_, err := writer.CreateRaw(&header)
	pintest.Must(t, err)
	pintest.Must(t, writer.Close())
	return archive.Bytes()
}

func gzipped(t *testing.T, plain []byte) []byte {
	t.Helper()
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(plain)
	pintest.Must(t, err)
	pintest.Must(t, writer.Close())
	return compressed.Bytes()
}

func symlink(name, target string) tar.Header {
	return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}
}

func unpack(t *testing.T, archive []byte) (pintest.Files, error) {
	t.Helper()
	dir := t.TempDir()
	err := Unpack(pintest.Folder(t, pintest.Files{"archive": string(archive)})+"/archive", dir)
	return pintest.Read(t, dir), err
}

func TestUnpack(t *testing.T) {
	file := tar.Header{Name: "./a/b"}
	hardLink := tar.Header{Name: "c", Typeflag: tar.TypeLink, Linkname: "a/b"}
	tests := []struct {
		name    string
		archive []byte
		want    pintest.Files
	}{
		{"a tar", tarOf(file, symlink("c", "a/b")), pintest.Files{"a/b": "", "c": "-> a/b"}},
		{"a gzipped tar", gzipped(t, tarOf(file)), pintest.Files{"a/b": ""}},
		{"a zip from Windows", zipOf(t, zip.FileHeader{Name: `a\b`}), pintest.Files{"a/b": ""}},
		{"a hard link before its file", tarOf(hardLink, file), pintest.Files{"a/b": "", "c": ""}},
		{"a file in place of a link", tarOf(symlink("a/b", "c"), file), pintest.Files{"a/b": ""}},
		{"a pipe", tarOf(tar.Header{Name: "pipe", Typeflag: tar.TypeFifo}), pintest.Files{}},
	}
	for _, test := range tests {
		got, err := unpack(t, test.archive)
		pintest.Fails(t, test.name, err, "")
		pintest.Equal(t, test.name, got, test.want)
	}
}

func TestUnpackRefuses(t *testing.T) {
	tests := []struct {
		archive []byte
		want    string
	}{
		{tarOf(tar.Header{Name: "../a"}), `"../a" lies outside the folder`},
		{tarOf(tar.Header{Name: "/a"}), `"/a" lies outside the folder`},
		{tarOf(symlink("a", "..")), "a is a link to .., which leads out of the folder"},
		{tarOf(tar.Header{Name: "a", Size: MaxBytes + 1}), "it expands to more than 4 GiB"},
		{zipOf(t, zip.FileHeader{Name: "a", UncompressedSize64: MaxBytes + 1}), "it expands to more than 4 GiB"},
	}
	for _, test := range tests {
		_, err := unpack(t, test.archive)
		pintest.Fails(t, "Unpack", err, test.want)
	}
}

func TestUntarRootAllowsAbsoluteNames(t *testing.T) {
	dir := t.TempDir()
	archive := tarOf(tar.Header{Name: "/usr/bin/sh"}, symlink("/bin", "/usr/bin"))
	pintest.Must(t, UntarRoot(bytes.NewReader(archive), dir))
	pintest.Equal(t, "files", pintest.Read(t, dir), pintest.Files{"usr/bin/sh": "", "bin": "-> /usr/bin"})
}
