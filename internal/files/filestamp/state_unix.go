//go:build unix

package filestamp

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// stateOf returns a digest of the inode, size and change time of everything at and below paths.
func stateOf(paths []string) ([]byte, error) {
	state := sha256.New()
	for _, path := range paths {
		if err := hashMetadata(state, unix.AT_FDCWD, path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return state.Sum(nil), nil
}

// hashMetadata adds a file to state, and if it is a folder, all that it holds. It follows no link.
// parent is the descriptor of the folder that name is relative to.
func hashMetadata(state hash.Hash, parent int, name string) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	var record []byte
	record = binary.BigEndian.AppendUint64(record, stat.Ino)
	record = binary.BigEndian.AppendUint64(record, uint64(stat.Size))
	record = binary.BigEndian.AppendUint64(record, uint64(stat.Ctim.Nano()))
	state.Write(record)
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return nil
	}
	fd, err := unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	children, err := dir.Readdirnames(-1)
	if err != nil {
		return err
	}
	slices.Sort(children)
	for _, child := range children {
		if err := hashMetadata(state, fd, child); err != nil {
			return err
		}
	}
	return nil
}
