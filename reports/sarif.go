package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// GitHub shows no more results than this, and takes no longer descriptions.
const (
	maxSARIFResults     = 5000
	maxSARIFDescription = 1000
)

type object = map[string]any

var (
	sarifScores = map[Severity]string{Critical: "9.5", High: "8.0", Medium: "5.5", Low: "2.0", Info: "0.1"}
	// In a message, brackets make a link and braces a placeholder.
	sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}", "<", "‹", ">", "›", "@", "＠")
)

// notChecked stands for gaps, which bar a pass and so must not leave the page empty.
var notChecked = Rule{
	ID: "not-checked", Severity: Medium, Summary: "Something that should have been seen was not.",
	Risk: "What was not seen is not clean, so a person must look.", Fix: "give the server what it needs in vet.yaml",
}

func (b Batch) writeSARIF(w io.Writer) error {
	rules, results, notices := []object{}, []object{}, []object{}
	var used []string
	for _, r := range b.Reports {
		findings := slices.Clone(r.shownFindings())
		for _, gap := range r.Coverage.gapSentences() {
			finding := notChecked.Finding(StageDynamic, gap)
			finding.ID, _, _ = strings.Cut(gap, ":")
			findings = append(findings, finding)
		}
		for _, f := range findings[:min(len(findings), maxSARIFResults-len(results))] {
			if !slices.Contains(used, f.Rule) {
				used, rules = append(used, f.Rule), append(rules, b.sarifRule(f))
			}
			results = append(results, b.sarifResult(r, f, slices.Index(used, f.Rule)))
		}
	}
	for _, f := range b.Failures {
		notices = append(notices, object{"level": "error", "message": sarifText(f.Target + ": " + f.Error)})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"language": "en-US", "newlineSequences": []string{"\r\n", "\n"},
		"tool": object{"driver": object{"name": "vet", "language": "en-US", "rules": rules}}, "automationDetails": object{"id": "vet/"}, "results": results,
		"invocations": []object{{"executionSuccessful": len(notices) == 0, "toolExecutionNotifications": notices}},
	}}})
}

func sarifText(text string) object {
	return object{"text": sarifEscapes.Replace(safetext.Unlinked(safetext.Clip(text, 2000)))}
}

// sarifRule takes its severity from the rule's first finding, which is its gravest: GitHub has none for each result.
func (b Batch) sarifRule(first Finding) object {
	rule := notChecked
	if at := slices.IndexFunc(b.Rules, func(r Rule) bool { return r.ID == first.Rule }); at >= 0 {
		rule = b.Rules[at]
	}
	return object{
		"id": first.Rule, "name": first.Rule, "shortDescription": object{"text": rule.Summary},
		"fullDescription": object{"text": safetext.Clip(rule.Risk, maxSARIFDescription)}, "help": object{"text": "Fix: " + rule.Fix + "."},
		"defaultConfiguration": object{"level": first.level()},
		"properties":           object{"tags": []string{"security"}, "security-severity": sarifScores[first.Severity]},
	}
}

func (b Batch) sarifResult(r *Report, f Finding, ruleIndex int) object {
	at, message := b.Locate(r, &f), r.Name+": "+f.Message
	if f.Quote != nil {
		message += ": “" + f.Quote.Text + "”"
	}
	line := cmp.Or(at.Line, 1)
	result := object{
		"ruleId": f.Rule, "ruleIndex": ruleIndex, "level": f.level(), "message": sarifText(message),
		"locations": []object{{"physicalLocation": object{
			"artifactLocation": object{"uri": (&url.URL{Path: at.File}).String()},
			"region":           object{"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2},
		}}},
		"partialFingerprints": object{"primaryLocationLineHash": fmt.Sprintf("%.8x:1", sha256.Sum256([]byte(r.Name+"\x00"+f.ID)))},
	}
	if f.Waiver != nil {
		result["suppressions"] = []object{{"kind": "external", "justification": safetext.Shown(f.Waiver.Reason)}}
	}
	return result
}
