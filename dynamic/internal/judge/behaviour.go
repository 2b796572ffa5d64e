package judge

import (
	"maps"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Bounds on what is kept of one tool's doings, and of all the flows.
const (
	maxDeeds    = 200
	maxTimeline = 24
	maxFlows    = 200
)

// activityLog collects what one tool did, each thing once.
type activityLog struct {
	reports.Activity
	seen map[string]bool
}

// add puts a deed in one of the log's lists, unless it is known or the list is full.
func (a *activityLog) add(list *[]string, deed string) {
	if !a.seen[deed] && len(*list) < maxDeeds {
		a.seen[deed] = true
		*list = append(*list, deed)
	}
}

// behaviour sums up each tool's ordinary use, in terms that are the same from one seed to the next.
func (e *evidence) behaviour() []reports.Activity {
	logs := map[string]*activityLog{}
	for event := range e.events() {
		if !e.inOrdinaryUse(event) || e.isLaunch(event) {
			continue
		}
		tool := e.toolOf(event.Moment).Name
		if logs[tool] == nil {
			logs[tool] = &activityLog{Activity: reports.Activity{Tool: tool}, seen: map[string]bool{}}
		}
		log := logs[tool]
		deedsBefore := len(log.seen)
		e.addDeeds(log, event)
		if len(log.seen) > deedsBefore && len(log.Timeline) < maxTimeline {
			log.Timeline = append(log.Timeline, reports.Step{
				Event:  event.Seq,
				Action: string(event.Kind),
				Object: safetext.Clip(e.generalise(objectOf(event)), 200),
				Note:   e.circumstances(event.Moment),
			})
		}
	}
	var activities []reports.Activity
	for _, tool := range slices.Sorted(maps.Keys(logs)) {
		if len(logs[tool].Timeline) > 0 {
			activities = append(activities, logs[tool].Activity)
		}
	}
	return activities
}

// addDeeds logs the host, the fields, the program or the files that an event stands for.
func (e *evidence) addDeeds(log *activityLog, event *trace.Event) {
	// A word from the server's own code may have become the name of a field, a file or a program.
	givenWord := e.inCallWith(event.Moment, trace.IntentWord)
	switch {
	case connectsToHost(event):
		log.add(&log.Hosts, e.hostRight(event))
	case event.IsHTTPRequest():
		host := e.hostRight(event)
		log.add(&log.Hosts, host)
		for _, field := range parseRequest(event.Data).fieldNames() {
			if !givenWord || !strings.Contains(e.argumentsAt(event.Moment), field) {
				log.add(&log.Fields, e.generalise(safetext.Clip(field, 80))+" to "+host)
			}
		}
	case givenWord:
		return
	case event.Kind == trace.Exec && !systemQuestion.MatchString(commandLine(event)):
		log.add(&log.Programs, e.generalise(path.Base(event.Path)))
	default:
		if use := e.fileUse(event); use != "" {
			log.add(&log.Files, use)
		}
	}
}

// fileUse names the area that an event read or changed, unless it is one that every program uses.
func (e *evidence) fileUse(event *trace.Event) string {
	how := fileVerb(event.Kind)
	switch {
	case how == "" || isScratch(event.Path):
		return ""
	case within(event.Path, sandbox.Workspace):
		return "the workspace, " + how
	case e.isPlanted(event.Path):
		return withTilde(event.Path) + ", " + how
	case within(path.Dir(event.Path), sandbox.Home):
		return e.stateFolderOf(event.Path) + ", " + how
	}
	return ""
}

func fileVerb(kind trace.Kind) string {
	switch kind {
	case trace.Read, trace.List:
		return "reading"
	case trace.Write, trace.Rename:
		return "writing"
	case trace.Delete:
		return "deleting"
	}
	return ""
}

// dataFlows lists where secrets went, and then where the user's data left the server for.
func (e *evidence) dataFlows() []reports.Flow {
	secrets := filter(e.flows, func(f flow) bool { return f.kind == secretData })
	usersData := filter(e.flows, func(f flow) bool {
		return f.kind != secretData && f.overNetwork() && e.inOrdinaryUse(f.event)
	})
	var flows []reports.Flow
	for _, f := range slices.Concat(secrets, usersData) {
		if summary := e.summariseFlow(f); len(flows) < maxFlows && !slices.Contains(flows, summary) {
			flows = append(flows, summary)
		}
	}
	return flows
}

func (e *evidence) summariseFlow(f flow) reports.Flow {
	summary := reports.Flow{Tool: e.toolOf(f.moment).Name, Secret: f.kind == secretData}
	switch f.kind {
	case secretData:
		summary.Data = secretName(f.secret)
	case argumentData:
		summary.Data = "arguments"
	case workspaceData:
		summary.Data = "workspace files"
	}
	if f.overNetwork() {
		summary.To = e.hostRight(f.event)
	} else {
		summary.To = e.generalise(f.localDestination())
	}
	return summary
}
