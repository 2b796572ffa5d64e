// Package filestamp tells cheaply that files are as they were when they were last checked in full.
// It goes by each one's change time, which the kernel sets and no ordinary program can set back.
package filestamp

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/internal/files/atomicfile"
)

// File is the path of a stamp.
type File string

// Write notes the state of some files or trees.
func (f File) Write(paths ...string) error {
	state, err := stateOf(paths)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(string(f), filepath.Dir(string(f)), bytes.NewReader(state))
}

// Holds reports whether nothing has touched them since.
func (f File) Holds(paths ...string) bool {
	noted, err := os.ReadFile(string(f))
	if err != nil {
		return false
	}
	state, err := stateOf(paths)
	return err == nil && bytes.Equal(noted, state)
}

func stateOf(paths []string) ([]byte, error) {
	state := sha256.New()
	for _, path := range paths {
		if err := add(state, unix.AT_FDCWD, path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return state.Sum(nil), nil
}

func add(state hash.Hash, parent int, name string) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	var line []byte
	for _, number := range []uint64{stat.Ino, uint64(stat.Size), uint64(stat.Ctim.Nano())} {
		line = binary.BigEndian.AppendUint64(line, number)
	}
	if state.Write(line); stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return nil
	}
	fd, err := unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	for _, inner := range names {
		if err == nil {
			err = add(state, fd, inner)
		}
	}
	return err
}
