//go:build unix

package store

import (
	"errors"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// isReadOnly reports whether a folder exists, and nothing can be made in it.
func isReadOnly(folder string) bool {
	err := unix.Access(folder, unix.W_OK)
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

func hasRoom(folder string, bytes uint64) bool {
	var disk unix.Statfs_t
	return unix.Statfs(folder, &disk) != nil || disk.Bavail*uint64(disk.Bsize) >= bytes
}
