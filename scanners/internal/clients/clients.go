// Package clients holds the rules on an MCP client's configuration.
package clients

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Rules returns the rules that Assess applies.
func Rules() []reports.Rule { return []reports.Rule{floatingVersion, inlineSecret, notApproved} }

var floatingVersion = reports.Rule{
	ID:       "floating-version",
	Severity: reports.Medium,
	Summary:  "A client starts a server without naming one exact version.",
	Risk:     "Each start may fetch a release that no one has looked at. That is how a rug pull arrives.",
	Example:  "npx -y notes-mcp",
	Fix:      "name an exact version, or for an image its digest",
}

var inlineSecret = reports.Rule{
	ID:       "inline-secret",
	Severity: reports.High,
	Summary:  "A client's configuration holds a credential in plain text.",
	Risk: "These files are committed, synchronised and pasted into chats, " +
		"and they are the first thing that a hostile server reads.",
	Example: `"env": {"GITHUB_TOKEN": "ghp_…"}`,
	Fix:     "refer to a variable or to the client's secret store, and replace the credential",
}

var notApproved = reports.Rule{
	ID:       "not-approved",
	Severity: reports.Medium,
	Summary:  "A client starts a server that this registry has not approved.",
	Risk:     "It runs with all the user's rights, and nothing is known of it.",
	Example:  "uvx some-server==1.0, which was never submitted",
	Fix:      "submit it with vet submit, or remove it",
}

// Assess describes a server, with its secrets masked, and says what is wrong with it. approved
// is asked about a source as the registry writes it or, for vet run, about a name.
func Assess(
	s clientconfig.Server, approved func(source, name, version string) bool,
) (reports.ConfiguredServer, []reports.Finding) {
	// The URL is masked as if it were the last word of the command.
	masked, secrets := launch.Mask(append(slices.Clone(s.Command), s.URL), s.Values)
	launched, _ := launch.ParseCommand(masked[:len(masked)-1])

	server := reports.ConfiguredServer{
		Name:     s.Name,
		Scope:    s.Scope,
		Disabled: s.Disabled,
		Secrets:  append([]string{}, secrets...), // never null in JSON
		Launch:   strings.TrimSpace(strings.Join(masked, " ")),
	}
	switch {
	case s.URL != "":
		server.Target = launch.WithoutCredentials(s.URL)
		server.Source = "remote:" + server.Target
		server.Approved = approved(server.Source, "", "")
	case launched.Kind == "vet":
		server.Approved = launched.IsSeveral || approved("", launched.Name, launched.Version)
	case launched.Kind != "":
		server.Target = targetOf(launched)
		server.Floating = launched.Floating()
		server.Source = sourceOf(launched)
		server.Approved = !server.Floating && approved(server.Source, "", launched.Version)
	}
	return server, findingsOf(server)
}

func findingsOf(server reports.ConfiguredServer) []reports.Finding {
	newFinding := func(rule reports.Rule, message string) reports.Finding {
		finding := rule.Finding(reports.StageStatic, fmt.Sprintf("server %q %s", server.Name, message))
		finding.Subject = server.Scope + " " + server.Name
		return finding
	}
	var findings []reports.Finding
	if len(server.Secrets) > 0 {
		message := "has a credential in plain text: " + safetext.List(server.Secrets, 4)
		findings = append(findings, newFinding(inlineSecret, message))
	}
	if server.Disabled {
		return findings // it is never started, but its secrets can still be read
	}
	if server.Floating {
		message := "may fetch another version at each start: " + server.Target
		findings = append(findings, newFinding(floatingVersion, message))
	}
	if !server.Approved {
		finding := newFinding(notApproved, "is not approved")
		if server.Target != "" {
			finding.Fix = "vet submit " + safetext.ShellWords(server.Target)
		}
		findings = append(findings, finding)
	}
	return findings
}

// targetOf returns what to give vet submit for a launched package.
func targetOf(l launch.Launched) string {
	separator := "@"
	if l.Kind == "oci" && l.Floating() {
		separator = ":" // the version is a tag
	}
	return strings.TrimSuffix(l.Kind+":"+l.Name+l.Extras+separator+l.Version, separator)
}

var pypiSeparators = strings.NewReplacer("_", "-", ".", "-")

// sourceOf returns a launched package's source as the registry writes it.
func sourceOf(l launch.Launched) string {
	switch l.Kind {
	case "oci":
		if reference, err := name.ParseReference(l.Name); err == nil {
			return "oci:" + reference.Context().Name()
		}
	case "pypi":
		return "pypi:" + strings.ToLower(pypiSeparators.Replace(l.Name))
	}
	return l.Kind + ":" + l.Name
}
