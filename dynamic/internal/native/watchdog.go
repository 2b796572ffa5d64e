package native

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/internal/sandbox"
)

const (
	watchInterval = 50 * time.Millisecond
	// Measuring host folders means walking them, so it is done less often.
	diskWatchEvery = 60
)

// watch ends the sandbox at its limits. It polls because an ordinary user
// often has no cgroup to write to.
func (b *Box) watch(ctx context.Context) {
	deadline := time.After(b.spec.Limits.Time)
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		var reason sandbox.Reason
		select {
		case <-b.initEnded:
			return
		case <-ctx.Done():
			reason = sandbox.Interrupted
		case <-deadline:
			reason = sandbox.TimeLimit
		case <-ticker.C:
			reason = b.overLimit(tick%diskWatchEvery == 0)
		}
		if reason != "" {
			b.abort(reason)
			return
		}
	}
}

func (b *Box) overLimit(measureDisk bool) sandbox.Reason {
	var threads int
	var memory int64
	for _, process := range b.Processes() {
		threads += process.threads
		memory += process.memoryBytes
	}
	switch limits := b.spec.Limits; {
	case threads > limits.Processes:
		return sandbox.ProcessLimit
	case memory > limits.MemoryBytes:
		return sandbox.MemoryLimit
	case b.scratchIsFull() || measureDisk && b.diskBytes() > limits.ScratchBytes:
		return sandbox.ScratchLimit
	}
	return ""
}

func (b *Box) scratchIsFull() bool {
	var stat unix.Statfs_t
	err := unix.Statfs(fdPath(b.rootFD)+"/tmp", &stat)
	return err == nil && stat.Type == unix.TMPFS_MAGIC && (stat.Bavail == 0 || stat.Ffree == 0)
}

func (b *Box) diskBytes() (total int64) {
	const perEntry = 512 // so that endless empty files count too
	for _, m := range b.spec.Mounts {
		if m.Access != sandbox.Writable || m.Granted {
			continue
		}
		_ = filepath.WalkDir(m.Host, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil {
				if info, err := entry.Info(); err == nil {
					total += info.Size() + perEntry
				}
			}
			return nil
		})
	}
	return total
}

// Process is a live process of the job.
type Process struct {
	PID         int // as seen inside
	Name        string
	threads     int
	memoryBytes int64
}

// Processes lists the job's live processes.
func (b *Box) Processes() []Process {
	var processes []Process
	for _, name := range b.names("proc") {
		pid, err := strconv.Atoi(name)
		if err != nil || pid == 1 {
			continue
		}
		if status, err := b.root.ReadFile("proc/" + name + "/status"); err == nil {
			processes = append(processes, parseStatus(pid, string(status)))
		}
	}
	return processes
}

func parseStatus(pid int, status string) Process {
	process := Process{PID: pid}
	for line := range strings.Lines(status) {
		key, value, _ := strings.Cut(line, ":")
		switch key {
		case "Name":
			process.Name = strings.TrimSpace(value)
		case "Threads":
			_, _ = fmt.Sscan(value, &process.threads)
		case "RssAnon", "RssShmem", "VmSwap":
			var kilobytes int64
			_, _ = fmt.Sscan(value, &kilobytes)
			process.memoryBytes += kilobytes << 10
		}
	}
	return process
}

// Busy reports whether any thread of the job is running or waiting for a CPU.
func (b *Box) Busy() bool {
	for _, pid := range b.names("proc") {
		if pid[0] > '9' || pid == "1" {
			continue
		}
		for _, thread := range b.names("proc/" + pid + "/task") {
			stat, _ := b.root.ReadFile("proc/" + pid + "/task/" + thread + "/stat")
			// "7 (name) R …", where the name may hold anything.
			if at := bytes.LastIndexByte(stat, ')') + 2; at > 1 && at < len(stat) && (stat[at] == 'R' || stat[at] == 'D') {
				return true
			}
		}
	}
	return false
}

func (b *Box) names(folder string) []string {
	dir, err := b.root.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}
