package reports

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
)

const (
	labelWidth = 13
	// Findings of one rule beyond this many are counted rather than shown.
	shownPerRule = 3
	shownGaps    = 8
)

// page builds terminal text. Everything goes through line, which escapes it.
type page struct{ strings.Builder }

func (p *page) line(format string, arguments ...any) {
	text := safetext.Shown(fmt.Sprintf(format, arguments...))
	p.WriteString(strings.TrimRight(text, " ") + "\n")
}

// labelled writes lines in a column, with the label beside the first.
func (p *page) labelled(label string, lines ...string) {
	for _, line := range lines {
		p.line("%-*s%s", labelWidth, label, line)
		label = ""
	}
}

// WriteText writes the report for a person at a terminal.
func (r *Report) WriteText(w io.Writer) error {
	p := &page{}
	p.line("%s  %s  %s", r.headline(), r.label(), ShortDigest(r.Digests.Image))
	p.line("%s.", sentence(r.Reason))
	p.diff(r.Changes)
	p.servers(r.Servers)
	p.findings(r.shownFindings())
	p.line("")
	p.labelled(r.rightsLabel(), r.rightsLines()...)
	p.labelled("Inferred", r.Launch.Inferred...)
	p.labelled("Checked", r.checkedLines()...)
	p.gaps(r.Coverage.gapSentences())
	p.labelled("Cannot see", r.Coverage.Limits...)
	for _, d := range r.Decisions {
		p.labelled("Decision", fmt.Sprintf("%s by %s at %s: %s", d.Status, d.By, d.At, d.Reason))
	}
	for _, e := range r.Endorsements {
		p.labelled("Endorsed", "by "+e.By+", with the rights: "+e.Rights, "to approve those, add --second "+e.ID)
	}
	p.line("%s", r.tally())
	if steps := r.nextSteps(); len(steps) > 0 {
		p.line("")
		p.line("Next")
		for _, step := range steps {
			p.line("  %-20s %s", step[0], step[1])
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// ShortDigest abbreviates a digest to a prefix that the commands accept.
func ShortDigest(digest string) string { return digest[:min(len(digest), len("sha256:")+12)] }

// sentence starts text with a word of vet's own in upper case.
func sentence(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return "It " + text
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".")
}

func (r *Report) headline() string {
	switch {
	case r.Status == Revoked:
		return "REVOKED"
	case r.Status == Approved && r.Verdict != Pass:
		return "APPROVED"
	case r.Status == Rejected || r.Verdict == Reject:
		return "REJECTED"
	case r.Verdict == Pass:
		return "PASSED"
	}
	return "NEEDS REVIEW"
}

// shownFindings leaves out the rights of a rejected server, which no one is being asked to grant.
func (r *Report) shownFindings() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		return r.Verdict == Reject && strings.HasPrefix(f.Rule, "needs-") && f.Severity == Medium && r.Findings[0].Severity.AtLeast(High)
	})
}

func (r *Report) label() string { return strings.TrimSpace(r.Name + " " + r.Version) }

func (r *Report) rightsLabel() string {
	if r.Verdict == Reject && !r.Signed {
		return "It reached"
	}
	return "Rights"
}

func (r *Report) rightsLines() []string {
	if r.Permissions.Empty() && (r.Sandbox == "" || r.Verdict == Reject || r.Digests.Surface == "") {
		return nil
	}
	if r.Permissions.Empty() {
		return []string{"none beyond its own files, scratch space and the paths it is handed"}
	}
	credentials := slices.Clone(r.Permissions.Env)
	for _, name := range slices.Sorted(maps.Keys(r.Permissions.Credentials)) {
		credentials = slices.DeleteFunc(credentials, func(plain string) bool { return plain == name })
		credentials = append(credentials, name+" -> "+strings.Join(r.Permissions.Credentials[name], " and "))
	}
	held := slices.DeleteFunc(slices.Clone(r.Permissions.Env), func(name string) bool { return r.Permissions.Places[name] != nil || r.Sandbox == "" })
	var expiring []string
	for _, right := range slices.Sorted(maps.Keys(r.Permissions.Expires)) {
		expiring = append(expiring, right+" at "+r.Permissions.Expires[right].UTC().Format(time.RFC3339))
	}
	var lines []string
	for _, group := range []struct {
		label string
		items []string
	}{
		{"network", r.Permissions.Network}, {"private", r.Permissions.Private}, {"credentials", credentials}, {"sees in full", held}, {"programs", r.Permissions.Exec},
		{"read", r.Permissions.Read}, {"write", r.Permissions.Write}, {"client", r.Permissions.Client}, {"withheld", r.Permissions.Withheld}, {"expires", expiring},
	} {
		if len(group.items) > 0 {
			lines = append(lines, fmt.Sprintf("%-12s %s", group.label, safetext.List(group.items, 12)))
		}
	}
	return lines
}

