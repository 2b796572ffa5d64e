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

// record is the part of an OSV record that vet uses.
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
	Ranges   []struct {
		Type   string
		Events []event
	}
}

type event struct {
	Introduced   string `json:",omitempty"`
	Fixed        string `json:",omitempty"`
	LastAffected string `json:"last_affected,omitempty"`
	Limit        string `json:",omitempty"`
}

func (e event) version() string { return cmp.Or(e.Introduced, e.Fixed, e.LastAffected, e.Limit) }

var separators = regexp.MustCompile(`[-_.]+`)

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

// affects also returns the first later version that is free of the fault, if there is one.
func (r record) affects(p reports.Package) (hit bool, fixedIn string) {
	compare := func(a, b string) int {
		if a == "0" || b == "0" { // it comes before everything, even 0.0.0-alpha
			return cmp.Compare(strings.TrimPrefix(a, "0"), strings.TrimPrefix(b, "0"))
		}
		return Compare(p.Ecosystem, a, b)
	}
	for _, a := range r.Affected {
		if a.Package.Ecosystem != p.Ecosystem || normalName(a.Package) != normalName(p) {
			continue
		}
		hit = hit || slices.ContainsFunc(a.Versions, func(listed string) bool { return compare(listed, p.Version) == 0 })
		for _, span := range a.Ranges {
			if span.Type != "GIT" {
				within, fix := inRange(span.Events, p.Version, compare)
				if hit = hit || within; within {
					fixedIn = fix
				}
			}
		}
	}
	return hit, fixedIn
}

func inRange(events []event, version string, compare func(a, b string) int) (within bool, fixedIn string) {
	events = slices.Clone(events)
	// Where one version ends a range and starts the next, the start counts.
	slices.SortStableFunc(events, func(a, b event) int {
		return cmp.Or(compare(a.version(), b.version()), cmp.Compare(len(b.Fixed), len(a.Fixed)))
	})
	limited, belowALimit := false, false
	for _, e := range events {
		switch order := compare(version, e.version()); {
		case e.Limit != "":
			limited, belowALimit = true, belowALimit || e.Limit == "*" || order < 0
		case e.Introduced != "" && order >= 0:
			within = true
		case e.Fixed != "" && order >= 0, e.LastAffected != "" && order > 0:
			within = false
		case e.Fixed != "":
			fixedIn = cmp.Or(fixedIn, e.Fixed)
		}
	}
	return within && (!limited || belowALimit), fixedIn
}

// rating is the publisher's own word for how grave it is, or else that of its CVSS score.
func (r record) rating() reports.Severity {
	word, _ := r.Specific.Severity.(string)
	if rating := reports.Severity(strings.Replace(strings.ToLower(word), "moderate", "medium", 1)); rating.Rank() >= 0 {
		return rating
	}
	for _, s := range r.Severity {
		var score float64
		if v4, err := cvss40.ParseVector(s.Score); err == nil {
			score = v4.Score()
		} else if v31, err := cvss31.ParseVector(s.Score); err == nil {
			score = v31.BaseScore()
		} else if v30, err := cvss30.ParseVector(s.Score); err == nil {
			score = v30.BaseScore()
		}
		if word, err := cvss31.Rating(score); err == nil && score > 0 {
			return reports.Severity(strings.ToLower(word))
		}
	}
	return reports.Medium
}
