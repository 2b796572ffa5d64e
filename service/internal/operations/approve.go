package operations

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// approve signs an entry with the proposed rights, as the decision amends them.
// Where the policy asks for more admins than have approved those rights, it only endorses them.
func (l Local) approve(ctx context.Context, entry registry.Entry, decision Decision) (Decided, error) {
	if err := l.checkNotOwnSubmission(ctx, entry); err != nil {
		return Decided{}, err
	}
	report, err := l.Registry.Report(ctx, entry)
	if err != nil {
		return Decided{}, err
	}
	proposed, err := l.ProposedRights(ctx, entry, report, decision.Second)
	if err != nil {
		return Decided{}, err
	}
	amendment := policy.Amendment{
		Grant:        decision.Grant,
		Drop:         decision.Drop,
		Until:        decision.Until,
		Launch:       report.Launch,
		Set:          decision.Set,
		UserSettings: decision.UserSettings,
	}
	for _, tool := range surface.Tools(report.Surface) {
		amendment.Tools = append(amendment.Tools, tool.Name)
	}
	rights, err := amendment.Apply(proposed, string(l.Home))
	if err != nil {
		return Decided{}, registry.Mistake{Reason: err}
	}
	notes := slices.Concat(approvalNotes(report, rights), madeUpWarnings(report, rights))
	awaited, err := l.Registry.Approve(ctx, entry, registry.Terms{
		Rights:    rights,
		Reason:    decision.Reason,
		Approvers: l.Policy.Approvers,
		Blocking:  l.Policy.Blocking,
	})
	return Decided{Rights: &rights, Awaited: awaited, Notes: notes}, err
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

// approvalNotes returns what an approval does that the admin may not have meant:
// undoing a rejection or a revocation, or leaving a credential with no host to go to.
func approvalNotes(report *reports.Report, rights reports.Permissions) []string {
	var notes []string
	if len(report.Decisions) > 0 && report.Status != reports.Approved {
		last := report.Decisions[len(report.Decisions)-1]
		if last.Status == report.Status {
			note := fmt.Sprintf("this undoes a decision: it was %s by %s: %s", last.Status, last.By, last.Reason)
			notes = append(notes, note)
		}
	}
	for _, name := range rights.Env {
		if len(rights.Places[name]) > 0 && len(rights.Credentials[name]) == 0 {
			note := fmt.Sprintf("%s goes to no host now; to send it, approve again with --grant env=%[1]s@HOST", name)
			notes = append(notes, note)
		}
	}
	return notes
}

// madeUpWarnings names each made-up value that an approval signs, and the flags that settle it.
func madeUpWarnings(report *reports.Report, rights reports.Permissions) []string {
	var warnings []string
	for _, setting := range launch.Unsettled(report.Launch, rights.Settings, rights.UserSettings) {
		set := "--set " + safetext.ShellWords(setting.Name+"=VALUE")
		advice := "approve again with " + set + ", or with --user-setting " + safetext.ShellWords(setting.Name)
		if setting.IsInWorkspace() {
			advice = "each user puts their own folder there with vet run --folder, or approve again with " + set
		}
		warning := fmt.Sprintf("%s is still %s, which vet made up; %s", setting.Name, setting.Value, advice)
		warnings = append(warnings, warning)
	}
	return warnings
}

// RightsInWords says in one line all that an approval with these rights would allow.
func RightsInWords(rights reports.Permissions) string {
	words := policy.FormatRights(rights)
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
	return cmp.Or(strings.Join(words, ", "), "none")
}
