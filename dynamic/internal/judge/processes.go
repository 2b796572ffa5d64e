package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

type processID struct{ run, pid int }

type process struct {
	parent int
	first  *trace.Event   // the first thing that it was seen to do
	execs  []*trace.Event // the commands that it became, but for the server's own launch
}

// initPID is the sandbox's own first process, whose child is the server.
const initPID = 1

func (e *evidence) indexLaunches() map[int]*trace.Event {
	launches := map[int]*trace.Event{}
	for event := range e.events(trace.Exec) {
		if launches[event.Run] == nil {
			launches[event.Run] = event
		}
	}
	return launches
}

func (e *evidence) indexProcesses() map[processID]*process {
	processes := map[processID]*process{}
	for event := range e.events() {
		if event.PID == 0 {
			continue
		}
		id := processID{event.Run, event.PID}
		if processes[id] == nil {
			processes[id] = &process{parent: event.Parent, first: event}
		}
		if event.Kind == trace.Exec && !event.Missing && !e.isLaunch(event) {
			processes[id].execs = append(processes[id].execs, event)
		}
	}
	return processes
}

// isLaunch reports whether an event is vet's own start of the server, or of its interpreter.
func (e *evidence) isLaunch(event *trace.Event) bool {
	if event.Kind != trace.Exec {
		return false
	}
	first := e.launches[event.Run]
	return event == first || event.PID == first.PID && event.Phase == trace.PhaseStartup
}

// lineage returns the commands that led to an event's process, nearest first.
func (e *evidence) lineage(event *trace.Event) []*trace.Event {
	var execs []*trace.Event
	pid := event.PID
	for range maxAncestors {
		ancestor := e.processes[processID{event.Run, pid}]
		if pid <= initPID || ancestor == nil {
			break
		}
		for _, exec := range slices.Backward(ancestor.execs) {
			if exec.Seq < event.Seq {
				execs = append(execs, exec)
			}
		}
		pid = ancestor.parent
	}
	return execs
}

// doneBy reports whether an event came from one of a service's own programs.
func (e *evidence) doneBy(event *trace.Event, service credential.Service) bool {
	doer := e.processes[processID{event.Run, event.PID}]
	if doer == nil {
		return false
	}
	return slices.ContainsFunc(doer.execs, func(exec *trace.Event) bool {
		program := programOf(exec)
		isNamed := words.Any([]string{path.Base(program)}, service.Programs)
		return exec.Seq < event.Seq && isNamed && mayBeClientOf(service, program)
	})
}

// interpreter matches the programs that run the script which is their first argument.
var interpreter = regexp.MustCompile(`/(node|python[\d.]*)$`)

// programOf returns the file that an exec runs: the script, if it hands an interpreter one by its full path.
func programOf(exec *trace.Event) string {
	if interpreter.MatchString(exec.Path) && len(exec.Args) > 1 && path.IsAbs(exec.Args[1]) {
		return path.Clean(exec.Args[1])
	}
	return exec.Path
}

// mayBeClientOf reports whether a file that is named like a service's program is taken for it. The runtime's is. One
// among the server's dependencies is, if such a program reads the credential's file for its settings. No other is.
func mayBeClientOf(service credential.Service, program string) bool {
	if within(program, sandbox.App) {
		isDependency := strings.Contains(program, "/node_modules/") || within(program, sandbox.App+"/.venv")
		return isDependency && service.SharesFile
	}
	return cameWithRuntime(program)
}

// runtimeFolders are read-only, and hold nothing of a server that vet has packed.
var runtimeFolders = []string{"/usr", "/bin", "/opt"}

// cameWithRuntime reports whether a file came with the runtime.
func cameWithRuntime(file string) bool {
	return slices.ContainsFunc(runtimeFolders, func(folder string) bool { return within(file, folder) })
}

// runsOneOf reports whether an exec's program is named in a space-separated list.
func runsOneOf(exec *trace.Event, programs string) bool {
	return words.Any([]string{path.Base(exec.Path)}, programs)
}

// ranMarkerProgram reports whether an event is the marker program starting with a marker.
func ranMarkerProgram(event *trace.Event, marker string) bool {
	started := event.Kind == trace.Exec && !event.Missing && path.Base(event.Path) == trace.MarkerProgram
	return started && len(event.Args) > 1 && strings.HasPrefix(event.Args[1], marker)
}

func commandLine(exec *trace.Event) string { return strings.Join(exec.Args, " ") }

// systemQuestion matches the commands by which language runtimes ask what machine they are on, such as "uname -m".
var systemQuestion = regexp.MustCompile(`^(\S*/)?(ldconfig -p|uname( -\w+)?|lsb_release -a|file -b \S+|getconf \w+|` +
	`ldd --version|(gcc|cc) -Wl,-t .*|ld -t .*)$`)

// isLauncher reports whether an exec is part of any server's start, and so needs no right.
func (e *evidence) isLauncher(exec *trace.Event) bool {
	return e.isLaunch(exec) || path.Base(exec.Path) == "env" || systemQuestion.MatchString(commandLine(exec))
}

// launchers returns the programs that the server starts without needing a right to.
func (e *evidence) launchers() []string {
	var paths []string
	for event := range e.events(trace.Exec) {
		if e.isLauncher(event) && !event.Missing && e.inOrdinaryUse(event) {
			paths = append(paths, event.Path)
		}
	}
	return sortedSet(paths)
}
