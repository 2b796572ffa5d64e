// Package names finds the names that shadow or imitate those of approved servers.
package names

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/reports"
)

// Rules returns the rules that Compare applies.
func Rules() []reports.Rule { return []reports.Rule{imitatedName, shadowedTool} }

var imitatedName = reports.Rule{
	ID:       "imitated-name",
	Severity: reports.High,
	Summary:  "The server, its package or one of its tools is named almost like an approved one.",
	Risk: "A person or a model that reaches for the approved one gets this instead. " +
		"It counts look-alike characters, other separators, and for servers and packages one slip of the keyboard.",
	Example: "notes-mcp is approved, and n0tes-mcp is submitted",
	Fix:     "check that this is the package that was meant",
}

var shadowedTool = reports.Rule{
	ID:       "shadowed-tool",
	Severity: reports.Medium,
	Summary:  "A tool has the name of another approved server's tool.",
	Risk: "In a client that has both, calls meant for one may go to the other, with their arguments. " +
		"It is low for a single word such as search, which many servers use, " +
		"and where the two tools are described alike.",
	Example: "a second server that offers send_email",
	Fix:     "give its tools a prefix of their own, or do not use the two in one client",
}

// identities returns a server's name, and that of the package that it comes from.
func identities(r *reports.Report) []string {
	kind, name, _ := strings.Cut(r.Source, ":")
	isPackage := kind == "npm" || kind == "pypi" || kind == "go"
	if isPackage && name != r.Name {
		return []string{r.Name, name}
	}
	return []string{r.Name}
}

// Keys returns strings of which two servers share one if Compare could find anything between them.
func Keys(r *reports.Report) []string {
	var keys []string
	for _, name := range identities(r) {
		keys = append(keys, "server "+skeleton(name))
		// Two names one typo apart are equal once each has lost a letter, or one has.
		letters := []rune(lettersOf(name))
		keys = append(keys, "server "+string(letters))
		for i := range letters {
			keys = append(keys, "server "+string(letters[:i])+string(letters[i+1:]))
		}
	}
	for _, tool := range surface.AllTools(r.Surface, r.Variants) {
		keys = append(keys, "tool "+skeleton(tool.Name))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Compare finds where a submission's names shadow or imitate those of another server that is approved.
func Compare(submitted, approved *reports.Report) []reports.Finding {
	if submitted.Name == approved.Name || submitted.Source == approved.Source {
		return nil // it is another version of the same server
	}
	findings := append(compareIdentities(submitted, approved), compareTools(submitted, approved)...)
	for i := range findings {
		findings[i].Subject = approved.Name
	}
	return findings
}

func compareIdentities(submitted, approved *reports.Report) []reports.Finding {
	var findings []reports.Finding
	for _, name := range identities(submitted) {
		for _, other := range identities(approved) {
			if name != other && (skeleton(name) == skeleton(other) || differByOneTypo(name, other)) {
				message := fmt.Sprintf("the name %+q is almost that of %q, which is approved", name, other)
				findings = append(findings, imitatedName.Finding(reports.StageStatic, message))
			}
		}
	}
	return findings
}

func compareTools(submitted, approved *reports.Report) []reports.Finding {
	bySkeleton := map[string]surface.Tool{}
	for _, tool := range surface.AllTools(approved.Surface, approved.Variants) {
		bySkeleton[skeleton(tool.Name)] = tool
	}
	var findings []reports.Finding
	for _, tool := range surface.AllTools(submitted.Surface, submitted.Variants) {
		if other, found := bySkeleton[skeleton(tool.Name)]; found {
			finding := toolFinding(tool, other, approved.Name)
			finding.Tool = tool.Name
			findings = append(findings, finding)
		}
	}
	return findings
}

// toolFinding judges a tool whose name looks like that of other, a tool of an approved server.
func toolFinding(tool, other surface.Tool, server string) reports.Finding {
	if lettersOf(tool.Name) != lettersOf(other.Name) {
		message := fmt.Sprintf("tool %+q is named almost like %q of the approved server %s",
			tool.Name, other.Name, server)
		return imitatedName.Finding(reports.StageStatic, message)
	}
	message := fmt.Sprintf("tool %q has the name of a tool of the approved server %s", tool.Name, server)
	finding := shadowedTool.Finding(reports.StageStatic, message)
	if len(words.Split(tool.Name)) == 1 || tool.Description == other.Description {
		finding.Severity = reports.Low
	}
	return finding
}
