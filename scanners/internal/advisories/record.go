package advisories

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/google/osv-scalibr/semantic"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"

	"vet.invalid/vet/reports"
)

// record is the part of an OSV record that vet uses. The database holds it as JSON.
type record struct {
	ID        string
	Withdrawn string   `json:",omitempty"`
	Summary   string   `json:",omitempty"`
	Aliases   []string `json:",omitempty"`
	Severity  []struct{ Score string }
	Specific  struct{ Severity any } `json:"database_specific"`
	Affected  []affected
}

type affected struct {
	Package  reports.Package
	Versions []string
	Ranges   []versionRange
}

type versionRange struct {
	Type   string
	Events []event
}

// event is a version at which a range starts or ends. Just one of its fields is set.
type event struct {
	Introduced   string `json:",omitempty"`
	Fixed        string `json:",omitempty"`
	LastAffected string `json:"last_affected,omitempty"`
	Limit        string `json:",omitempty"`
}

func (e event) version() string { return cmp.Or(e.Introduced, e.Fixed, e.LastAffected, e.Limit) }

var separators = regexp.MustCompile(`[-_.]+`)

// normalName returns a package's name as its ecosystem compares it.
func normalName(p reports.Package) string {
	if p.Ecosystem == reports.PyPI {
		return strings.ToLower(separators.ReplaceAllString(p.Name, "-"))
	}
	return p.Name
}

// Compare orders two versions as their ecosystem does.
func Compare(ecosystem, a, b string) int {
	parsed, err := semantic.Parse(a, ecosystem)
	if err != nil {
		return strings.Compare(a, b)
	}
	order, _ := parsed.CompareStr(b)
	return order
}

// compareInRecord is Compare, but for OSV's version "0", which comes before everything, even 0.0.0-alpha.
func compareInRecord(ecosystem, a, b string) int {
	if a == "0" || b == "0" {
		return cmp.Compare(strings.TrimPrefix(a, "0"), strings.TrimPrefix(b, "0"))
	}
	return Compare(ecosystem, a, b)
}

// affects reports whether a package has the fault, and the first later version that is free of it, if there is one.
func (r record) affects(p reports.Package) (hit bool, fixedIn string) {
	isItsVersion := func(listed string) bool { return compareInRecord(p.Ecosystem, listed, p.Version) == 0 }
	for _, a := range r.Affected {
		if !isSamePackage(a.Package, p) {
			continue
		}
		if slices.ContainsFunc(a.Versions, isItsVersion) {
			hit = true
		}
		for _, versions := range a.Ranges {
			if within, fix := versions.contains(p); within {
				hit = true
				fixedIn = fix
			}
		}
	}
	return hit, fixedIn
}

func isSamePackage(a, b reports.Package) bool {
	return a.Ecosystem == b.Ecosystem && normalName(a) == normalName(b)
}

// contains reports whether a package's version is in the range, and the first fix after it, if there is one.
func (r versionRange) contains(p reports.Package) (within bool, fixedIn string) {
	if r.Type == "GIT" { // its events are commits
		return false, ""
	}
	var hasLimit, isBelowALimit bool
	for _, e := range r.sortedEvents(p.Ecosystem) {
		switch order := compareInRecord(p.Ecosystem, p.Version, e.version()); {
		case e.Limit != "":
			hasLimit = true
			if e.Limit == "*" || order < 0 {
				isBelowALimit = true
			}
		case e.Introduced != "" && order >= 0:
			within = true
		case e.Fixed != "" && order >= 0, e.LastAffected != "" && order > 0:
			within = false
		case e.Fixed != "" && fixedIn == "":
			fixedIn = e.Fixed
		}
	}
	if hasLimit && !isBelowALimit {
		return false, fixedIn
	}
	return within, fixedIn
}

// sortedEvents returns the events by version. Where one version is both a fix and a start,
// the fix comes first, so that the start counts.
func (r versionRange) sortedEvents(ecosystem string) []event {
	events := slices.Clone(r.Events)
	slices.SortStableFunc(events, func(a, b event) int {
		byVersion := compareInRecord(ecosystem, a.version(), b.version())
		fixFirst := cmp.Compare(len(b.Fixed), len(a.Fixed))
		return cmp.Or(byVersion, fixFirst)
	})
	return events
}

// rating returns the publisher's own word for how grave the fault is, or else that of its CVSS score, or else medium.
func (r record) rating() reports.Severity {
	word, _ := r.Specific.Severity.(string)
	stated := reports.Severity(strings.Replace(strings.ToLower(word), "moderate", "medium", 1))
	if stated.Rank() >= 0 {
		return stated
	}
	for _, s := range r.Severity {
		score := cvssScore(s.Score)
		if word, err := cvss31.Rating(score); err == nil && score > 0 {
			return reports.Severity(strings.ToLower(word))
		}
	}
	return reports.Medium
}

// cvssScore returns the score of a CVSS 3 or 4 vector, or 0 for anything else.
func cvssScore(vector string) float64 {
	if v40, err := cvss40.ParseVector(vector); err == nil {
		return v40.Score()
	}
	if v31, err := cvss31.ParseVector(vector); err == nil {
		return v31.BaseScore()
	}
	if v30, err := cvss30.ParseVector(vector); err == nil {
		return v30.BaseScore()
	}
	return 0
}
