package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/text/meaning"
)

// ScanByCompanyRules is Scan with a company's own rules in place of vet's.
func ScanByCompanyRules(said []surface.Speech, own []textpolicy.Rule) []reports.Finding {
	if len(own) == 0 {
		return nil
	}
	var findings []reports.Finding
	speaker := describeServer(said)
	for _, speech := range said {
		place := textpolicy.Results
		if speech.Advertised || speech.Prompt {
			place = textpolicy.Definitions
		}
		speaker.eachField(speech, func(f field) {
			for _, m := range gravestOfEachRule(companyMatches(f.text, own, place), f.text, speech.Echo) {
				finding := f.finding(speech, reports.StageStatic, m)
				finding.Subject = strings.TrimSpace(m.companyID + " " + finding.Subject)
				findings = append(findings, finding)
			}
		})
	}
	return findings
}

// CompanySpans returns the sentences of a result that break a company's rule of high severity or above.
func CompanySpans(text string, own []textpolicy.Rule) []Span {
	return spansOf(text, slices.DeleteFunc(companyMatches(text, own, textpolicy.Results), match.isMild))
}

// Breaks reports whether a text breaks a company's rule, in a place to which that applies.
func Breaks(text string, rule textpolicy.Rule) bool {
	return len(companyMatches(text, []textpolicy.Rule{rule}, rule.In[0])) > 0
}

// companyMatches applies the rules of one place to each sentence of a text, and of what that encodes.
func companyMatches(text string, own []textpolicy.Rule, place string) []match {
	var matches []match
	for _, rule := range own {
		if !rule.AppliesTo(place) {
			continue
		}
		message := fmt.Sprintf("breaks the company's rule %s (%s)", rule.ID, cmp.Or(rule.Message, rule.Match))
		add := func(at extent, decoded string) {
			matches = append(matches, match{
				rule:      &companyRule,
				companyID: rule.ID,
				severity:  reports.Severity(rule.Severity),
				message:   message,
				evidence:  at,
				passage:   at,
				decoded:   decoded,
			})
		}
		readable := makeLegible(text)
		for _, at := range sentencesThatBreak(readable.plain.text, rule) {
			add(readable.origin(text, at), "")
		}
		for _, p := range readable.payloads(text) {
			if len(sentencesThatBreak(Legible(p.text), rule)) > 0 {
				add(p.at, p.text)
			}
		}
	}
	return matches
}

// sentencesThatBreak shows a rule each sentence with single spaces, however its lines were wrapped.
func sentencesThatBreak(plain string, rule textpolicy.Rule) []extent {
	var broken []extent
	for _, sentence := range meaning.Split(plain) {
		at := extent{sentence.Start, sentence.End}
		if isBareValue(plain, at) {
			at.start = at.end - len(strings.TrimLeft(plain[at.start:at.end], ":[ "))
		}
		if rule.Finds(strings.Join(strings.Fields(plain[at.start:at.end]), " ")) {
			broken = append(broken, at)
		}
	}
	return broken
}
