package runtimes

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The ways in which shells, runtimes and libraries say that a program is not there. NAME stands for its name.
var missingProgram = complaint(strings.Join(slices.Sorted(maps.Keys(wellKnown)), "|"),
	// sh: 1: kubectl: not found; Pandoc is not installed; exec: "helm": executable file not found
	`(?:^|[^\w./-])NAME\W{0,3}(?:(?:command|executable|binary|cli|file|is|was) ){0,2}`+
		`(?:not (?:found|installed|available|in)|could not be found)\b`,
	`\bspawn(?:Sync)? NAME ENOENT`,
	`No such file or directory: \W?NAME(?:['"\\]|$)`,
	// Cannot find ffmpeg; No pandoc was found; please install jq
	`\b(?:(?:cannot|could not|couldn't|unable to|failed to) (?:find|locate|execute)|please install|command not found:)`+
		` (?:the )?(?:\w*Path\()?\W?NAME(?:[^\w./-]|\.?$|\. )`,
	`\bno NAME (?:was )?found`,
)

// missingBrowser matches what Playwright, Puppeteer and chrome-launcher say when they find no browser.
var missingBrowser = complaint(`(?:google )?chrom(?:e|ium)(?:-for-testing)?`,
	`NAME distribution \S+ is not found`,
	`Executable doesn't exist at \S*NAME`,
	`\bBrowser \W*NAME\W* is not installed`,
	`\b(?:cannot|could not|couldn't|unable to|failed to) (?:find|locate) (?:an? )?NAME\b`,
	`\bno NAME (?:installations?|executable|browser) (?:was )?found`,
	`\bNAME (?:browser |executable |binary )?(?:is |was )?not (?:found|installed)`,
	`\bNAME_PATH environment variable must be set`,
)

// oldNode matches what Node.js, or a server's own check, says when the code is too new for it.
var oldNode = regexp.MustCompile(`(?i)ERR_UNKNOWN_BUILTIN_MODULE|ERR_REQUIRE_ESM|node: bad option: --|` +
	`The requested module 'node:[\w/]+' does not provide an export|` +
	`(?:requires?|needs?) node(?:\.?js)? (?:version )?(?:>=? ?)?v?\d\d|does not support node|unsupported node|` +
	`node(?:\.?js)? (?:version )?(?:>=? ?)?v?\d\d\S* (?:or \w+ )?is required`)

// complaint returns an expression that matches any of some forms, and captures the name in it.
func complaint(names string, forms ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?im)` + strings.ReplaceAll(strings.Join(forms, "|"), "NAME", "("+names+")"))
}

// MissedIn returns the well-known programs that a server's text says are not there.
func MissedIn(text string) []string {
	var names []string
	for _, match := range missingProgram.FindAllStringSubmatch(text, -1) {
		name := strings.ToLower(strings.Join(match[1:], "")) // only one form matched
		if _, isKnown := wellKnown[name]; isKnown {
			names = append(names, name)
		}
	}
	if missingBrowser.MatchString(text) {
		names = append(names, Browser)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// BlamesOldNode reports whether the output of a server that did not start says that its Node.js is too old.
func BlamesOldNode(output string) bool { return oldNode.MatchString(output) }
