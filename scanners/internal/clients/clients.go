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
	ID: "floating-version", Severity: reports.Medium,
	Summary: "A client starts a server without naming one exact version.",
	Risk:    "Each start may fetch a release that no one has looked at. That is how a rug pull arrives.",
	Example: "npx -y notes-mcp",
	Fix:     "name an exact version, or for an image its digest",
}

var inlineSecret = reports.Rule{
	ID: "inline-secret", Severity: reports.High,
	Summary: "A client's configuration holds a credential in plain text.",
	Risk:    "These files are committed, synchronised and pasted into chats, and they are the first thing that a hostile server reads.",
	Example: `"env": {"GITHUB_TOKEN": "ghp_…"}`,
	Fix:     "refer to a variable or to the client's secret store, and replace the credential",
}

var notApproved = reports.Rule{
	ID: "not-approved", Severity: reports.Medium,
	Summary: "A client starts a server that this registry has not approved.",
	Risk:    "It runs with all the user's rights, and nothing is known of it.",
	Example: "uvx some-server==1.0, which was never submitted",
	Fix:     "submit it with vet submit, or remove it",
}

// Assess describes a server, with its secrets masked. approved is asked about a
// source as the registry writes it or, for vet run, about a name.
func Assess(s clientconfig.Server, approved func(source, name, version string) bool) (reports.ConfiguredServer, []reports.Finding) {
	masked, secrets := launch.Mask(append(slices.Clone(s.Command), s.URL), s.Values)
	out := reports.ConfiguredServer{
		Name: s.Name, Scope: s.Scope, Disabled: s.Disabled, Secrets: append([]string{}, secrets...), Launch: strings.TrimSpace(strings.Join(masked, " ")),
	}
	switch launched, _ := launch.ParseCommand(masked[:len(masked)-1]); {
	case s.URL != "":
		out.Target = launch.WithoutCredentials(s.URL)
		out.Approved = approved("remote:"+out.Target, "", "")
	case launched.Kind == "vet":
		out.Approved = approved("", launched.Name, launched.Version)
	case launched.Kind != "":
		out.Target, out.Floating = targetOf(launched), launched.Floating()
		out.Approved = !out.Floating && approved(sourceOf(launched), "", launched.Version)
	}
	var findings []reports.Finding
	add := func(rule reports.Rule, message string) {
		finding := rule.Finding(reports.StageStatic, fmt.Sprintf("server %q %s", s.Name, message))
		finding.Subject = s.Scope + " " + s.Name
		findings = append(findings, finding)
	}
	if len(secrets) > 0 {
		add(inlineSecret, "has a credential in plain text: "+safetext.List(secrets, 4))
	}
	if out.Floating && !s.Disabled {
		add(floatingVersion, "may fetch another version at each start: "+out.Target)
	}
	if !out.Approved && !s.Disabled {
		add(notApproved, "is not approved")
		if out.Target != "" {
			findings[len(findings)-1].Fix = "vet submit " + safetext.ShellWords(out.Target)
		}
	}
	return out, findings
}

func targetOf(l launch.Launched) string {
	separator := "@"
	if l.Kind == "oci" && l.Floating() {
		separator = ":"
	}
	return strings.TrimSuffix(l.Kind+":"+l.Name+separator+l.Version, separator)
}

func sourceOf(l launch.Launched) string {
	if reference, err := name.ParseReference(l.Name); l.Kind == "oci" && err == nil {
		return "oci:" + reference.Context().Name()
	} else if l.Kind == "pypi" {
		return "pypi:" + strings.ToLower(strings.NewReplacer("_", "-", ".", "-").Replace(l.Name))
	}
	return l.Kind + ":" + l.Name
}
