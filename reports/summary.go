package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
)

// This file words the parts of a report that every format shows. Each format escapes them in its own way.

// ShortDigest abbreviates a digest to a prefix that the commands accept.
func ShortDigest(digest string) string { return digest[:min(len(digest), len("sha256:")+12)] }

// entryArgument names an entry as a shell command takes it.
func entryArgument(name, image string) string {
	return safetext.ShellWords(name + "@" + ShortDigest(image))
}

// firstOf returns at most limit items from the start of a list.
func firstOf[T any](list []T, limit int) []T { return list[:min(len(list), limit)] }

// sentence capitalises text, and drops its full stop. Text that does not start with a plain lower-case word gets
// "It " in front, so that a sentence always starts with a word of vet's own.
func sentence(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return "It " + text
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".")
}

// headline says where the submission stands. A person's decision comes before the verdict.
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

func (r *Report) label() string { return strings.TrimSpace(r.Name + " " + r.Version) }

// hasGraveFinding reports whether the first finding, which is the gravest, is high or critical.
func (r *Report) hasGraveFinding() bool {
	return len(r.Findings) > 0 && r.Findings[0].Severity.AtLeast(High)
}

// shownFindings returns a copy of the findings. For a server that was rejected for something grave it leaves out
// those that ask for a right, since no one is being asked to grant it.
func (r *Report) shownFindings() []Finding {
	findings := slices.Clone(r.Findings)
	if r.Verdict != Reject || !r.hasGraveFinding() {
		return findings
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return strings.HasPrefix(f.Rule, "needs-") && f.Severity == Medium
	})
}

// level is the finding's severity in the words of compilers and of SARIF.
func (f Finding) level() string {
	switch {
	case f.Waiver != nil || !f.Severity.AtLeast(Medium):
		return "note"
	case f.Severity.AtLeast(High):
		return "error"
	}
	return "warning"
}

func (r *Report) rightsLabel() string {
	if r.Verdict == Reject && !r.Signed {
		return "It reached"
	}
	return "Rights"
}

// rightsLines returns a line for each kind of right that the server needs.
func (r *Report) rightsLines() []string {
	rights := r.Permissions
	if rights.Empty() && len(r.Refused) == 0 {
		// That it needs nothing is said only of a server that ran, and that was not rejected.
		if r.Sandbox == "" || r.Verdict == Reject || r.Digests.Surface == "" {
			return nil
		}
		return []string{"none beyond its own files, scratch space and the paths it is handed"}
	}
	var lines []string
	add := func(label string, items []string) {
		// All are named, since an approval signs them all.
		for some := range slices.Chunk(items, 12) {
			lines = append(lines, fmt.Sprintf("%-12s %s", label, strings.Join(some, ", ")))
		}
	}
	add("network", rights.Network)
	add("private", rights.Private)
	add("credentials", rights.credentialRoutes())
	if r.Sandbox != "" {
		add("sees in full", rights.credentialsHeldByServer())
	}
	add("programs", rights.Exec)
	add("read", rights.Read)
	add("write", rights.Write)
	add("app", rights.App)
	add("client", rights.Client)
	add("autorun", rights.Autorun)
	add("withheld", rights.Withheld)
	add("refused", r.Refused)
	add("expires", rights.expiries())
	return lines
}

// credentialRoutes names the credentials that go to no host, and then each of the others with its hosts.
func (p Permissions) credentialRoutes() []string {
	routes := slices.DeleteFunc(slices.Clone(p.Env), func(name string) bool {
		_, hasHosts := p.Credentials[name]
		return hasHosts
	})
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		routes = append(routes, name+" -> "+strings.Join(p.Credentials[name], " and "))
	}
	return routes
}

// credentialsHeldByServer names those for which the server gets the real value, and not a stand-in.
func (p Permissions) credentialsHeldByServer() []string {
	return slices.DeleteFunc(slices.Clone(p.Env), func(name string) bool { return p.Places[name] != nil })
}

func (p Permissions) expiries() []string {
	var expiries []string
	for _, right := range slices.Sorted(maps.Keys(p.Expires)) {
		expiries = append(expiries, right+" at "+p.Expires[right].UTC().Format(time.RFC3339))
	}
	return expiries
}

// signInLines says where a hosted server's users sign in, and for what.
func (r *Report) signInLines() []string {
	signIn := r.Launch.SignIn
	if signIn == nil {
		return nil
	}
	lines := []string{"each user, by OAuth at " + signIn.Issuer}
	if len(signIn.Scopes) > 0 {
		lines = append(lines, "for at most the scopes "+strings.Join(signIn.Scopes, ", "))
	}
	return lines
}

