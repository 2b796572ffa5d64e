package code

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// role is the part that code plays, on which the weight of a sign depends.
type role int

const (
	inOwn role = iota
	inDependency
	inHook
)

const maxFindingsOfARule, maxGaps = 25, 20

func (s *scan) take(l learnt, files []string, as role) {
	s.Gaps = append(s.Gaps, l.gaps...)
	for _, found := range l.Signs {
		s.report(found, files[found.File], as)
	}
	if as != inOwn {
		return
	}
	for _, file := range l.CannotRun {
		s.report(*ownSign(filescan.UnreadableCode, reports.Info, "was not read, since the server's runtime cannot run it"), files[file], as)
	}
	s.Destinations = append(s.Destinations, l.Destinations...)
}

func (s *scan) report(found sign, file string, as role) {
	rules := filescan.Rules()
	at := slices.IndexFunc(rules, func(rule reports.Rule) bool { return rule.ID == found.Rule })
	if at < 0 {
		return
	}
	finding := rules[at].Finding(reports.StageStatic, file+" "+found.Deed)
	finding.Severity, finding.Subject, finding.Quote = found.Severity, finding.Message, found.Quote
	finding.Location = &reports.Location{File: file, Line: found.Line}
	if !s.own[file] {
		finding.Location.Package = s.packageOf(file)
	}
	if as == inDependency || as == inHook && !s.own[file] {
		finding.Severity = cmp.Or(found.InDependency, reports.Low)
	}
	if as == inHook && found.InHook != "" {
		finding.Severity, finding.Message = found.InHook, finding.Message+filescan.InHook
	}
	// Go leaves these files out of the program. In other languages a test can be imported like any file.
	if strings.HasSuffix(file, "_test.go") && finding.Severity.AtLeast(reports.Medium) {
		finding.Severity = reports.Low
	}
	s.Findings = append(s.Findings, finding)
}

// arrange keeps the gravest of each finding, and makes one of a rule's minor or countless ones.
func arrange(findings []reports.Finding) (arranged []reports.Finding) {
	groups, shown := map[string][]reports.Finding{}, map[string]int{}
	for _, f := range reports.Arrange(findings) {
		if f.ID = ""; f.Severity.AtLeast(reports.Medium) && shown[f.Rule] < maxFindingsOfARule {
			shown[f.Rule]++
			arranged = append(arranged, f)
		} else {
			groups[f.Rule+" "+string(f.Severity)] = append(groups[f.Rule+" "+string(f.Severity)], f)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		group := groups[key]
		first := group[0]
		if len(group) > 1 {
			var others []string
			for _, f := range group[1:] {
				if place := cmp.Or(f.Location.Package, f.Location.File); !slices.Contains(others, place) && len(others) < 100 {
					others = append(others, place)
				}
			}
			first.Message += fmt.Sprintf("; %d%s%s", len(group)-1, filescan.AndOthers, safetext.List(others, 5))
		}
		first.Subject = key
		arranged = append(arranged, first)
	}
	return arranged
}

func boundGaps(gaps []string) []string {
	slices.Sort(gaps)
	if gaps = slices.Compact(gaps); len(gaps) > maxGaps {
		return append(gaps[:maxGaps], safetext.Count(len(gaps)-maxGaps, "more file")+" could not be read")
	}
	return gaps
}
