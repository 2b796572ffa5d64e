package advisories

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Rules returns the rules that Check applies.
func Rules() []reports.Rule { return []reports.Rule{knownMalware, knownVulnerability} }

var knownMalware = reports.Rule{
	ID:       "known-malware",
	Severity: reports.Critical,
	Summary:  "The server or one of its dependencies is listed as malware.",
	Risk: "OSV's MAL- records name packages that were published to do harm, or taken over. " +
		"They carry no rating, and need none.",
	Example: "a dependency at the one version that a stolen token published",
	Fix:     "remove the package, and treat any machine that installed it as compromised",
}

var knownVulnerability = reports.Rule{
	ID:       "known-vulnerability",
	Severity: reports.High,
	Summary:  "The server or one of its dependencies has a published vulnerability.",
	Risk: "In the server itself it has the advisory's rating, up to high. " +
		"In a dependency, whose faulty part the server may never use, " +
		"it is high if rated critical and fixed, medium if rated critical and unfixed or high and fixed, " +
		"and otherwise low.",
	Example: "a server release with a path traversal that a later one fixes",
	Fix:     "move to a fixed version",
}

// judge returns a finding for each record that affects a package. isOwn says that the package is the server itself.
func judge(p reports.Package, isOwn bool, records []record) []reports.Finding {
	var findings []reports.Finding
	var reported []string // ids and aliases
	wasReported := func(id string) bool { return slices.Contains(reported, id) }
	for _, r := range records {
		hit, fixedIn := r.affects(p)
		if !hit {
			continue
		}
		ids := append([]string{r.ID}, r.Aliases...)
		switch {
		case strings.HasPrefix(r.ID, "MAL-"):
			findings = append(findings, malwareFinding(p, r))
		case slices.ContainsFunc(ids, wasReported):
			continue // several databases publish one advisory, each under an id of its own
		default:
			findings = append(findings, vulnerabilityFinding(p, isOwn, r, fixedIn))
		}
		reported = append(reported, ids...)
	}
	return findings
}

func malwareFinding(p reports.Package, r record) reports.Finding {
	message := fmt.Sprintf("the package %s %s is listed as malware (%s)", p.Name, p.Version, r.ID)
	finding := knownMalware.Finding(reports.StageStatic, message)
	finding.Subject = r.ID + " " + p.Name
	return finding
}

func vulnerabilityFinding(p reports.Package, isOwn bool, r record, fixedIn string) reports.Finding {
	rating := r.rating()
	message := fmt.Sprintf("the package %s %s has a %s vulnerability (%s): %s",
		p.Name, p.Version, rating, r.ID, safetext.Clip(r.Summary, 160))
	finding := knownVulnerability.Finding(reports.StageStatic, message)
	finding.Subject = r.ID + " " + p.Name
	finding.Severity = severityOf(rating, isOwn, fixedIn != "")
	finding.Fix = "no fixed version is known"
	if fixedIn != "" {
		finding.Fix = fmt.Sprintf("move to %s %s or later", p.Name, fixedIn)
	}
	return finding
}

// severityOf turns an advisory's rating into a finding's severity, as knownVulnerability.Risk says.
func severityOf(rating reports.Severity, isOwn, fixed bool) reports.Severity {
	switch {
	case isOwn && rating.AtLeast(reports.High), rating == reports.Critical && fixed:
		return reports.High
	case isOwn:
		return rating
	case rating == reports.Critical, rating == reports.High && fixed:
		return reports.Medium
	}
	return reports.Low
}
