package tree

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// WriteTar archives dir under prefix so that equal trees give equal bytes: fixed
// order, no owners, no times, no extended attributes.
func WriteTar(out io.Writer, dir, prefix string) error {
	archive := tarWriter{Writer: tar.NewWriter(out), buffer: make([]byte, 256<<10)}
	if prefix != "" {
		if err := archive.addFolder(prefix); err != nil {
			return err
		}
	}
	err := walk(dir, func(name string, entry fs.DirEntry) error {
		return archive.add(path.Join(prefix, name), filepath.Join(dir, name), entry)
	})
	return errors.Join(err, archive.Close())
}

// tarWriter writes the entries of a reproducible archive.
type tarWriter struct {
	*tar.Writer
	buffer []byte // shared by all files, of which there can be very many
}

// add archives the host's file source, which entry describes, as name.
func (w tarWriter) add(name, source string, entry fs.DirEntry) error {
	switch {
	case strings.HasPrefix(entry.Name(), ".wh."):
		return fmt.Errorf("%s: in an image, a name that starts with .wh. would delete another file", name)
	case entry.IsDir():
		return w.addFolder(name)
	case entry.Type() == fs.ModeSymlink:
		return w.addLink(name, source)
	case entry.Type().IsRegular():
		return w.addFile(name, source)
	}
	return specialFileError(name)
}

func (w tarWriter) addFolder(name string) error {
	return w.WriteHeader(plainHeader(name+"/", tar.TypeDir, 0o755))
}

func (w tarWriter) addLink(name, source string) error {
	target, err := os.Readlink(source)
	if err != nil {
		return err
	}
	header := plainHeader(name, tar.TypeSymlink, 0o777)
	header.Linkname = target
	return w.WriteHeader(header)
}

func (w tarWriter) addFile(name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := plainHeader(name, tar.TypeReg, plainMode(info.Mode()))
	header.Size = info.Size()
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyBuffer(w.Writer, io.LimitReader(file, info.Size()), w.buffer)
	return err
}

// plainHeader returns a header that says nothing of the machine or the time.
func plainHeader(name string, kind byte, mode fs.FileMode) *tar.Header {
	return &tar.Header{Name: name, Typeflag: kind, Mode: int64(mode), ModTime: time.Unix(0, 0), Format: tar.FormatGNU}
}
