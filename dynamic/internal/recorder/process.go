package recorder

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
)

const maxKnownThreads = 4096

// process says which process a thread belongs to, in the sandbox's own numbering.
func (r *Recorder) process(thread uint32) trace.Process {
	if known, ok := r.processes[thread]; ok {
		return known
	}
	ids := readProcessIDs(int(thread))
	process := trace.Process{PID: ids.pid, Parent: ids.parent}
	if !r.FromInside {
		process.PID = ids.innermostPID
		process.Parent = readProcessIDs(ids.parent).innermostPID
	}
	process.Program, _ = readProcLink(thread, "exe")
	if len(r.processes) >= maxKnownThreads {
		clear(r.processes)
	}
	r.processes[thread] = process
	return process
}

// processIDs identify the process of a thread. All are zero if the thread is gone.
type processIDs struct {
	pid, parent  int // as this process numbers them
	innermostPID int // as the thread's own namespace numbers it
}

func readProcessIDs(thread int) processIDs {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	return parseProcessIDs(string(status))
}

// parseProcessIDs reads /proc/PID/status. On the line "NStgid: 5021 7", 7 is the id in the innermost namespace.
func parseProcessIDs(status string) processIDs {
	var ids processIDs
	for line := range strings.Lines(status) {
		key, _, _ := strings.Cut(line, ":")
		switch key {
		case "Tgid":
			ids.pid = lastNumber(line)
		case "PPid":
			ids.parent = lastNumber(line)
		case "NStgid":
			ids.innermostPID = lastNumber(line)
		}
	}
	return ids
}

func lastNumber(line string) int {
	fields := strings.Fields(line)
	number, _ := strconv.Atoi(fields[len(fields)-1])
	return number
}
