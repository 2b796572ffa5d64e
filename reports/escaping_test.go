package reports

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// batchThatSays has a text in every place where a server or a submitter has a say.
func batchThatSays(t *testing.T, text string) Batch {
	t.Helper()
	advertised, err := json.Marshal(jsonObject{"tools": []jsonObject{{"name": text, "description": text}}})
	if err != nil {
		t.Fatal(err)
	}
	list := []string{text}
	steps := []Step{{Action: text, Object: text, Note: text}}
	report := &Report{
		Name:    text,
		Version: text,
		Owner:   text,
		Target:  text,
		Source:  text,
		Reason:  text,
		Verdict: Review,
		Status:  Held,
		Sandbox: "native",
		Launch:  Launch{Inferred: list},
		Surface: advertised,
		Findings: []Finding{{
			Rule:     "hidden-order",
			Severity: High,
			Message:  text,
			Where:    text,
			Location: &Location{File: "index.js", Package: text},
			Quote:    &Quote{Before: text, Text: text, After: text},
			Evidence: steps,
			Replay:   text,
		}},
		Permissions: Permissions{Network: list, Read: list, Exec: list, Env: list},
		Coverage:    Coverage{Gaps: list, Limits: list},
		Provenance:  &Provenance{Status: ProvenanceVerified, Repository: text, Workflow: text, Ref: text},
		Behaviour:   []Activity{{Tool: text, Timeline: steps}},
		Flows:       []Flow{{Data: text, Tool: text, To: text}},
		Servers:     []ConfiguredServer{{Name: text, Launch: text, Scope: text, Secrets: list}},
		Changes: &Diff{
			From:    text,
			Changes: []Change{{Kind: "tool", Risk: true, Message: text, Words: []Edit{{Op: Added, Text: text}}}},
		},
	}
	return Batch{
		Reports:  []*Report{report, report},
		Failures: []Failure{{Target: text, Error: text}},
		Several:  true,
		Locate:   locateInManifest,
	}
}

func TestAServersTextStaysText(t *testing.T) {
	for _, c := range []struct{ format, text, forbidden, want string }{
		{"text", "a\x1b[2Jb", "\x1b", "a<U+001B>[2Jb"},
		{"text", "a\nPASSED", "\nPASSED", `a\nPASSED`},
		{"text", "a\u202eb", "\u202e", "a<U+202E>b"},
		{"text", "##[error]b", "##[", "## [error]b"},
		{"markdown", "a`b", "a`b", "`a'b`"},
		{"markdown", "a\n# PASSED", "\n# PASSED", "`a\\n# PASSED`"},
		{"markdown", "<img src=x>", "<img", "`‹img src=x›`"},
		{"markdown", "[a](https://b.test)", "](", "`[a] (https(:)//b.test)`"},
		{"markdown", "a|b", "a|b", "`a¦b`"},
		{"sarif", "[a](https://b.test)", "[a]", `\\[a\\](https(:)//b.test)`},
		{"sarif", "a {0} @ann", "@ann", "a {{0}} ＠ann"},
		{"html", "<script>a</script>", "<script", "&lt;script&gt;a&lt;/script&gt;"},
		{"html", `" onclick="a`, `" onclick`, "&#34; onclick=&#34;a"},
		{"html", "a\u202eb", "\u202e", "a&lt;U&#43;202E&gt;b"},
		{"json", "a\x1b<b>", "\x1b", `"a\u001b\u003cb\u003e"`},
	} {
		got := inFormat(t, batchThatSays(t, c.text), c.format)
		if strings.Contains(got, c.forbidden) {
			t.Errorf("%s: %q got through as %q", c.format, c.text, c.forbidden)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %q is not shown as %q", c.format, c.text, c.want)
		}
	}
}

func TestInMarkdownAServersTextIsAlwaysInACodeSpan(t *testing.T) {
	for line := range strings.Lines(inFormat(t, batchThatSays(t, "@everyone"), "markdown")) {
		for i, stretch := range strings.Split(line, "`") {
			outsideSpan := i%2 == 0
			if outsideSpan && strings.Contains(stretch, "@everyone") {
				t.Errorf("this line would notify people: %s", line)
			}
		}
	}
}

func TestTheUnderlineFollowsTheEscapedText(t *testing.T) {
	out := &terminal{}
	out.quote(Quote{Before: "é\u200b", Text: "a\nb", After: "."})
	want := "      | é<U+200B>a\\nb.\n" +
		"      |          ^^^^\n"
	if got := out.text.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestLongMarkdownIsCutBetweenLines(t *testing.T) {
	report := &Report{Coverage: Coverage{Limits: slices.Repeat([]string{strings.Repeat("x", 1000)}, 100)}}
	got := inFormat(t, Batch{Reports: []*Report{report}}, "markdown")
	const ending = "x`\n\nThe rest is left out here; the JSON report has it all.\n"
	if len(got) > 65_536 || !strings.HasSuffix(got, ending) {
		t.Errorf("it has %d bytes, and ends with %q", len(got), got[len(got)-len(ending):])
	}
}
