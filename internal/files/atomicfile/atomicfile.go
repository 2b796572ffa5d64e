// Package atomicfile writes files that are either whole or absent.
package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// Write puts content at path, replacing what was there. The file is staged in
// the folder staging, which must be on the same file system.
func Write(path, staging string, content io.Reader) error {
	return publish(path, staging, content, os.Rename)
}

// Replace is Write for a file among the user's own. It keeps the file's mode, and others may read a new one.
func Replace(path string, content io.Reader) error {
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return publish(path, filepath.Dir(path), content, func(staged, final string) error {
		if err := os.Chmod(staged, mode); err != nil {
			return err
		}
		return os.Rename(staged, final)
	})
}

// Create is like Write, but fails with fs.ErrExist rather than replace a file.
func Create(path, staging string, content io.Reader) error {
	return publish(path, staging, content, os.Link)
}

// Move renames a file that is on disk already, in a way that survives a power cut.
func Move(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(to))
}

// publish writes content to a staged file, and once that is on disk, has place give it the name path.
func publish(path, staging string, content io.Reader, place func(staged, final string) error) error {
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
	return syncFolder(filepath.Dir(path))
}

// syncFolder makes the names in a folder survive a power cut.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it syncs no folder, and keeps a journal of names itself
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
