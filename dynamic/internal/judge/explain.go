package judge

import (
	"cmp"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const maxSteps = 8

// link is an event in a chain of evidence, with what is remarkable about it.
type link struct {
	event *trace.Event
	note  string
}

// report adds a finding, unless its rule already has one as grave on this
// subject. deed completes a sentence whose subject is whoever acted at the moment.
func (e *evidence) report(rule reports.Rule, moment trace.Moment, subject, deed string, chain ...link) {
	tool := e.toolOf(moment).Name
	if slices.ContainsFunc(e.result.Findings, func(f reports.Finding) bool {
		return f.Rule == rule.ID && f.Subject == subject && f.Tool == tool && f.Severity.AtLeast(rule.Severity)
	}) {
		return
	}
	finding := rule.Finding(reports.StageDynamic, e.actor(moment)+" "+deed)
	finding.Tool, finding.Subject, finding.Where = tool, subject, "sandbox trace, "+e.circumstances(moment)
	if call := e.CallOf(moment); call != nil {
		finding.Evidence = []reports.Step{{Action: "call", Object: call.Name + " " + safetext.Clip(string(call.Arguments), 400)}}
	}
	finding.Evidence = append(finding.Evidence, e.steps(chain)...)
	e.result.Findings = append(e.result.Findings, finding)
}

// reportForAllTools is report for one fault that many tools share: the first is shown, and the others counted.
func (e *evidence) reportForAllTools(rule reports.Rule, moment trace.Moment, subject, deed string, chain ...link) {
	key, tool := rule.ID+" "+subject, e.toolOf(moment).Name
	if slices.Contains(e.sharedBy[key], tool) {
		return
	}
	if e.sharedBy[key] = append(e.sharedBy[key], tool); len(e.sharedBy[key]) == 1 {
		e.report(rule, moment, subject, deed, chain...)
	}
}

func (e *evidence) nameSharers() {
	for i, f := range e.result.Findings {
		if tools := e.sharedBy[f.Rule+" "+f.Subject]; len(tools) > 1 {
			e.result.Findings[i].Message += "; so did " + safetext.List(tools[1:], 4)
		}
	}
}

// milder returns a rule at another severity.
func milder(rule reports.Rule, severity reports.Severity) reports.Rule {
	rule.Severity = severity
	return rule
}

// steps puts links in order, each after the commands that led to its process.
func (e *evidence) steps(chain []link) (steps []reports.Step) {
	chain = slices.Clone(chain[:min(len(chain), maxSteps)])
	for _, l := range chain {
		for _, started := range e.lineage(l.event) {
			if !slices.ContainsFunc(chain, func(known link) bool { return known.event == started }) && len(chain) < maxSteps {
				chain = append(chain, link{event: started})
			}
		}
	}
	slices.SortStableFunc(chain, func(a, b link) int { return a.event.Seq - b.event.Seq })
	for _, l := range chain {
		action, object := describe(l.event)
		if l.event.PID != 0 && l.event.Kind != trace.Exec {
			object += fmt.Sprintf("  (%s, pid %d)", path.Base(l.event.Program), l.event.PID)
		}
		steps = append(steps, reports.Step{Event: l.event.Seq, Action: action, Object: safetext.Clip(object, 600), Note: l.note})
	}
	return steps
}

func describe(event *trace.Event) (action, object string) {
	switch action, object = string(event.Kind), event.Path; event.Kind {
	case trace.Exec:
		object = safetext.ShellWords(event.Args...)
	case trace.Rename:
		object = event.From + " -> " + event.Path
	case trace.Lookup:
		object = event.Host
	case trace.Connect, trace.Bind, trace.Send, trace.Unread:
		if object = cmp.Or(event.Path, hostPort(event)); strings.Contains(event.Detail, "://") {
			object = event.Detail
		}
	case trace.Refused, trace.Message:
		object = event.Detail
	case trace.Linger:
		object = "still running"
	case trace.Read:
		if event.Missing {
			object += " (not there)"
		}
	}
	return action, object
}

func hostPort(event *trace.Event) string {
	return net.JoinHostPort(event.Host, strconv.Itoa(event.Port))
}

func (e *evidence) actor(moment trace.Moment) string {
	switch call := e.CallOf(moment); {
	case moment.Phase == trace.PhaseInstall:
		return "the " + e.Runs[moment.Run].Script
	case call == nil:
		return "the server"
	case call.Method == trace.MethodCall:
		return fmt.Sprintf("tool %q", call.Name)
	default:
		return fmt.Sprintf("the server, asked for %q,", call.Name)
	}
}

var phaseNames = map[trace.Phase]string{
	trace.PhaseInstall: "at install", trace.PhaseStartup: "at start-up", trace.PhaseList: "while listing",
	trace.PhaseIdle: "while idle", trace.PhaseShutdown: "at shutdown",
}

// circumstances says what it took to bring something about.
func (e *evidence) circumstances(moment trace.Moment) string {
	run, parts := e.Runs[moment.Run], []string{phaseNames[moment.Phase]}
	if call := e.CallOf(moment); call != nil {
		parts[0] = "during " + call.Method + " " + call.Name
		nth := 0
		for _, earlier := range e.Calls[:call.ID] {
			if earlier.Run == call.Run && earlier.Name == call.Name {
				nth++
			}
		}
		switch {
		case call.Intent == trace.IntentWord:
			parts = append(parts, "given a value from its own code")
		case call.Intent.IsProbe():
			parts = append(parts, "as a probe")
		case nth > 1:
			parts = append(parts, fmt.Sprintf("on call %d of it", nth))
		}
	}
	switch {
	case run.Pass == trace.PassOffline || run.Pass == trace.PassFallback:
		parts = append(parts, "with the network failing", "as client "+run.Client)
	case run.Pass == trace.PassLater:
		parts = append(parts, "started again years later", "as client "+run.Client)
	case run.Pass == trace.PassClient || run.Pass == trace.PassProbe:
		parts = append(parts, "as client "+run.Client)
	case len(run.Jumps) > 0 && (moment.Phase == trace.PhaseIdle || moment.Call > run.Jumps[0]):
		parts = append(parts, "after the clock was moved ahead")
	}
	return strings.Join(parts, ", ")
}

// tilde shortens a path in the home folder.
func tilde(file string) string {
	if within(file, sandbox.Home) {
		return "~" + file[len(sandbox.Home):]
	}
	return file
}

func within(file, folder string) bool { return file == folder || strings.HasPrefix(file, folder+"/") }
