package recorder

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
)

const maxKnownThreads = 4096

// process says who a thread belongs to, in the sandbox's own numbering.
func (r *Recorder) process(thread uint32) trace.Process {
	if known, ok := r.processes[thread]; ok {
		return known
	}
	status := readStatus(int(thread))
	process := trace.Process{PID: status["NStgid"], Parent: readStatus(status["PPid"])["NStgid"]}
	if r.FromInside {
		process.PID, process.Parent = status["Tgid"], status["PPid"]
	}
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", thread))
	process.Program = program
	if len(r.processes) >= maxKnownThreads {
		clear(r.processes)
	}
	r.processes[thread] = process
	return process
}

// readStatus returns the last number on each id line of /proc/PID/status: for
// "NStgid: 5021 7" that is the id in the innermost namespace.
func readStatus(pid int) map[string]int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	values := map[string]int{}
	for line := range strings.Lines(string(status)) {
		if key, _, _ := strings.Cut(line, ":"); key == "NStgid" || key == "PPid" || key == "Tgid" {
			fields := strings.Fields(line)
			values[key], _ = strconv.Atoi(fields[len(fields)-1])
		}
	}
	return values
}
