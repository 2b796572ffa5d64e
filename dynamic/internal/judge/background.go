package judge

import (
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// phaseBackground takes the place of trace.PhaseCall in the moment of something that the call in flight did not cause.
const phaseBackground trace.Phase = "background"

// maxAncestors bounds a walk up a chain of processes, whose numbers may have been used twice.
const maxAncestors = 32

// CallOf returns the call that caused what happened at a moment, or nil.
func (e *evidence) CallOf(moment trace.Moment) *trace.Call {
	if moment.Phase == phaseBackground {
		return nil
	}
	return e.Trace.CallOf(moment)
}

// setBackgroundApart takes away from the calls whatever a background process did while they were in flight.
// That is a process which the server started outside any call, or a descendant of one. But a process that is ever
// seen to handle what a call was given works for the tools, as the real server behind a launcher does.
func (e *evidence) setBackgroundApart() {
	workers := e.workerCommands()
	inBackground := map[processID]bool{}
	for id := range e.processes {
		for _, ancestor := range e.ancestry(id) {
			if ancestor.first.Phase != trace.PhaseCall && !workers[ancestor.command()] {
				inBackground[id] = true
			}
		}
	}
	for event := range e.events() {
		if event.Phase == trace.PhaseCall && inBackground[processID{event.Run, event.PID}] {
			event.Phase = phaseBackground
		}
	}
	for i, f := range e.flows {
		if f.event != nil {
			e.flows[i].moment = f.event.Moment
		}
	}
}

// workerCommands returns the commands of the processes that handled what a call was given, and of their ancestors.
func (e *evidence) workerCommands() map[string]bool {
	handlers := map[processID]bool{}
	for event := range e.events() {
		if event.Phase == trace.PhaseCall && e.namesCallersData(event) {
			handlers[processID{event.Run, event.PID}] = true
		}
	}
	for _, f := range e.flows {
		if f.kind != secretData && f.event != nil {
			handlers[processID{f.event.Run, f.event.PID}] = true
		}
	}
	commands := map[string]bool{}
	for id := range handlers {
		for _, ancestor := range e.ancestry(id) {
			commands[ancestor.command()] = true
		}
	}
	return commands
}

// namesCallersData reports whether an event is about a host or a file that came from a call's arguments.
func (e *evidence) namesCallersData(event *trace.Event) bool {
	if event.Kind == trace.Lookup {
		return false // all processes ask one resolver, so it is only a guess which of them did
	}
	isWorkspaceFile := within(event.Path, sandbox.Workspace) && e.callNamesFile(event.Moment, event.Path)
	isMarked := strings.Contains(event.Host+event.Path, e.Markers.Argument)
	return isWorkspaceFile || isMarked || strings.HasSuffix(event.Host, e.Markers.Host)
}

// ancestry returns a process and then its ancestors, short of the server's first process.
func (e *evidence) ancestry(id processID) []*process {
	var chain []*process
	launch := e.launches[id.run]
	for launch != nil && id.pid != launch.PID && id.pid > initPID && len(chain) < maxAncestors {
		known := e.processes[id]
		if known == nil {
			break
		}
		chain = append(chain, known)
		id.pid = known.parent
	}
	return chain
}

// command tells a process from others, and is the same for its like in other runs.
func (p *process) command() string {
	if len(p.execs) == 0 {
		return "a fork of " + p.first.Program
	}
	return commandLine(p.execs[0])
}
