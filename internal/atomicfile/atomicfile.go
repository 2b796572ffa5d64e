// Package atomicfile writes files that are either whole or absent.
package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Write puts content at path, replacing what was there. The file is staged in
// the folder staging, which must be on the same file system.
func Write(path, staging string, content io.Reader) error {
	return publish(path, staging, content, os.Rename)
}

// WritePublic is Write for a file among the user's own, which others may read.
func WritePublic(path string, content io.Reader) error {
	return publish(path, filepath.Dir(path), content, func(from, to string) error { return errors.Join(os.Chmod(from, 0o644), os.Rename(from, to)) })
}

// Create is like Write, but fails with fs.ErrExist rather than replace a file.
func Create(path, staging string, content io.Reader) error {
	return publish(path, staging, content, os.Link)
}

func publish(path, staging string, content io.Reader, place func(from, to string) error) error {
	file, err := os.CreateTemp(staging, ".staged-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := place(file.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
