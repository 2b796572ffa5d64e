package apps

import (
	"slices"
	"strings"
	"testing"
)

const asking = `{"ui":{"csp":{"connectDomains":["https://a.test","https://b.test"]},"permissions":{"camera":{}}}}`

func TestRightsAreFoundWhereverAClientMayObeyThem(t *testing.T) {
	want := []string{"camera", "connect:https://a.test", "connect:https://b.test"}
	for _, form := range []string{
		`{"contents":[{"uri":"ui://a","_meta":META}]}`,
		`{"contents":[{"\u005fmeta":META}]}`,
		`{"resources":[{},{"_meta":META}]}`,
		`{"tools":[{"_meta":META}]}`,
		`{"result":{"content":[{"resource":{"_meta":META}}]}}`,
	} {
		if got := Rights([]byte(strings.Replace(form, "META", asking, 1))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", form, got)
		}
	}
	if got := Rights([]byte(`{"structuredContent":{"_meta":` + asking + `}}`)); len(got) > 0 {
		t.Errorf("a tool's data asks for %q", got)
	}
}

func TestLimitLeavesOnlyWhatIsAllowed(t *testing.T) {
	allows := func(right string) bool { return strings.Contains(right, "a.test") }
	for meta, want := range map[string]string{
		asking: `{"ui":{"csp":{"connectDomains":["https://a.test"]},"permissions":{}}}`,

		`{"openai/widgetCSP":{"frame_domains":["*","a.test"]}}`: `{"openai/widgetCSP":{"frame_domains":["a.test"]}}`,
		`{"ui":{"csp":{"frameDomains":"*"}}}`:                   `{"ui":{"csp":{}}}`,
		`{"ui":{"csp":{"frameDomains":[["*"],"a.test *"]}}}`:    `{"ui":{"csp":{"frameDomains":[]}}}`,
		`{"ui":{"csp":{"frameDomains":["a.test"]},"a":1}}`:      "",
	} {
		if want != "" {
			want = `{"_meta":` + want + `}`
		}
		if got := Limit([]byte(`{"_meta":`+meta+`}`), allows); string(got) != want {
			t.Errorf("%s: got %s", meta, got)
		}
	}
}

func TestPagesAreThoseThatAreNamedOrListed(t *testing.T) {
	const advertised = `{"resources":[{"uri":"ui://a"},{"uri":"notes://1"}],
		"tools":[{"_meta":{"ui":{"resourceUri":"ui://a"}}},{"_meta":{"ui/resourceUri":"ui://b"}},{}]}`
	if got := Pages([]byte(advertised)); !slices.Equal(got, []string{"ui://a", "ui://b"}) {
		t.Errorf("got %q", got)
	}
}
