package operations

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// This file words what an approval does that the admin may not have meant.

// Note is one such thing.
type Note struct {
	Text   string
	Advice string // for the command line
	Weight Weight
}

// Weight says how a page treats a note.
type Weight int

// The weights.
const (
	Routine Weight = iota // the form shows it already
	Notable               // it is told after the approval
	Grave                 // the server would not work, or a refusal not hold, so the admin must confirm it first
)

// String returns the note as the command line prints it.
func (n Note) String() string {
	if n.Advice == "" {
		return n.Text
	}
	return n.Text + "; " + n.Advice
}

func unmatchableNotes(rights reports.Permissions) []Note {
	var notes []Note
	for _, text := range policy.Unmatchable(rights) {
		notes = append(notes, Note{Text: text, Weight: Grave})
	}
	return notes
}

// approvalNotes tells of a rejection or a revocation that is undone, and of a credential with no host to go to.
func approvalNotes(report *reports.Report, rights reports.Permissions) []Note {
	var notes []Note
	last, wasRuledOn := report.LastRuling()
	if wasRuledOn && last.Status == report.Status && report.Status != reports.Approved {
		text := fmt.Sprintf("this undoes a decision: it was %s by %s: %s", last.Status, last.By, last.Reason)
		notes = append(notes, Note{Text: text, Weight: Notable})
	}
	for _, name := range rights.Env {
		if len(rights.Places[name]) > 0 && len(rights.Credentials[name]) == 0 {
			notes = append(notes, Note{
				Text:   name + " goes to no host now",
				Advice: "to send it, approve again with --grant env=" + name + "@HOST",
				Weight: Grave,
			})
		}
	}
	return notes
}

// madeUpWarnings names each made-up value that an approval signs, and the flags that settle it.
func madeUpWarnings(report *reports.Report, rights reports.Permissions) []Note {
	var warnings []Note
	for _, setting := range launch.Unsettled(report.Launch, rights.Settings, rights.UserSettings) {
		set := "--set " + safetext.ShellWords(setting.Name+"=VALUE")
		advice := "approve again with " + set + ", or with --user-setting " + safetext.ShellWords(setting.Name)
		if setting.IsInWorkspace() {
			advice = "each user puts their own folder there with vet run --folder, or approve again with " + set
		}
		text := fmt.Sprintf("%s is still %s, which vet made up", setting.Name, setting.Value)
		warning := Note{Text: text, Advice: advice}
		if setting.NeedsRealValue() {
			warning.Weight = Grave
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// openPatternNotes names each pattern under which a user could point the server, and its credentials, at anyone's host.
func openPatternNotes(report *reports.Report, rights reports.Permissions) []Note {
	var notes []Note
	for _, name := range slices.Sorted(maps.Keys(policy.HostsOfUsers(report.Launch, rights))) {
		pattern, err := endpoint.ParsePattern(rights.UserSettings[name])
		named := confine.Bounds{Hosts: []string{pattern.Host()}}.Named()
		if err == nil && len(named.Hosts) == 0 {
			const anyHost = "the pattern %s names no domain, so with %s a user can send the server to anyone's host"
			notes = append(notes, Note{Text: fmt.Sprintf(anyHost, rights.UserSettings[name], name), Weight: Grave})
		}
	}
	return notes
}

// refusedNotes names each right that the server asks for and does not get, for an earlier decision's sake.
func refusedNotes(report *reports.Report, rights reports.Permissions) []Note {
	var notes []Note
	granted := policy.FormatRights(rights)
	for _, right := range report.Refused {
		if !slices.Contains(granted, right) {
			notes = append(notes, Note{
				Text:   "an admin refused " + right + " before, so it is left out",
				Advice: "--grant gives it",
			})
		}
	}
	inForce := policy.FormatRights(policy.InForce(rights, time.Now()))
	for _, right := range granted {
		if !slices.Contains(inForce, right) {
			notes = append(notes, Note{
				Text:   "the time for " + right + " has run out",
				Advice: "--grant gives it anew",
				Weight: Notable,
			})
		}
	}
	return notes
}

// ineffectiveNotes tells of a refusal that a wider right undoes, and of an end date that limits nothing.
func ineffectiveNotes(decision Decision, report *reports.Report, rights reports.Permissions) []Note {
	var notes []Note
	granted := policy.FormatRights(rights)
	for _, right := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(decision.Drop, report.Refused)))) {
		if wider := policy.Covering(rights, right); wider != "" && !slices.Contains(granted, right) {
			text := fmt.Sprintf("%s was refused, but %s still allows it", right, wider)
			notes = append(notes, Note{Text: text, Weight: Grave})
		}
	}
	if !decision.Until.IsZero() && len(decision.Grant) == 0 && len(rights.Network) == 0 {
		notes = append(notes, Note{Text: "the end date limits nothing, since it has no host and nothing was granted"})
	}
	return notes
}

// otherVersionNotes names each other approved version that keeps something which is dropped here.
func (l Local) otherVersionNotes(ctx context.Context, entry registry.Entry, dropped []string) []Note {
	if len(dropped) == 0 {
		return nil
	}
	others, _ := l.Registry.List(ctx, registry.Query{Name: entry.Name, Status: reports.Approved}) // only for notes
	var notes []Note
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
				text := fmt.Sprintf("%s is approved too, and still has %s", other, right)
				notes = append(notes, Note{Text: text, Weight: Notable})
			}
		}
	}
	return notes
}

// updateNotes tells of a step back to an older version, and names each right that an admin added to the approved
// version and that its update does not get.
func (l Local) updateNotes(ctx context.Context, update registry.Entry, rights reports.Permissions) []Note {
	before, err := l.PredecessorOf(ctx, update)
	if err != nil || before == nil {
		return nil // these are only notes, so what cannot be read gives none
	}
	var notes []Note
	if before.IsNewer {
		const goesBack = "%s is older than %s, and everyone who follows the name %s goes back to it"
		notes = append(notes, Note{
			Text:   fmt.Sprintf(goesBack, update.Version, before.Entry.Version, update.Name),
			Advice: "to have both, approve the newer one again, or submit the older with a --name of its own",
			Weight: Grave,
		})
	}
	for _, right := range before.AddedBeyond(rights) {
		flags := []string{"--grant", right}
		if end, isLimited := before.Granted.Permissions.Expires[right]; isLimited {
			flags = append(flags, "--until", FormatTime(end))
		}
		notes = append(notes, Note{
			Text:   fmt.Sprintf("%s was also granted %s", before.Entry, right),
			Advice: "to keep that, add " + safetext.ShellWords(flags...),
		})
	}
	return notes
}