// variantLines gives the text that the server has only for some clients, or only once it has been used.
func (r *Report) variantLines() []string {
	const shown, textLength = 20, 400
	var lines []string
	for _, variant := range r.Variants {
		fields := mcpwire.AsObject(variant.Surface)
		if text := fields.Text("instructions"); text != "" {
			lines = append(lines, variant.When+", the instructions: "+safetext.Clip(text, textLength))
		}
		for _, key := range []string{"tools", "prompts", "resourceTemplates"} {
			for _, definition := range fields.List(key) {
				item := mcpwire.AsObject(definition)
				lines = append(lines, fmt.Sprintf("%s, in its %s, %.80q: %s",
					variant.When, key, item.Text("name"), safetext.Clip(item.Text("description"), textLength)))
			}
		}
	}
	if len(lines) > shown {
		return append(lines[:shown], fmt.Sprintf("and %d more, listed by --format json", len(lines)-shown))
	}
	return lines
}

// checkedLines says how much was read and run.
func (r *Report) checkedLines() []string {
	c := r.Coverage
	var lines []string
	if c.Files > 0 {
		lines = append(lines, fmt.Sprintf("%s; %s in the SBOM",
			safetext.Count(c.Files, "file"), safetext.Count(c.Packages, "package")))
	}
	switch {
	case len(c.Passes) > 0:
		lines = append(lines, fmt.Sprintf("%d of %s called, %d succeeded; %s; %s lost",
			c.Called, safetext.Count(c.Tools, "tool"), c.Succeeded,
			safetext.Count(c.Calls, "call"), safetext.Count(c.LostEvents, "trace event")))
		lines = append(lines, fmt.Sprintf("passes in the %s sandbox: %s", r.Sandbox, strings.Join(c.Passes, ", ")))
		lines = append(lines, r.isolationLines()...)
	case r.Servers != nil:
		lines = append(lines, safetext.Count(len(r.Servers), "configured server")+", of which none was started")
	case c.Tools > 0:
		lines = append(lines, "the text of "+safetext.Count(c.Tools, "tool"))
	}
	return lines
}

// isolationLines describes the sandbox and why it was chosen, unless it is the usual, native one.
func (r *Report) isolationLines() []string {
	isolation := r.Isolation
	if isolation == nil || r.Sandbox == "native" {
		return nil
	}
	description := fmt.Sprintf("sandbox: %s (%s)", isolation.Detail, isolation.Strength)
	if isolation.Jobs != r.Sandbox {
		description += "; builds and scans ran in " + isolation.Jobs
	}
	lines := []string{description}
	for _, reason := range isolation.Passed {
		lines = append(lines, "auto took it because "+reason)
	}
	return lines
}

// serverLines returns a line for each server in a client's configuration.
func (r *Report) serverLines() []string {
	var lines []string
	for _, server := range r.Servers {
		line := fmt.Sprintf("%s (%s)", server.title(), server.facts())
		if server.Next != "" {
			line += "; next: " + server.Next
		}
		lines = append(lines, line)
	}
	return lines
}

func (s ConfiguredServer) title() string { return s.Name + ": " + safetext.Clip(s.Launch, 200) }

func (s ConfiguredServer) facts() string {
	facts := []string{"not approved"}
	if s.Approved {
		facts = []string{"approved"}
	}
	if s.Floating {
		facts = append(facts, "floating version")
	}
	if len(s.Secrets) > 0 {
		facts = append(facts, "inline "+strings.Join(s.Secrets, ", "))
	}
	if s.Disabled {
		facts = append(facts, "disabled")
	}
	if s.Scope != "" {
		facts = append(facts, "in "+s.Scope)
	}
	return strings.Join(facts, "; ")
}

// tally is a report's closing line: how much was found, and whether anything was signed.
func (r *Report) tally() string {
	found := countByLevel(r.shownFindings())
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

// countByLevel returns a sentence such as "1 error, 2 notes."
func countByLevel(findings []Finding) string {
	if len(findings) == 0 {
		return "No findings."
	}
	counts := map[string]int{}
	for _, f := range findings {
		counts[f.level()]++
	}
	var parts []string
	for _, level := range []string{"error", "warning", "note"} {
		if counts[level] > 0 {
			parts = append(parts, safetext.Count(counts[level], level))
		}
	}
	return strings.Join(parts, ", ") + "."
}
