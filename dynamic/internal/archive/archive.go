// Package archive writes host folders as the tar streams that Docker's images and a microVM's disk are made from.
package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// Add writes a file or a folder under a name, as one user's. Links are not followed.
// Devices, sockets and FIFOs are left out.
func Add(out *tar.Writer, host, name string, owner int) error {
	return filepath.Walk(host, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if isSpecial := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0; isSpecial {
			return nil
		}
		return addEntry(out, file, info, path.Join(name, file[len(host):]), owner)
	})
}

// addEntry writes one file, folder or link, without the host's owners and times.
func addEntry(out *tar.Writer, file string, info fs.FileInfo, name string, owner int) error {
	target, _ := os.Readlink(file)
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name = name
	header.Uid = owner
	header.Gid = owner
	header.Uname = ""
	header.Gname = ""
	header.ModTime = time.Unix(0, 0)
	header.AccessTime = time.Time{}
	header.ChangeTime = time.Time{}
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(out, content)
	return err
}

// Layer writes a folder to a file, and returns that as an image layer.
func Layer(folder, file string) (v1.Layer, error) {
	out, err := os.Create(file)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(writeTar(out, folder), out.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromFile(file, tarball.WithCompressionLevel(0))
}

func writeTar(out io.Writer, folder string) error {
	buffered := bufio.NewWriterSize(out, 1<<20)
	writer := tar.NewWriter(buffered)
	if err := Add(writer, folder, ".", 0); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}
