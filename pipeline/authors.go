package pipeline

import (
	"context"

	"vet.invalid/vet/pipeline/internal/checkout"
	"vet.invalid/vet/pipeline/internal/draft"
	"vet.invalid/vet/reports"
)

// ChangedTargets returns the targets under which anything differs from a git reference.
// A target that is not a path is kept, since git cannot vouch for it.
func ChangedTargets(ctx context.Context, reference string, targets []string) ([]string, error) {
	return checkout.Changed(ctx, reference, targets)
}

// Locate returns the place in the git checkout that a finding is about, for a comment on a pull request.
func Locate(report *reports.Report, finding *reports.Finding) reports.Location {
	return checkout.Locate(report, finding)
}

// DraftManifest returns a commented vet.yaml of what a run showed. source is empty if the code lies beside the file.
func DraftManifest(report *reports.Report, source string, command []string) string {
	return draft.Manifest(report, source, command)
}
