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

const (
	maxFindingsOfARule = 25
	maxGaps            = 20
)

// addSummary adds to the result what was learnt from a unit of these files.
func (s *scan) addSummary(unit summary, files []string, as role) {
	s.Gaps = append(s.Gaps, unit.gaps...)
	for _, found := range unit.Signs {
		s.report(found, files[found.File], as)
	}
	if as != inOwn {
		return
	}
	for _, file := range unit.CannotRun {
		const deed = "was not read, since the server's runtime cannot run it"
		s.report(*ownSign(filescan.UnreadableCode, reports.Info, deed), files[file], as)
	}
	s.Destinations = append(s.Destinations, unit.Destinations...)
}

// report makes a finding of a sign in a file.
func (s *scan) report(found sign, file string, as role) {
	rules := filescan.Rules()
	i := slices.IndexFunc(rules, func(rule reports.Rule) bool { return rule.ID == found.Rule })
	if i < 0 {
		return
	}
	finding := rules[i].Finding(reports.StageStatic, file+" "+found.Deed)
	finding.Subject = finding.Message
	finding.Severity = severityOf(found, file, s.own[file], as)
	finding.Quote = found.Quote
	finding.Location = &reports.Location{File: file, Line: found.Line}
	if !s.own[file] {
		finding.Location.Package = s.owners.packageOf(file)
	}
	if as == inHook && found.InHook != "" {
		finding.Message += filescan.InHook
	}
	s.Findings = append(s.Findings, finding)
}

// severityOf weighs a sign by the file that it is in, and by the part that the file plays.
func severityOf(found sign, file string, isOwn bool, as role) reports.Severity {
	severity := found.Severity
	switch {
	case as == inHook && found.InHook != "":
		severity = found.InHook
	case as == inDependency, as == inHook && !isOwn:
		severity = cmp.Or(found.InDependency, reports.Low)
	}
	// Go leaves these files out of the program. In other languages a test can be imported like any file.
	if strings.HasSuffix(file, "_test.go") && severity.AtLeast(reports.Medium) {
		return reports.Low
	}
	return severity
}

// condense keeps the gravest of findings that are the same. Of a rule's minor findings, and of those beyond
// maxFindingsOfARule, it makes one for each severity.
func condense(findings []reports.Finding) []reports.Finding {
	var condensed []reports.Finding
	shown := map[string]int{}
	groups := map[string][]reports.Finding{}
	for _, f := range reports.Arrange(findings) {
		f.ID = "" // it is given again when the whole report is arranged
		if f.Severity.AtLeast(reports.Medium) && shown[f.Rule] < maxFindingsOfARule {
			shown[f.Rule]++
			condensed = append(condensed, f)
			continue
		}
		subject := f.Rule + " " + string(f.Severity)
		groups[subject] = append(groups[subject], f)
	}
	for _, subject := range slices.Sorted(maps.Keys(groups)) {
		condensed = append(condensed, merge(groups[subject], subject))
	}
	return condensed
}

// merge returns the first finding of a group, with a message that says where the others are.
func merge(group []reports.Finding, subject string) reports.Finding {
	const mostPlacesCounted, mostPlacesNamed = 100, 5
	merged := group[0]
	merged.Subject = subject
	others := group[1:]
	if len(others) == 0 {
		return merged
	}
	var places []string
	for _, f := range others {
		place := cmp.Or(f.Location.Package, f.Location.File)
		if !slices.Contains(places, place) && len(places) < mostPlacesCounted {
			places = append(places, place)
		}
	}
	merged.Message += fmt.Sprintf("; %d%s%s", len(others), filescan.AndOthers, safetext.List(places, mostPlacesNamed))
	return merged
}

// boundGaps sorts gaps, drops repeats, and makes one of those beyond maxGaps.
func boundGaps(gaps []string) []string {
	gaps = sortedSet(gaps)
	if len(gaps) <= maxGaps {
		return gaps
	}
	return append(gaps[:maxGaps], safetext.Count(len(gaps)-maxGaps, "more file")+" could not be read")
}
