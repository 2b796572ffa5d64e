package box

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"vet.invalid/vet/internal/sandbox"
)

const (
	// bytesPerEntry is charged for each file and folder, so that endless empty files count too.
	bytesPerEntry = 512
	// unmeasurable is the size of a folder that hides what is in it. It is over any limit.
	unmeasurable = 1 << 60
)

// DiskBytes measures the host folders that vet lets a job write to. Those that a user granted do not count.
func DiskBytes(mounts []sandbox.Mount) int64 {
	var total int64
	add := func(_ string, entry fs.DirEntry, walkErr error) error {
		size, err := entrySize(entry, walkErr)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
			total = unmeasurable
			return fs.SkipAll
		}
		total += size
		return nil
	}
	for _, m := range mounts {
		if m.Access == sandbox.Writable && !m.Granted {
			_ = filepath.WalkDir(m.Host, add)
		}
	}
	return total
}

// entrySize returns what one step of a walk adds to the total.
func entrySize(entry fs.DirEntry, walkErr error) (int64, error) {
	if walkErr != nil {
		return 0, walkErr
	}
	info, err := entry.Info()
	if err != nil {
		return 0, err
	}
	return info.Size() + bytesPerEntry, nil
}
