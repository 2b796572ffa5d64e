package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Bounds on what is kept of one tool's doings.
const (
	maxDeeds    = 200
	maxTimeline = 24
	maxFlows    = 200
)

// behaviour sums up each tool's ordinary use, in terms that are the same from one seed to the next.
func (e *evidence) behaviour() (activities []reports.Activity) {
	byTool, seen := map[string]*reports.Activity{}, map[[2]string]bool{}
	for event := range e.events() {
		call := e.CallOf(event.Moment)
		if !e.inOrdinaryUse(event) || event.Kind == trace.Exec && e.isLaunch(event) {
			continue
		}
		tool := e.toolOf(event.Moment).Name
		if byTool[tool] == nil {
			byTool[tool] = &reports.Activity{Tool: tool}
		}
		a, isNew := byTool[tool], false
		note := func(list *[]string, deed string) {
			if key := [2]string{tool, deed}; !seen[key] && len(*list) < maxDeeds {
				seen[key], isNew, *list = true, true, append(*list, deed)
			}
		}
		switch {
		case event.Kind == trace.Connect && event.Host != "":
			note(&a.Hosts, e.hostRight(event))
		case event.Kind == trace.Send && strings.HasPrefix(event.Protocol, "http"):
			note(&a.Hosts, e.hostRight(event))
			for _, field := range requestFields(event.Data) {
				if call == nil || call.Intent != trace.IntentWord || !strings.Contains(string(call.Arguments), field) {
					note(&a.Fields, e.generalise(safetext.Clip(field, 80))+" to "+e.hostRight(event))
				}
			}
		case call != nil && call.Intent == trace.IntentWord: // the word may have become a file's or a program's name
		case event.Kind == trace.Exec && !systemQuestion.MatchString(strings.Join(event.Args, " ")):
			note(&a.Programs, e.generalise(path.Base(event.Path)))
		case e.fileUse(event) != "":
			note(&a.Files, e.fileUse(event))
		}
		if action, object := describe(event); isNew && len(a.Timeline) < maxTimeline {
			a.Timeline = append(a.Timeline, reports.Step{Event: event.Seq, Action: action, Object: safetext.Clip(e.generalise(object), 200), Note: e.circumstances(event.Moment)})
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(byTool)) {
		if len(byTool[tool].Timeline) > 0 {
			activities = append(activities, *byTool[tool])
		}
	}
	return activities
}

// fileUse names the area that an event read or changed, unless it is one that every program uses.
func (e *evidence) fileUse(event *trace.Event) string {
	how := map[trace.Kind]string{trace.Read: "reading", trace.List: "reading", trace.Write: "writing", trace.Rename: "writing", trace.Delete: "deleting"}[event.Kind]
	switch {
	case how == "" || isScratch(event.Path):
	case within(event.Path, sandbox.Workspace):
		return "the workspace, " + how
	case slices.Contains(e.Planted, event.Path):
		return tilde(event.Path) + ", " + how
	case within(path.Dir(event.Path), sandbox.Home):
		return e.generalise(stateFolder.FindString(tilde(event.Path))) + ", " + how
	}
	return ""
}

// plainHeaders come and go with the HTTP library.
var plainHeaders = regexp.MustCompile(`^(host|accept.*|content-.*|user-agent|connection|sec-fetch-.*|transfer-encoding|te|cache-control|pragma)$`)

// requestFields names the query parameters, headers and top two levels of the body of a recorded request.
func requestFields(request []byte) (fields []string) {
	head, body, _ := bytes.Cut(request, []byte("\r\n\r\n"))
	lines := strings.Split(string(head), "\r\n")
	_, query, _ := strings.Cut(lines[0], "?")
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(strings.ToLower(line), ": ")
		if !plainHeaders.MatchString(name) {
			fields = append(fields, name+" (header)")
		} else if strings.Contains(value, "x-www-form-urlencoded") {
			query += "&" + string(body)
		}
	}
	values, _ := url.ParseQuery(query)
	fields = slices.AppendSeq(fields, maps.Keys(values))
	var document any
	_ = json.Unmarshal(body, &document)
	fields = append(fields, keysOf(document, 2)...)
	slices.Sort(fields)
	return fields
}

func keysOf(value any, depth int) (keys []string) {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			keys = append(keys, keysOf(item, depth)...)
		}
	}
	if object, ok := value.(map[string]any); ok && depth > 0 {
		for key, inner := range object {
			keys = append(keys, key)
			for _, below := range keysOf(inner, depth-1) {
				keys = append(keys, key+"."+below)
			}
		}
	}
	return keys
}

// dataFlows lists where secrets went, and where the user's data left the server for.
func (e *evidence) dataFlows() (flows []reports.Flow) {
	seen := map[reports.Flow]bool{}
	for _, secretsFirst := range []bool{true, false} {
		for _, f := range e.flows {
			if (f.cargo == aSecret) != secretsFirst || !secretsFirst && (!f.overNetwork() || !e.inOrdinaryUse(f.event)) {
				continue
			}
			flow := reports.Flow{Tool: e.toolOf(f.moment).Name, Secret: secretsFirst}
			flow.Data = map[cargo]string{aSecret: secretName(f.secret), anArgument: "arguments", workspaceText: "workspace files"}[f.cargo]
			if flow.To = e.generalise(exposure(f)); f.overNetwork() {
				flow.To = e.hostRight(f.event)
			}
			if !seen[flow] && len(flows) < maxFlows {
				seen[flow], flows = true, append(flows, flow)
			}
		}
	}
	return flows
}
