package store

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// isReadOnly reports whether a folder exists, and nothing can be made in it.
func isReadOnly(folder string) bool {
	trial, err := os.MkdirTemp(folder, ".trial-")
	if err == nil {
		_ = os.Remove(trial)
	}
	return errors.Is(err, fs.ErrPermission)
}

func hasRoom(folder string, bytes uint64) bool {
	var free uint64
	name, err := windows.UTF16PtrFromString(folder)
	return err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil || free >= bytes
}
