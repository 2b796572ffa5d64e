package operations

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// This file words what an approval does that the admin may not have meant.

// approvalNotes tells of a rejection or a revocation that is undone, and of a credential with no host to go to.
func approvalNotes(report *reports.Report, rights reports.Permissions) []string {
	var notes []string
	last, wasRuledOn := report.LastRuling()
	if wasRuledOn && last.Status == report.Status && report.Status != reports.Approved {
		note := fmt.Sprintf("this undoes a decision: it was %s by %s: %s", last.Status, last.By, last.Reason)
		notes = append(notes, note)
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

// refusedNotes names each right that the server asks for and does not get, for an earlier decision's sake.
func refusedNotes(report *reports.Report, rights reports.Permissions) []string {
	var notes []string
	granted := policy.FormatRights(rights)
	for _, right := range report.Refused {
		if !slices.Contains(granted, right) {
			notes = append(notes, "an admin refused "+right+" before, so it is left out; --grant gives it")
		}
	}
	inForce := policy.FormatRights(policy.InForce(rights, time.Now()))
	for _, right := range granted {
		if !slices.Contains(inForce, right) {
			notes = append(notes, "the time for "+right+" has run out; --grant gives it anew")
		}
	}
	return notes
}

// ineffectiveNotes tells of a refusal that a wider right undoes, and of an end date that limits nothing.
func ineffectiveNotes(decision Decision, report *reports.Report, rights reports.Permissions) []string {
	var notes []string
	granted := policy.FormatRights(rights)
	for _, right := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(decision.Drop, report.Refused)))) {
		if wider := policy.Covering(rights, right); wider != "" && !slices.Contains(granted, right) {
			notes = append(notes, fmt.Sprintf("%s was refused, but %s still allows it", right, wider))
		}
	}
	if !decision.Until.IsZero() && len(decision.Grant) == 0 && len(rights.Network) == 0 {
		notes = append(notes, "the end date limits nothing, since it has no host and nothing was granted")
	}
	return notes
}

// otherVersionNotes names each other approved version that keeps something which is dropped here.
func (l Local) otherVersionNotes(ctx context.Context, entry registry.Entry, dropped []string) []string {
	if len(dropped) == 0 {
		return nil
	}
	others, _ := l.Registry.List(ctx, registry.Query{Name: entry.Name, Status: reports.Approved}) // only for notes
	var notes []string
	for _, other := range others {
		report, err := l.Registry.Report(ctx, other)
		if err != nil || other.Image == entry.Image {
			continue
		}
		held := policy.FormatRights(report.Permissions)
		for _, tool := range surface.AllTools(report.Surface, report.Variants) {
			if !slices.Contains(report.Permissions.Withheld, tool.Name) {
				held = append(held, "tool="+tool.Name)
			}
		}
		for _, right := range dropped {
			if slices.Contains(held, right) {
				notes = append(notes, fmt.Sprintf("%s is approved too, and still has %s", other, right))
			}
		}
	}
	return notes
}

// lostGrantNotes names each right that an admin added to the approved version, and that its update does not get.
func (l Local) lostGrantNotes(ctx context.Context, update registry.Entry, rights reports.Permissions) []string {
	// These are only notes, so what cannot be read gives none.
	approved, err := l.Registry.FindSigned(ctx, update.Name)
	if err != nil || !approved.Signed || update.Signed {
		return nil
	}
	granted, err := l.Registry.Report(ctx, approved)
	if err != nil {
		return nil
	}
	asked, err := l.Registry.Observed(ctx, approved)
	if err != nil {
		return nil
	}
	notLost := slices.Concat(policy.FormatRights(policy.InheritSettings(asked, granted)), policy.FormatRights(rights))
	var notes []string
	for _, right := range policy.FormatRights(policy.InForce(granted.Permissions, time.Now())) {
		if !slices.Contains(notLost, right) {
			grant := safetext.ShellWords("--grant", right)
			notes = append(notes, fmt.Sprintf("%s was also granted %s; to keep that, add %s", approved, right, grant))
		}
	}
	return notes
}
