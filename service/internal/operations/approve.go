package operations

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// approve signs an entry with the proposed rights, as the decision amends them.
// Where the policy asks for more admins than have approved those rights, it only endorses them.
func (l Local) approve(ctx context.Context, entry registry.Entry, decision Decision) (Decided, error) {
	if err := l.CheckNotOwnSubmission(ctx, entry); err != nil {
		return Decided{}, err
	}
	preview, err := l.Preview(ctx, entry, decision)
	if err != nil {
		return Decided{}, err
	}
	// The rights were worked out from this report, so they are signed only if nothing was decided since it was read.
	entry = registry.AsSeen(entry, cmp.Or(decision.IfState, preview.Report.State))
	decided := Decided{Rights: &preview.Rights}
	for _, note := range preview.Notes {
		decided.Notes = append(decided.Notes, note.String())
	}
	decided.Awaited, err = l.Registry.Approve(ctx, entry, registry.Terms{
		Rights:    preview.Rights,
		Reason:    decision.Reason,
		Approvers: l.Policy.Approvers,
		Blocking:  l.Policy.Blocking,
		Makers:    l.Caller.Makers,
	})
	return decided, err
}

// Preview is what an approval would sign.
type Preview struct {
	Report *reports.Report // as it stands before the approval
	Rights reports.Permissions
	Notes  []Note
}

// Preview works out an approval, and changes nothing.
func (l Local) Preview(ctx context.Context, entry registry.Entry, decision Decision) (Preview, error) {
	report, err := l.Registry.Report(ctx, entry)
	if err != nil {
		return Preview{}, err
	}
	proposed, err := l.ProposedRights(ctx, entry, report, decision.Second)
	if err != nil {
		return Preview{}, err
	}
	amendment := policy.Amendment{
		Grant:        decision.Grant,
		Drop:         decision.Drop,
		Until:        decision.Until,
		Ends:         decision.Ends,
		Refused:      report.Refused,
		Launch:       report.Launch,
		Set:          decision.Set,
		UserSettings: decision.UserSettings,
		Labels:       decision.Labels,
	}
	for _, tool := range surface.AllTools(report.Surface, report.Variants) {
		amendment.Tools = append(amendment.Tools, tool.Name)
	}
	rights, err := amendment.Apply(proposed, string(l.Home))
	if err != nil {
		return Preview{}, registry.Mistake{Reason: err}
	}
	notes := slices.Concat(
		approvalNotes(report, rights),
		refusedNotes(report, rights),
		ineffectiveNotes(decision, report, rights),
		l.otherVersionNotes(ctx, entry, decision.Drop),
		l.updateNotes(ctx, entry, rights),
		unmatchableNotes(rights),
		openPatternNotes(report, rights),
		madeUpWarnings(report, rights),
	)
	return Preview{Report: report, Rights: rights, Notes: notes}, nil
}

// ProposedRights returns the rights that an approval starts from:
// those of the endorsement that it seconds, or if endorsementID is empty, the report's.
func (l Local) ProposedRights(
	ctx context.Context, entry registry.Entry, report *reports.Report, endorsementID string,
) (reports.Permissions, error) {
	if endorsementID == "" {
		return report.Permissions, nil
	}
	endorsements, err := l.Registry.Endorsements(ctx, entry)
	if err != nil {
		return reports.Permissions{}, err
	}
	for _, endorsement := range endorsements {
		if endorsement.ID == endorsementID {
			return endorsement.Rights, nil
		}
	}
	return reports.Permissions{}, registry.NewRefusal(fmt.Sprintf(
		"%s has no endorsement %q; it may have been changed since\n  next: vet show %[1]s", entry, endorsementID))
}

// RightsInWords says in one line all that an approval with these rights would allow.
func RightsInWords(rights reports.Permissions) string {
	words := policy.FormatRights(rights)
	for i, right := range words {
		if end, isLimited := rights.Expires[right]; isLimited {
			words[i] += " until " + FormatTime(end)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rights.Credentials)) {
		words = append(words, name+" to "+strings.Join(rights.Credentials[name], " and "))
	}
	for _, tool := range rights.Withheld {
		words = append(words, "not the tool "+tool)
	}
	for _, name := range slices.Sorted(maps.Keys(rights.Settings)) {
		words = append(words, name+" set to "+rights.Settings[name])
	}
	for _, name := range slices.Sorted(maps.Keys(rights.UserSettings)) {
		words = append(words, name+" set by each user to "+cmp.Or(rights.UserSettings[name], "any value"))
	}
	for _, tool := range slices.Sorted(maps.Keys(rights.Labels)) {
		words = append(words, tool+" labelled "+labels.Format(rights.Labels[tool]))
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}
