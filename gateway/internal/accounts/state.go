package accounts

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A server needs its state as plain files. So that is unsealed when the person's first session with the server starts,
// and sealed again when their last one ends.

type stateInUse struct {
	lock     sync.Mutex
	sessions int
	// isUnsealed outlasts the sessions if the state could not be sealed, so that the next one loses nothing.
	isUnsealed bool
}

// StateDir returns the folder under which the person's servers have their state while they run.
func (a *Account) StateDir() string { return filepath.Join(a.vault.unsealed, a.name) }

// UseState makes a folder under StateDir hold what it held, until release is called.
func (a *Account) UseState(folder string) (release func() error, err error) {
	a.vault.lock.Lock()
	if a.vault.inUse[folder] == nil {
		a.vault.inUse[folder] = &stateInUse{}
	}
	use := a.vault.inUse[folder]
	a.vault.lock.Unlock()

	file := "state-" + filepath.Base(folder) + ".age"
	use.lock.Lock()
	defer use.lock.Unlock()
	if !use.isUnsealed {
		if err := a.load(file, func(plain io.Reader) error { return extract(plain, folder) }); err != nil {
			return nil, errors.Join(fmt.Errorf("unseal a server's state: %w", err), os.RemoveAll(folder))
		}
		use.isUnsealed = true
	}
	use.sessions++
	return func() error {
		use.lock.Lock()
		defer use.lock.Unlock()
		use.sessions--
		if use.sessions > 0 {
			return nil
		}
		if err := a.sealState(file, folder); err != nil {
			return fmt.Errorf("seal a server's state: %w", err)
		}
		use.isUnsealed = false
		return os.RemoveAll(folder)
	}, nil
}

func (a *Account) sealState(file, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	plain, archived := io.Pipe()
	defer plain.Close()
	go func() { archived.CloseWithError(archive(root, archived)) }()
	return a.store(file, plain)
}

// archive leaves out sockets and pipes, which mean nothing once their server has ended.
func archive(root *os.Root, to io.Writer) error {
	writer := tar.NewWriter(to)
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target, _ := root.Readlink(name) // only a link has one
		header, err := tar.FileInfoHeader(info, target)
		if err != nil {
			return err
		}
		header.Name = name
		if err := writer.WriteHeader(header); err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(writer, file)
		return err
	})
	return errors.Join(err, writer.Close())
}

// extract keeps to its folder, whatever links the server has left.
func extract(from io.Reader, folder string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	reader := tar.NewReader(from)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := extractOne(root, header, reader); err != nil {
			return err
		}
	}
}

func extractOne(root *os.Root, header *tar.Header, contents io.Reader) error {
	mode := header.FileInfo().Mode().Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(header.Name, mode|0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close(), root.Chtimes(header.Name, header.ModTime, header.ModTime))
}
