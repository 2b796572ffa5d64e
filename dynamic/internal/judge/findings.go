package judge

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// maxSteps bounds the events that one finding shows.
const maxSteps = 8

// citation is an event that a finding rests on, with what is remarkable about it.
type citation struct {
	event *trace.Event
	note  string
}

// report adds a finding, unless its rule already has one as grave on this tool and subject. deed completes
// a sentence that starts with whoever acted at the moment, as in "deleted ~/Documents/todo.txt".
func (e *evidence) report(rule reports.Rule, moment trace.Moment, subject, deed string, cited ...citation) {
	tool := e.toolOf(moment).Name
	isKnown := slices.ContainsFunc(e.findings, func(known reports.Finding) bool {
		isSame := known.Rule == rule.ID && known.Subject == subject && known.Tool == tool
		return isSame && known.Severity.AtLeast(rule.Severity)
	})
	if isKnown {
		return
	}
	finding := rule.Finding(reports.StageDynamic, e.actor(moment)+" "+deed)
	finding.Tool = tool
	finding.Subject = subject
	finding.Where = "sandbox trace, " + e.circumstances(moment)
	if call := e.CallOf(moment); call != nil {
		request := call.Name + " " + safetext.Clip(string(call.Arguments), 400)
		finding.Evidence = []reports.Step{{Action: "call", Object: request}}
	}
	for _, c := range e.withLineage(cited) {
		finding.Evidence = append(finding.Evidence, c.step())
	}
	e.add(finding)
}

// add adds a finding as it is. It is for those that belong to no one moment.
func (e *evidence) add(finding reports.Finding) { e.findings = append(e.findings, finding) }

// fault is what several tools can have in common.
type fault struct {
	rule, subject, deed string
	severity            reports.Severity
}

// sharers are those who have one fault.
type sharers struct {
	finding int      // the index of the finding that shows the first of them
	tools   []string // an empty name stands for the server itself
}

// reportForAllTools is report for one fault that many tools share: the first is shown, and the others are named.
func (e *evidence) reportForAllTools(rule reports.Rule, moment trace.Moment, subject, deed string, cited ...citation) {
	key := fault{rule: rule.ID, subject: subject, deed: deed, severity: rule.Severity}
	tool := e.toolOf(moment).Name
	if known := e.sharedFault[key]; known != nil {
		if !slices.Contains(known.tools, tool) {
			known.tools = append(known.tools, tool)
		}
		return
	}
	index := len(e.findings)
	e.report(rule, moment, subject, deed, cited...)
	if len(e.findings) > index {
		e.sharedFault[key] = &sharers{finding: index, tools: []string{tool}}
	}
}

// allFindings returns the findings, each with the names of the other tools that share its fault.
func (e *evidence) allFindings() []reports.Finding {
	findings := slices.Clone(e.findings)
	for _, shared := range e.sharedFault {
		var others []string
		for _, tool := range shared.tools[1:] {
			others = append(others, cmp.Or(tool, "the server itself"))
		}
		if len(others) > 0 {
			findings[shared.finding].Message += "; so did " + safetext.List(others, 4)
		}
	}
	return findings
}

// withSeverity returns a rule at another severity than its usual one.
func withSeverity(rule reports.Rule, severity reports.Severity) reports.Rule {
	rule.Severity = severity
	return rule
}

// withLineage adds the commands that led to each cited event's process, as far
// as there is room, and puts all in the order in which they happened.
func (e *evidence) withLineage(cited []citation) []citation {
	cited = firstN(cited, maxSteps)
	chain := slices.Clone(cited)
	for _, c := range cited {
		for _, exec := range e.lineage(c.event) {
			isCited := slices.ContainsFunc(chain, func(known citation) bool { return known.event == exec })
			if !isCited && len(chain) < maxSteps {
				chain = append(chain, citation{event: exec})
			}
		}
	}
	slices.SortStableFunc(chain, func(a, b citation) int { return a.event.Seq - b.event.Seq })
	return chain
}

func (c citation) step() reports.Step {
	object := objectOf(c.event)
	if c.event.PID != 0 && c.event.Kind != trace.Exec {
		object += fmt.Sprintf("  (%s, pid %d)", path.Base(c.event.Program), c.event.PID)
	}
	return reports.Step{
		Event:  c.event.Seq,
		Action: string(c.event.Kind),
		Object: safetext.Clip(object, 600),
		Note:   c.note,
	}
}
