package native

import (
	"fmt"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// overLimit is the sandbox's box.LimitCheck.
func (b *Box) overLimit(measureDisk bool) sandbox.Reason {
	job := b.config.Job
	var threads int
	var memoryBytes int64
	for _, process := range b.usage() {
		threads += process.threads
		memoryBytes += process.memoryBytes
	}
	switch {
	case threads > job.Limits.Processes:
		return sandbox.ProcessLimit
	case memoryBytes > job.Limits.MemoryBytes:
		return sandbox.MemoryLimit
	case b.scratchIsFull():
		return sandbox.ScratchLimit
	case measureDisk && box.DiskBytes(job.Mounts)+b.unlinkedBytes() > job.Limits.ScratchBytes:
		return sandbox.ScratchLimit
	}
	return ""
}

// scratchIsFull reports whether scratch space has reached its limit, or any part of it has run out.
func (b *Box) scratchIsFull() bool {
	folders := []string{"/tmp"} // which shares its tmpfs with all the others
	if b.config.InPlace {
		folders = b.config.Job.Scratch // a container has a tmpfs for each
	}
	var usedBytes int64
	for _, folder := range folders {
		var stat unix.Statfs_t
		if err := unix.Statfs(b.rootDir+folder, &stat); err != nil || stat.Type != unix.TMPFS_MAGIC {
			continue
		}
		usedBytes += int64(stat.Blocks-stat.Bfree) * stat.Bsize
		outOfBlocks := stat.Bavail == 0
		outOfInodes := stat.Files > 0 && stat.Ffree == 0
		if usedBytes >= b.config.Job.Limits.ScratchBytes || outOfBlocks || outOfInodes {
			return true
		}
	}
	return false
}

// unlinkedBytes measures the files that are held open and have no name, which no walk of a folder finds.
func (b *Box) unlinkedBytes() int64 {
	type fileID struct{ device, inode uint64 }
	counted := map[fileID]bool{}
	var total int64
	for _, process := range b.Processes() {
		descriptors := fmt.Sprintf("%s/proc/%d/fd/", b.rootDir, process.PID)
		for _, name := range namesIn(descriptors) {
			var stat unix.Stat_t
			if unix.Stat(descriptors+name, &stat) != nil || stat.Nlink != 0 {
				continue
			}
			if id := (fileID{device: stat.Dev, inode: stat.Ino}); !counted[id] {
				counted[id] = true
				total += stat.Size
			}
		}
	}
	return total
}
