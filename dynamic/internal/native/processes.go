package native

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
)

// processUsage is what one process counts for in the limits.
type processUsage struct {
	box.Process
	threads     int
	memoryBytes int64
}

// Processes implements box.Command.
func (b *Box) Processes() []box.Process {
	var processes []box.Process
	for _, process := range b.usage() {
		processes = append(processes, process.Process)
	}
	return processes
}

// usage reads the sandbox's /proc for every process but init.
func (b *Box) usage() []processUsage {
	var processes []processUsage
	for _, name := range namesIn(b.rootDir + "/proc") {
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

// parseStatus reads /proc/PID/status, whose lines are like "RssAnon:	    1024 kB".
// Mapped files do not count as memory, where the kernel tells them apart.
func parseStatus(pid int, status string) processUsage {
	process := processUsage{Process: box.Process{PID: pid}}
	isItemised := strings.Contains(status, "\nRssAnon:")
	for line := range strings.Lines(status) {
		key, value, _ := strings.Cut(line, ":")
		switch key {
		case "Name":
			process.Name = strings.TrimSpace(value)
		case "Threads":
			_, _ = fmt.Sscan(value, &process.threads)
		case "RssAnon", "RssShmem", "VmSwap":
			process.memoryBytes += parseKilobytes(value)
		case "VmRSS":
			if !isItemised {
				process.memoryBytes += parseKilobytes(value)
			}
		}
	}
	return process
}

// parseKilobytes returns the bytes in a value such as "  1024 kB".
func parseKilobytes(value string) int64 {
	var kilobytes int64
	_, _ = fmt.Sscan(value, &kilobytes)
	return kilobytes << 10
}

// processFolders returns the folder in the sandbox's /proc of every process but init.
func (b *Box) processFolders() []string {
	var folders []string
	for _, pid := range namesIn(b.rootDir + "/proc") {
		if isProcess := pid[0] <= '9'; isProcess && pid != "1" {
			folders = append(folders, b.rootDir+"/proc/"+pid)
		}
	}
	return folders
}

// hasThreadIn reports whether any thread is in one of some states, each a letter as /proc has it.
func (b *Box) hasThreadIn(states string) bool {
	for _, process := range b.processFolders() {
		for _, thread := range namesIn(process + "/task") {
			if strings.IndexByte(states, threadState(process+"/task/"+thread+"/stat")) >= 0 {
				return true
			}
		}
	}
	return false
}

// Busy implements box.Command.
func (b *Box) Busy() bool {
	const runningOrWaitingForDisk = "RD"
	return b.hasThreadIn(runningOrWaitingForDisk) || b.recorder.Busy()
}

// awaitStopped waits, for a short time at most, until each thread has acted on a SIGSTOP.
func (b *Box) awaitStopped() {
	const (
		notStopped = "RDS"
		patience   = 5 * time.Millisecond
	)
	for began := time.Now(); b.hasThreadIn(notStopped) && time.Since(began) < patience; {
		time.Sleep(100 * time.Microsecond)
	}
}

// threadState returns the R of a stat file that starts with "7 (name) R", where the name may hold anything, or 0.
// It is asked often, so it makes fewer system calls than os.ReadFile.
func threadState(statFile string) byte {
	fd, err := unix.Open(statFile, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var stat [64]byte
	length, _ := unix.Read(fd, stat[:])
	endOfName := bytes.LastIndexByte(stat[:], ')')
	state := endOfName + len(") ")
	if endOfName < 0 || state >= length {
		return 0
	}
	return stat[state]
}

// namesIn lists a folder, or returns nothing if it is gone.
func namesIn(folder string) []string {
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}
