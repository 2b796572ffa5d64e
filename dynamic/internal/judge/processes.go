package judge

import (
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/words"
)

type processID struct{ run, pid int }

type process struct {
	parent int
	execs  []*trace.Event
}

// initPID is the sandbox's own first process, whose child is the server.
const initPID = 1

func (e *evidence) indexProcesses() {
	e.processes, e.launches = map[processID]*process{}, map[int]*trace.Event{}
	for event := range e.events() {
		if event.Kind == trace.Exec && e.launches[event.Run] == nil {
			e.launches[event.Run] = event
		}
		id := processID{event.Run, event.PID}
		if event.PID == 0 {
			continue
		} else if e.processes[id] == nil {
			e.processes[id] = &process{parent: event.Parent}
		}
		if event.Kind == trace.Exec && !event.Missing && !e.isLaunch(event) {
			e.processes[id].execs = append(e.processes[id].execs, event)
		}
	}
}

// isLaunch reports whether an exec is vet's own start of the server, or of its interpreter.
func (e *evidence) isLaunch(event *trace.Event) bool {
	first := e.launches[event.Run]
	return first.PID == event.PID && (event.Phase == trace.PhaseStartup || event == first)
}

// lineage returns the commands that led to an event's process, nearest first.
func (e *evidence) lineage(event *trace.Event) (execs []*trace.Event) {
	const maxDepth = 32
	pid := event.PID
	for depth := 0; pid > initPID && depth < maxDepth; depth++ {
		p := e.processes[processID{event.Run, pid}]
		if p == nil {
			break
		}
		for _, started := range slices.Backward(p.execs) {
			if started.Seq < event.Seq {
				execs = append(execs, started)
			}
		}
		pid = p.parent
	}
	return execs
}

// doneBy reports whether an event came from one of the runtime's own copies of
// some programs. A file of the same name that the server brought does not count.
func (e *evidence) doneBy(event *trace.Event, programs string) bool {
	p := e.processes[processID{event.Run, event.PID}]
	return p != nil && slices.ContainsFunc(p.execs, func(started *trace.Event) bool {
		return started.Seq < event.Seq && within(started.Path, "/usr") && words.Any([]string{path.Base(started.Path)}, programs)
	})
}

// ranMarker reports whether an event is the marker program starting with a mark.
func ranMarker(event *trace.Event, mark string) bool {
	return event.Kind == trace.Exec && !event.Missing && path.Base(event.Path) == trace.MarkerProgram &&
		len(event.Args) > 1 && strings.HasPrefix(event.Args[1], mark)
}
