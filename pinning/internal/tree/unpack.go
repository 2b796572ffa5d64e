package tree

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// The first two bytes of each kind of file.
const (
	zipMagic  = "PK"
	gzipMagic = "\x1f\x8b"
)

const maxLinkLength = 4096

// Unpack unpacks a zip or tar file, gzipped or not, into dir. No link in it may lead out.
func Unpack(archivePath, dir string) error {
	file, err := os.Open(archivePath)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unpackByMagic(file, dir); err != nil {
		return err
	}
	return CheckLinks(dir)
}

func unpackByMagic(file *os.File, dir string) error {
	stream := bufio.NewReader(file)
	magic, _ := stream.Peek(2)
	switch string(magic) {
	case zipMagic:
		return unzip(file, dir)
	case gzipMagic:
		plain, err := gzip.NewReader(stream)
		if err != nil {
			return err
		}
		return Untar(plain, dir)
	}
	return Untar(stream, dir)
}

// Untar unpacks an archive into dir. Devices and pipes are left out.
func Untar(in io.Reader, dir string) error { return untar(in, dir, path.Clean) }

// UntarRoot is Untar for a whole file system, in which names may be absolute.
func UntarRoot(in io.Reader, dir string) error { return untar(in, dir, relativeToRoot) }

func relativeToRoot(name string) string { return path.Clean("./" + strings.TrimLeft(name, "/")) }

// untar unpacks an archive, giving each entry the name that clean returns for it.
func untar(in io.Reader, dir string, clean func(name string) string) error {
	w, err := NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	hardLinks := map[string]string{} // made last, since a flattened image lists its upper layers first
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return w.hardLinks(hardLinks)
		}
		if err != nil {
			return err
		}
		name := clean(header.Name)
		switch header.Typeflag {
		case tar.TypeDir:
			err = w.Folder(name)
		case tar.TypeReg, tar.TypeGNUSparse:
			err = w.File(name, header.FileInfo().Mode(), header.Size, archive)
		case tar.TypeSymlink:
			err = w.Link(name, header.Linkname)
		case tar.TypeLink:
			hardLinks[name] = clean(header.Linkname)
			err = w.prepare(name)
		}
		if err != nil {
			return err
		}
	}
}

// unzip unpacks an archive into dir, after checking the size that it claims.
func unzip(file *os.File, dir string) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	var total uint64
	for _, entry := range archive.File {
		total += min(entry.UncompressedSize64, MaxBytes+1) // so that the sum cannot overflow
		if total > MaxBytes {
			return errTooLarge
		}
	}
	w, err := NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, entry := range archive.File {
		if err := unzipEntry(w, entry); err != nil {
			return err
		}
	}
	return nil
}

func unzipEntry(w *Writer, entry *zip.File) error {
	slashed := strings.ReplaceAll(entry.Name, `\`, "/") // archivers on Windows write backslashes
	name := path.Clean(slashed)
	if entry.Mode().IsDir() || strings.HasSuffix(slashed, "/") {
		return w.Folder(name)
	}
	content, err := entry.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer content.Close()
	if entry.Mode()&fs.ModeSymlink == 0 {
		return w.File(name, entry.Mode(), int64(entry.UncompressedSize64), content)
	}
	target, err := io.ReadAll(io.LimitReader(content, maxLinkLength))
	if err != nil {
		return err
	}
	return w.Link(name, string(target))
}
