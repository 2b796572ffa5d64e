package changes

import (
	"cmp"

	"vet.invalid/vet/pipeline/internal/publisher"
	"vet.invalid/vet/reports"
)

// provenanceChanges compares who published two releases. It goes by the facts and not by the findings, so that
// neither a waiver nor a milder severity lets policy approve a new publisher with no one looking.
func provenanceChanges(old, now *reports.Report) []reports.Change {
	var changes []reports.Change
	findings, gaps := publisher.Since(old, now)
	for _, finding := range findings {
		changes = append(changes, risky("provenance", "%s (%s)", finding.Message, finding.Rule))
	}
	if len(gaps) > 0 && !now.Coverage.HasGap(reports.GapProvenance) { // else gapChanges tells of it
		changes = append(changes, risky("provenance", "%s", gaps[0].Message))
	}
	if old.Provenance.Is(reports.ProvenanceNone) && now.Provenance.Is(reports.ProvenanceVerified) {
		name := cmp.Or(now.Provenance.Repository, now.Provenance.Account)
		changes = append(changes, harmless("provenance", "now has provenance, from %s", name))
	}
	return changes
}
