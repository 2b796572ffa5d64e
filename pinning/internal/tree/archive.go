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
	"path/filepath"
	"strings"
	"time"
)

// WriteTar archives dir under prefix so that equal trees give equal bytes: fixed
// order, no owners, no times, no extended attributes.
func WriteTar(out io.Writer, dir, prefix string) error {
	archive := tar.NewWriter(out)
	header := func(name string, kind byte, mode fs.FileMode) *tar.Header {
		return &tar.Header{Name: name, Typeflag: kind, Mode: int64(mode), ModTime: time.Unix(0, 0), Format: tar.FormatGNU}
	}
	if prefix != "" {
		if err := archive.WriteHeader(header(prefix+"/", tar.TypeDir, 0o755)); err != nil {
			return err
		}
	}
	buffer := make([]byte, 256<<10)
	err := walk(dir, func(name string, entry fs.DirEntry) (err error) {
		source, name := filepath.Join(dir, name), path.Join(prefix, name)
		switch {
		case strings.HasPrefix(entry.Name(), ".wh."):
			return fmt.Errorf("%s: in an image, a name that starts with .wh. would delete another file", name)
		case entry.IsDir():
			return archive.WriteHeader(header(name+"/", tar.TypeDir, 0o755))
		case entry.Type() == fs.ModeSymlink:
			link := header(name, tar.TypeSymlink, 0o777)
			link.Linkname, err = os.Readlink(source)
			return errors.Join(err, archive.WriteHeader(link))
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a device, socket or pipe, which an image cannot hold", name)
		}
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		regular := header(name, tar.TypeReg, plainMode(info.Mode()))
		regular.Size = info.Size()
		if err := archive.WriteHeader(regular); err != nil {
			return err
		}
		_, err = io.CopyBuffer(archive, io.LimitReader(file, info.Size()), buffer)
		return err
	})
	return errors.Join(err, archive.Close())
}

// Untar unpacks an archive into dir. Devices and pipes are left out.
func Untar(in io.Reader, dir string) error { return untar(in, dir, "") }

// UntarRoot is Untar for a whole file system, in which names may be absolute.
func UntarRoot(in io.Reader, dir string) error { return untar(in, dir, "/") }

func untar(in io.Reader, dir, allowedStart string) error {
	clean := func(name string) string { return path.Clean("./" + strings.TrimLeft(name, allowedStart)) }
	if allowedStart == "" {
		clean = path.Clean
	}
	hardLinks := map[string]string{} // made last, since a flattened image lists its upper layers first
	w, err := NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return w.hardLinks(hardLinks)
		} else if err != nil {
			return err
		}
		switch name := clean(header.Name); header.Typeflag {
		case tar.TypeDir:
			err = w.Folder(name)
		case tar.TypeReg, tar.TypeGNUSparse:
			err = w.File(name, header.FileInfo().Mode(), header.Size, archive)
		case tar.TypeSymlink:
			err = w.Link(name, header.Linkname)
		case tar.TypeLink:
			hardLinks[name], err = clean(header.Linkname), w.prepare(name)
		}
		if err != nil {
			return err
		}
	}
}

func (w *Writer) hardLinks(links map[string]string) error {
	for name, target := range links {
		if err := w.root.Link(target, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is a link to %s: %w", name, target, err)
		}
	}
	return nil
}

// unzip unpacks an archive into dir, after checking the size that it claims.
func unzip(archive *zip.Reader, dir string) error {
	var total uint64
	for _, file := range archive.File {
		if total += min(file.UncompressedSize64, MaxBytes+1); total > MaxBytes {
			return fmt.Errorf("it expands to more than %d GiB", MaxBytes>>30)
		}
	}
	w, err := NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, file := range archive.File {
		if err := unzipEntry(w, file); err != nil {
			return err
		}
	}
	return nil
}

func unzipEntry(w *Writer, file *zip.File) error {
	slashed := strings.ReplaceAll(file.Name, `\`, "/") // as archivers on Windows write it
	name := path.Clean(slashed)
	if file.Mode().IsDir() || strings.HasSuffix(slashed, "/") {
		return w.Folder(name)
	}
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer content.Close()
	if file.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		return errors.Join(err, w.Link(name, string(target)))
	}
	return w.File(name, file.Mode(), int64(file.UncompressedSize64), content)
}

// Unpack unpacks a zip or tar file, gzipped or not, into dir. No link in it may lead out.
func Unpack(archivePath, dir string) error {
	file, err := os.Open(archivePath)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	stream := bufio.NewReader(file)
	switch magic, _ := stream.Peek(2); string(magic) {
	case "PK":
		var archive *zip.Reader
		if archive, err = zip.NewReader(file, info.Size()); err == nil {
			err = unzip(archive, dir)
		}
	case "\x1f\x8b":
		var plain io.Reader
		if plain, err = gzip.NewReader(stream); err == nil {
			err = Untar(plain, dir)
		}
	default:
		err = Untar(stream, dir)
	}
	if err != nil {
		return err
	}
	return CheckLinks(dir)
}
