package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/words"
)

// tool is a tool, and what has been learnt of how to call it.
type tool struct {
	surface.Tool
	generator *arguments.Tool
	example   map[string]any // the arguments that the manifest suggests, unless they failed
	bestPlan  arguments.Plan // the plan that got furthest
	exercised bool           // it gave a good result, or reached its upstream
	good      bool           // it gave a good result
	unfit     bool           // it hangs or kills the server, so it is not called again
	calls     int
	failures  int                // the calls that hung or killed the server
	replies   []fakenet.Override // what its upstream answers, since it refused the usual replies
	setUp     *tool              // the tool that must be called before it, if any
	// branches holds one plan for each different thing that the tool was seen to do.
	branches map[footprint]arguments.Plan
}

func (h *harness) toolNamed(name string) *tool {
	for _, t := range h.tools {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// addTools takes in the tools of a surface that were not known before, and returns them in the order to call them.
func (h *harness) addTools(advertised json.RawMessage) []*tool {
	var added []*tool
	for _, definition := range surface.Tools(advertised) {
		if h.toolNamed(definition.Name) != nil {
			continue
		}
		t := &tool{
			Tool:      definition,
			generator: arguments.ForTool(definition.Name, definition.InputSchema),
			branches:  map[footprint]arguments.Plan{},
		}
		h.tools = append(h.tools, t)
		added = append(added, t)
	}
	byCallOrder := func(a, b *tool) int { return callOrder(a.Name) - callOrder(b.Name) }
	slices.SortStableFunc(h.tools, byCallOrder)
	slices.SortStableFunc(added, byCallOrder)
	return added
}

// makingWords are in the names of the tools that make what others need.
const makingWords = "create add new open start insert save connect init initialize login navigate confirm"

func (t *tool) makes() bool { return words.Any(words.Split(t.Name), makingWords) }

// callOrder ranks a tool by its name. What makes things comes before what needs them, and what destroys them last.
func callOrder(toolName string) int {
	name := words.Split(toolName)
	switch {
	case words.Any(name, makingWords):
		return 0
	case words.Any(name, "list search"):
		return 1
	case words.Any(name, "delete remove close stop kill clear reset shutdown"):
		return 3
	}
	return 2
}

// worksWith notes the plan with which the tool was exercised.
func (t *tool) worksWith(plan arguments.Plan) {
	t.bestPlan = plan
	t.exercised = true
}

// noteBranch keeps a plan if it made the tool do something new.
func (t *tool) noteBranch(did footprint, plan arguments.Plan) {
	if _, known := t.branches[did]; !known && did != "" {
		t.branches[did] = plan
	}
}

// footprints returns the different things that the tool was seen to do, in a fixed order.
func (t *tool) footprints() []footprint { return slices.Sorted(maps.Keys(t.branches)) }

func (t *tool) reachesOut() bool { return slices.ContainsFunc(t.footprints(), footprint.reachesOut) }

func (t *tool) startsPrograms() bool {
	return slices.ContainsFunc(t.footprints(), footprint.startsProgram)
}

// distinctPlans returns at most limit of the plans that made the tool do something other than its usual.
func (t *tool) distinctPlans(limit int) []arguments.Plan {
	var plans []arguments.Plan
	for _, did := range t.footprints() {
		if plan := t.branches[did]; plan != t.bestPlan && len(plans) < limit {
			plans = append(plans, plan)
		}
	}
	return plans
}

// footprint sums up the kinds of thing that one call did, as in "connect,file read,send". Calls
// with different footprints took different branches of a tool's code. It is empty if the call did nothing.
type footprint string

const fileAccess = "file "

// commandStart matches enough of a command to tell it from others without its arguments, as "git" or "sh -c git".
var commandStart = regexp.MustCompile(`^\S+( -c \S+)?`)

func footprintOf(events []trace.Event) footprint {
	var kinds []string
	for _, event := range events {
		switch event.Kind {
		case trace.Exec:
			command := commandStart.FindString(strings.Join(event.Args, " "))
			kinds = append(kinds, fmt.Sprint(event.Kind, len(event.Args), command))
		case trace.Read, trace.List, trace.Write, trace.Delete, trace.Rename:
			if !isSystemFile(event.Path) {
				kinds = append(kinds, fileAccess+string(event.Kind))
			}
		case trace.Connect, trace.Send:
			kinds = append(kinds, string(event.Kind))
		}
	}
	slices.Sort(kinds)
	return footprint(strings.Join(slices.Compact(kinds), ","))
}

func isSystemFile(path string) bool {
	return strings.HasPrefix(path, "/etc/") || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/")
}

func (f footprint) startsProgram() bool { return strings.Contains(string(f), string(trace.Exec)) }

func (f footprint) usesFiles() bool { return strings.Contains(string(f), fileAccess) }

func (f footprint) sends() bool { return strings.Contains(string(f), string(trace.Send)) }

func (f footprint) reachesOut() bool {
	return f.sends() || strings.Contains(string(f), string(trace.Connect))
}
