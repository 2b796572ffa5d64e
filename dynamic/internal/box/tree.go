package box

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

const maxFileRead = 1 << 20

// Tree implements Files for a file system that this process can reach.
type Tree struct {
	Root    *os.Root
	OwnUser bool // what is planted must be given to SpareID
}

// Plant implements Files.
func (t Tree) Plant(file string, content []byte) error {
	return t.plant(file, func(name string) error {
		// Exclusive, so that a FIFO put here in the meantime cannot block the supervisor.
		out, err := t.Root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = out.Write(content)
		return errors.Join(err, out.Close())
	})
}

// PlantLink implements Files.
func (t Tree) PlantLink(file, target string) error {
	return t.plant(file, func(name string) error { return t.Root.Symlink(target, name) })
}

// plant makes a file's folder, removes whatever has its name, and has create put the new file there.
func (t Tree) plant(file string, create func(name string) error) error {
	name := strings.TrimPrefix(file, "/")
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := t.Root.RemoveAll(name); err != nil {
		return err
	}
	if err := create(name); err != nil {
		return err
	}
	return t.giveToCommand(name)
}

// makeFolder makes a folder and its missing parents, and gives those that it made to the command's user.
func (t Tree) makeFolder(name string) error {
	if _, err := t.Root.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := t.Root.Mkdir(name, 0o755); err != nil {
		return err
	}
	return t.giveToCommand(name)
}

func (t Tree) giveToCommand(name string) error {
	if !t.OwnUser {
		return nil
	}
	return t.Root.Lchown(name, SpareID, SpareID)
}

// ReadFile implements Files.
func (t Tree) ReadFile(name string) []byte {
	file, err := t.Root.OpenFile(strings.TrimPrefix(name, "/"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(file, maxFileRead))
	return content
}
