package reports

import (
	"cmp"
	"crypto/sha256"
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

type jsonObject = map[string]any

// sarifScores gives each severity a score in the range by which GitHub ranks it the same.
var sarifScores = map[Severity]string{Critical: "9.5", High: "8.0", Medium: "5.5", Low: "2.0", Info: "0.1"}

// sarifEscapes keeps a message as text. In SARIF, brackets make a link and braces make a placeholder.
var sarifEscapes = strings.NewReplacer(
	`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}", "<", "‹", ">", "›", "@", "＠",
)

// notChecked is the rule under which gaps are shown. They bar a pass, and so must not leave the page empty.
var notChecked = Rule{
	ID:       "not-checked",
	Severity: Medium,
	Summary:  "Something that should have been seen was not.",
	Risk:     "What was not seen is not clean, so a person must look.",
	Fix:      "give the server what it needs in vet.yaml",
}

func (b Batch) writeSARIF(w io.Writer) error {
	rules, results := b.sarifRulesAndResults()
	notifications := []jsonObject{}
	for _, failure := range b.Failures {
		message := sarifMessage(failure.Target + ": " + failure.Error)
		notifications = append(notifications, jsonObject{"level": "error", "message": message})
	}
	run := jsonObject{
		"language":          "en-US",
		"newlineSequences":  []string{"\r\n", "\n"},
		"tool":              jsonObject{"driver": jsonObject{"name": "vet", "language": "en-US", "rules": rules}},
		"automationDetails": jsonObject{"id": "vet/"},
		"results":           results,
		"invocations": []jsonObject{{
			"executionSuccessful":        len(b.Failures) == 0,
			"toolExecutionNotifications": notifications,
		}},
	}
	return writeIndented(w, jsonObject{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs":    []jsonObject{run},
	})
}

// sarifRulesAndResults returns a result for each finding and gap, and the rules that those results refer to.
func (b Batch) sarifRulesAndResults() (rules, results []jsonObject) {
	ruleIndex := map[string]int{}
	for _, r := range b.Reports {
		for _, f := range firstOf(r.findingsAndGaps(), maxSARIFResults-len(results)) {
			if _, listed := ruleIndex[f.Rule]; !listed {
				ruleIndex[f.Rule] = len(rules)
				rules = append(rules, b.sarifRule(f))
			}
			results = append(results, b.sarifResult(r, f, ruleIndex[f.Rule]))
		}
	}
	return orEmpty(rules), orEmpty(results)
}

// findingsAndGaps returns the findings that are shown, and then one more for each gap.
// A waived one is left out: GitHub ignores SARIF's suppressions, and would keep its alert open at its rule's severity.
func (r *Report) findingsAndGaps() []Finding {
	findings := slices.DeleteFunc(r.shownFindings(), func(f Finding) bool { return f.Waiver != nil })
	for _, gap := range r.Coverage.gapSentences() {
		finding := notChecked.Finding(StageDynamic, gap)
		finding.ID, _, _ = strings.Cut(gap, ":")
		findings = append(findings, finding)
	}
	return findings
}

func sarifMessage(text string) jsonObject {
	return jsonObject{"text": sarifEscapes.Replace(safetext.Defanged(safetext.Clip(text, 2000)))}
}

// sarifRule describes the rule of a finding. GitHub has a severity only for a rule and none for each result,
// so the rule takes that of its first finding, which is its gravest in that report.
func (b Batch) sarifRule(first Finding) jsonObject {
	rule := notChecked
	if at := slices.IndexFunc(b.Rules, func(r Rule) bool { return r.ID == first.Rule }); at >= 0 {
		rule = b.Rules[at]
	}
	return jsonObject{
		"id":                   first.Rule,
		"name":                 first.Rule,
		"shortDescription":     jsonObject{"text": rule.Summary},
		"fullDescription":      jsonObject{"text": safetext.Clip(rule.Risk, maxSARIFDescription)},
		"help":                 jsonObject{"text": "Fix: " + rule.Fix + "."},
		"defaultConfiguration": jsonObject{"level": first.level()},
		"properties": jsonObject{
			"tags":              []string{"security"},
			"security-severity": sarifScores[first.Severity],
		},
	}
}

func (b Batch) sarifResult(r *Report, f Finding, ruleIndex int) jsonObject {
	location := b.Locate(r, &f)
	message := r.Name + ": " + f.Message
	if f.Quote != nil {
		message += ": “" + f.Quote.Text + "”"
	}
	fingerprint := fmt.Sprintf("%.8x:1", sha256.Sum256([]byte(r.Name+"\x00"+f.ID)))
	return jsonObject{
		"ruleId":              f.Rule,
		"ruleIndex":           ruleIndex,
		"level":               f.level(),
		"message":             sarifMessage(message),
		"locations":           []jsonObject{sarifLocation(location)},
		"partialFingerprints": jsonObject{"primaryLocationLineHash": fingerprint},
	}
}

func sarifLocation(location Location) jsonObject {
	file := url.URL{Path: location.File}
	line := cmp.Or(location.Line, 1)
	return jsonObject{"physicalLocation": jsonObject{
		"artifactLocation": jsonObject{"uri": file.String()},
		"region":           jsonObject{"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2},
	}}
}
