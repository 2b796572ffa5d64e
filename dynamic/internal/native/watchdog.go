package native

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

func (b *Box) overLimit(measureDisk bool) sandbox.Reason {
	var threads int
	var memory int64
	for _, process := range b.usage() {
		threads += process.threads
		memory += process.memoryBytes
	}
	switch limits := b.Job.Limits; {
	case threads > limits.Processes:
		return sandbox.ProcessLimit
	case memory > limits.MemoryBytes:
		return sandbox.MemoryLimit
	case b.scratchIsFull() || measureDisk && box.DiskBytes(b.Job.Mounts)+b.unlinkedBytes() > limits.ScratchBytes:
		return sandbox.ScratchLimit
	}
	return ""
}

// scratchIsFull adds up the folders of a container, which has a file system for each.
func (b *Box) scratchIsFull() bool {
	folders, used := []string{"/tmp"}, int64(0)
	if b.InPlace {
		folders = b.Job.Scratch
	}
	for _, folder := range folders {
		var stat unix.Statfs_t
		if err := unix.Statfs(b.rootDir+folder, &stat); err != nil || stat.Type != unix.TMPFS_MAGIC {
			continue
		}
		if used += int64(stat.Blocks-stat.Bfree) * stat.Bsize; used >= b.Job.Limits.ScratchBytes || stat.Bavail == 0 || stat.Files > 0 && stat.Ffree == 0 {
			return true
		}
	}
	return false
}

// unlinkedBytes are in files that are held open and have no name, which no walk of a folder finds.
func (b *Box) unlinkedBytes() (total int64) {
	counted := map[[2]uint64]bool{}
	for _, process := range b.Processes() {
		descriptors := fmt.Sprintf("%s/proc/%d/fd/", b.rootDir, process.PID)
		for _, name := range names(descriptors) {
			var stat unix.Stat_t
			if unix.Stat(descriptors+name, &stat) == nil && stat.Nlink == 0 && !counted[[2]uint64{stat.Dev, stat.Ino}] {
				total, counted[[2]uint64{stat.Dev, stat.Ino}] = total+stat.Size, true
			}
		}
	}
	return total
}

type usage struct {
	box.Process
	threads     int
	memoryBytes int64
}

// Processes implements box.Command.
func (b *Box) Processes() (processes []box.Process) {
	for _, process := range b.usage() {
		processes = append(processes, process.Process)
	}
	return processes
}

func (b *Box) usage() (processes []usage) {
	for _, name := range names(b.rootDir + "/proc") {
		pid, err := strconv.Atoi(name)
		if err != nil || pid == 1 {
			continue
		}
		if status, err := os.ReadFile(b.rootDir + "/proc/" + name + "/status"); err == nil {
			processes = append(processes, parseStatus(pid, string(status)))
		}
	}
	return processes
}

func parseStatus(pid int, status string) usage {
	process, isItemised := usage{Process: box.Process{PID: pid}}, strings.Contains(status, "\nRssAnon:")
	for line := range strings.Lines(status) {
		key, value, _ := strings.Cut(line, ":")
		switch {
		case key == "Name":
			process.Name = strings.TrimSpace(value)
		case key == "Threads":
			_, _ = fmt.Sscan(value, &process.threads)
		case key == "RssAnon", key == "RssShmem", key == "VmSwap", key == "VmRSS" && !isItemised:
			var kilobytes int64
			_, _ = fmt.Sscan(value, &kilobytes)
			process.memoryBytes += kilobytes << 10
		}
	}
	return process
}

// Busy implements box.Command.
func (b *Box) Busy() bool {
	for _, pid := range names(b.rootDir + "/proc") {
		if pid[0] > '9' || pid == "1" {
			continue
		}
		threads := b.rootDir + "/proc/" + pid + "/task/"
		for _, thread := range names(threads) {
			if state := stateIn(threads + thread + "/stat"); state == 'R' || state == 'D' {
				return true
			}
		}
	}
	return b.recorder.Busy()
}

// stateIn reads "7 (name) R …", where the name may hold anything. It is asked often, so it makes few calls.
func stateIn(file string) byte {
	fd, err := unix.Open(file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var stat [64]byte
	n, _ := unix.Read(fd, stat[:])
	if at := bytes.LastIndexByte(stat[:], ')') + 2; at > 1 && at < n {
		return stat[at]
	}
	return 0
}

func names(folder string) []string {
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}
