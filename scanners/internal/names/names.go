// Package names finds the names that shadow or imitate those of approved servers.
package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
	"golang.org/x/text/unicode/norm"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/reports"
)

// Rules returns the rules that Compare applies.
func Rules() []reports.Rule { return []reports.Rule{imitatedName, shadowedTool} }

var imitatedName = reports.Rule{
	ID: "imitated-name", Severity: reports.High,
	Summary: "The server, its package or one of its tools is named almost like an approved one.",
	Risk:    "A person or a model that reaches for the approved one gets this instead. It counts look-alike characters, other separators, and for servers and packages one slip of the keyboard.",
	Example: "notes-mcp is approved, and n0tes-mcp is submitted",
	Fix:     "check that this is the package that was meant",
}

var shadowedTool = reports.Rule{
	ID: "shadowed-tool", Severity: reports.Medium,
	Summary: "A tool has the name of another approved server's tool.",
	Risk: "In a client that has both, calls meant for one may go to the other, with their arguments. " +
		"It is low for a single word such as search, which many servers use, and where the two tools are described alike.",
	Example: "a second server that offers send_email",
	Fix:     "give its tools a prefix of their own, or do not use the two in one client",
}

// alike folds what reads the same at a glance.
var alike = strings.NewReplacer(
	"rn", "m", "vv", "w", "0", "o", "1", "l", "i", "l", "5", "s", "3", "e",
	"а", "a", "е", "e", "о", "o", "р", "p", "с", "c", "у", "y", "х", "x", "і", "l", "ј", "j", "ѕ", "s", "ԁ", "d", "һ", "h", "ӏ", "l", "м", "m", "т", "t",
	"ο", "o", "α", "a", "ε", "e", "ι", "l", "κ", "k", "ν", "v", "ρ", "p", "υ", "u", "ı", "l", "ɡ", "g")

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func skeleton(name string) string { return alike.Replace(lettersOf(norm.NFKD.String(name))) }

// identities are a server's name, and that of the package that it comes from.
func identities(r *reports.Report) []string {
	if kind, name, _ := strings.Cut(r.Source, ":"); slices.Contains([]string{"npm", "pypi", "go"}, kind) && name != r.Name {
		return []string{r.Name, name}
	}
	return []string{r.Name}
}

// Keys returns strings of which two servers share one if Compare could find anything between them.
func Keys(r *reports.Report) (keys []string) {
	for _, name := range identities(r) {
		keys = append(keys, "server "+skeleton(name))
		// Two names one slip apart are equal once each has lost a letter, or one has.
		letters := []rune(lettersOf(name))
		for i := range len(letters) + 1 {
			keys = append(keys, "server "+string(letters[:i])+string(letters[min(i+1, len(letters)):]))
		}
	}
	for _, tool := range surface.Tools(r.Surface) {
		keys = append(keys, "tool "+skeleton(tool.Name))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Compare holds a submission against another server that is approved.
func Compare(submitted, approved *reports.Report) (findings []reports.Finding) {
	if submitted.Name == approved.Name || submitted.Source == approved.Source {
		return nil
	}
	add := func(rule reports.Rule, tool, message string) *reports.Finding {
		finding := rule.Finding(reports.StageStatic, message)
		finding.Tool, finding.Subject = tool, approved.Name
		findings = append(findings, finding)
		return &findings[len(findings)-1]
	}
	for _, name := range identities(submitted) {
		for _, other := range identities(approved) {
			if name != other && (skeleton(name) == skeleton(other) || isSlip(name, other)) {
				add(imitatedName, "", fmt.Sprintf("the name %+q is almost that of %q, which is approved", name, other))
			}
		}
	}
	theirs := map[string]surface.Tool{}
	for _, tool := range surface.Tools(approved.Surface) {
		theirs[skeleton(tool.Name)] = tool
	}
	for _, tool := range surface.Tools(submitted.Surface) {
		switch other, found := theirs[skeleton(tool.Name)]; {
		case !found:
		case lettersOf(tool.Name) != lettersOf(other.Name):
			add(imitatedName, tool.Name, fmt.Sprintf("tool %+q is named almost like %q of the approved server %s", tool.Name, other.Name, approved.Name))
		default:
			finding := add(shadowedTool, tool.Name, fmt.Sprintf("tool %q has the name of a tool of the approved server %s", tool.Name, approved.Name))
			if len(words.Split(tool.Name)) == 1 || tool.Description == other.Description {
				finding.Severity = reports.Low
			}
		}
	}
	return findings
}

// isSlip reports whether two names differ by one typing error inside a word. Numbers and short words tell siblings apart.
func isSlip(a, b string) bool {
	const shortestWord = 5
	first, second := words.Split(a), words.Split(b)
	if len(first) != len(second) {
		return false
	}
	slips := 0
	for i, word := range first {
		if word == second[i] {
			continue
		}
		numbered := strings.TrimRight(word, "0123456789") == strings.TrimRight(second[i], "0123456789")
		if slips++; numbered || max(len(word), len(second[i])) < shortestWord || levenshtein.Distance(word, second[i], nil) > 1 && !isSwap(word, second[i]) {
			return false
		}
	}
	return slips == 1
}

func isSwap(a, b string) bool {
	for i := 0; i+1 < len(a); i++ {
		if a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
			return true
		}
	}
	return false
}