func (r *Report) checkedLines() []string {
	c := r.Coverage
	var lines []string
	if c.Files > 0 {
		lines = append(lines, fmt.Sprintf("%s; %s in the SBOM", safetext.Count(c.Files, "file"), safetext.Count(c.Packages, "package")))
	}
	switch {
	case len(c.Passes) > 0:
		lines = append(lines,
			fmt.Sprintf("%d of %s called, %d succeeded; %s; %s lost", c.Called, safetext.Count(c.Tools, "tool"), c.Succeeded,
				safetext.Count(c.Calls, "call"), safetext.Count(c.LostEvents, "trace event")),
			fmt.Sprintf("passes in the %s sandbox: %s", r.Sandbox, strings.Join(c.Passes, ", ")))
		lines = append(lines, r.Isolation.remarks(r.Sandbox)...)
	case r.Servers != nil:
		lines = append(lines, safetext.Count(len(r.Servers), "configured server")+", of which none was started")
	case c.Tools > 0:
		lines = append(lines, "the text of "+safetext.Count(c.Tools, "tool"))
	}
	return lines
}

// remarks are none in the usual case.
func (i *Isolation) remarks(sandbox string) (lines []string) {
	if i == nil || sandbox == "native" {
		return nil
	}
	line := fmt.Sprintf("sandbox: %s (%s)", i.Detail, i.Strength)
	if i.Jobs != sandbox {
		line += "; builds and scans ran in " + i.Jobs
	}
	for _, passed := range i.Passed {
		lines = append(lines, "auto took it because "+passed)
	}
	return append([]string{line}, lines...)
}

// gaps shows a gap's later lines, which quote the server, behind a bar.
func (p *page) gaps(gaps []string) {
	label := "Not checked"
	for _, gap := range gaps[:min(len(gaps), shownGaps)] {
		for i, line := range strings.Split(gap, "\n") {
			if i > 0 && !strings.HasPrefix(line, "  ") {
				line = "  | " + line
			}
			p.labelled(label, line)
			label = ""
		}
	}
	if len(gaps) > shownGaps {
		p.labelled("", fmt.Sprintf("and %d more, listed by --format json", len(gaps)-shownGaps))
	}
}

func (r *Report) tally() string {
	counts := map[string]int{}
	for _, f := range r.shownFindings() {
		counts[f.level()]++
	}
	var parts []string
	for _, level := range []string{"error", "warning", "note"} {
		if counts[level] > 0 {
			parts = append(parts, safetext.Count(counts[level], level))
		}
	}
	found := "No findings."
	if len(parts) > 0 {
		found = strings.Join(parts, ", ") + "."
	}
	switch {
	case r.Signed:
		return found + " Signed into the registry."
	case r.Status == Revoked:
		return found + " Its signature has been withdrawn."
	case r.Status == "":
		return found + " Nothing was signed or stored."
	}
	return found + " Nothing was signed."
}

// isOnlyStale reports whether its lock is all that is gravely wrong with it.
func (r *Report) isOnlyStale() bool {
	grave := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Severity.AtLeast(High) })
	return len(grave) == 1 && grave[0].Rule == "stale-lock"
}

func (r *Report) nextSteps() (steps [][2]string) {
	entry := safetext.ShellWords(r.Name + "@" + ShortDigest(r.Digests.Image))
	add := func(who, what string) { steps = append(steps, [2]string{who, what}) }
	if r.Page != "" {
		add("Its review page", r.Page)
	}
	switch {
	case r.Signed:
		add("Check the signature", "vet verify "+entry)
	case r.Verdict == Reject && r.isOnlyStale():
		add("Changed it yourself?", "vet lock "+safetext.ShellWords(r.Target))
	case r.Verdict == Reject && r.Sandbox == "":
		add("Already using it?", "Remove it from your clients.")
	case r.Verdict == Reject:
		add("Already running it?", "Stop it, and rotate the credentials that it could read.")
		add("Its author?", "Fix the errors, then: vet submit "+safetext.ShellWords(r.Target))
	case r.Status == Held && r.Digests.Surface != "":
		add("Accept it?", "vet approve "+entry+" --reason TEXT")
		add("Refuse it?", "vet reject "+entry+" --reason TEXT")
	}
	if !r.Signed && len(r.Findings) > 0 && r.Findings[0].Severity.AtLeast(High) {
		add("Disagree?", "vet explain "+r.Findings[0].Rule)
	}
	if r.Status != "" {
		add("Full evidence", "vet show "+entry+" --format json")
	}
	return steps
}
