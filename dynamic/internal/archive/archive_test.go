package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
)

func TestAddKeepsLinksAndDropsSpecialFilesOwnersAndTimes(t *testing.T) {
	folder := t.TempDir()
	err := errors.Join(
		os.WriteFile(folder+"/file", []byte("content"), 0o600),
		os.Symlink("file", folder+"/link"),
		syscall.Mkfifo(folder+"/fifo", 0o600))
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	if err := errors.Join(Add(writer, folder, "top", 7), writer.Close()); err != nil {
		t.Fatal(err)
	}
	var got []string
	reader := tar.NewReader(&packed)
	for {
		header, err := reader.Next()
		if err != nil {
			break
		}
		if header.Uid != 7 || header.Gid != 7 || header.Uname != "" || header.ModTime.Unix() != 0 {
			t.Errorf("the host shows in %+v", header)
		}
		content, _ := io.ReadAll(reader)
		got = append(got, fmt.Sprintf("%s %q %q", header.Name, header.Linkname, content))
	}
	want := []string{`top "" ""`, `top/file "" "content"`, `top/link "file" ""`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
