package native

import (
	"fmt"
	"os"
	"strconv"
	"strings"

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

// namesIn lists a folder, or returns nothing if it is gone. It is asked often, and under gVisor each system call is
// costly, so it makes half as many as os.ReadDir.
func namesIn(folder string) []string {
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var names []string
	var entries [4096]byte
	for {
		length, err := unix.ReadDirent(fd, entries[:])
		if err != nil || length == 0 {
			return names
		}
		_, _, names = unix.ParseDirent(entries[:length], -1, names)
	}
}
