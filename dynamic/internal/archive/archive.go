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
func Add(out *tar.Writer, host, name string, owner int) error {
	return filepath.Walk(host, func(file string, info fs.FileInfo, err error) error {
		if err != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		target, _ := os.Readlink(file)
		header, err := tar.FileInfoHeader(info, target)
		if err != nil {
			return err
		}
		header.Name, header.Uid, header.Gid, header.Uname, header.Gname = path.Join(name, file[len(host):]), owner, owner, "", ""
		header.ModTime, header.AccessTime, header.ChangeTime = time.Unix(0, 0), time.Time{}, time.Time{}
		if err := out.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
			return err
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(out, content)
		return err
	})
}

// Layer writes a folder to a file, and returns that as a layer.
func Layer(folder, file string) (v1.Layer, error) {
	out, err := os.Create(file)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(out, 1<<20)
	writer := tar.NewWriter(buffered)
	if err := errors.Join(Add(writer, folder, ".", 0), writer.Close(), buffered.Flush(), out.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromFile(file, tarball.WithCompressionLevel(0))
}
