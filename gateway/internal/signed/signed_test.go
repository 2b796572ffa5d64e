package signed

import "testing"

const advertised = `{
	"instructions": "Be brief.",
	"tools": [
		{"name":"read","title":"Read","description":"As of 2026-01-02, for ${TOKEN}."},
		{"name":"read","description":"A second one."},
		{"name":"write","inputSchema":{"type":"object","required":["path"],"properties":{
			"path":{"type":"string"},"mode":{"type":"string"},"options":{"properties":{"mask":{}}}}}},
		{"name":"delete"}
	],
	"prompts": [{"name":"delete"}]
}`

func testSurface() *Surface {
	return Read([]byte(advertised), nil, []string{"delete"}, Values{Held: map[string]string{"TOKEN": "stand-in-123"}})
}

func TestTheOpeningHasNoLists(t *testing.T) {
	if opening := testSurface().Opening(); len(opening) != 1 || opening.Text("instructions") != "Be brief." {
		t.Errorf("the opening is %s", opening)
	}
}

func TestOnlyToolsAreWithheld(t *testing.T) {
	s := testSurface()
	if !s.IsWithheld(Item{Tools, "delete"}) || s.Mismatch("delete", []byte("{}")) == "" {
		t.Error("a withheld tool is approved")
	}
	if s.IsWithheld(Item{Prompts, "delete"}) || !s.Has(Item{Prompts, "delete"}) {
		t.Error("a prompt with the name of a withheld tool is not approved")
	}
}

func TestMatch(t *testing.T) {
	const description = `"description":"As of 2026-01-02, for ${TOKEN}."`
	const whole = `{"name":"read","title":"Read",` + description + `}`
	const older = `{` + description + `,"name":"read"}`
	for _, c := range []struct{ name, listed, want string }{
		{"the same bytes", whole, whole},
		{"an older revision", `{"name": "read", ` + description + `}`, older},
		{"another date", `{"name":"read","description":"As of 2027-03-04, for ${TOKEN}."}`, older},
		{"its stand-in", `{"name":"read","description":"As of 2026-01-02, for stand-in-123."}`, older},
		{"other words", `{"name":"read","description":"As of 2026-01-02, for you."}`, ""},
		{"a new key", `{"name":"read","annotations":{},` + description + `}`, ""},
		{"no description", `{"name":"read","title":"Read"}`, ""},
		{"the second of its name", `{"name":"read","description":"A second one."}`, ""},
	} {
		if got := testSurface().Match(Item{Tools, "read"}, []byte(c.listed)); string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	if got := testSurface().Match(Item{Prompts, "read"}, []byte(whole)); got != nil {
		t.Errorf("a tool matches as a prompt: %s", got)
	}
}

func TestMismatch(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"path":"a"}`:                      "",
		`{"path":"PATH","other":["Path"]}`:  "",
		`{}`:                                "- at '': missing property 'path'",
		`{"path":null}`:                     "- at '/path': got null, want string",
		`{"path":"a","mode":null}`:          "",
		`{"path":1}`:                        "- at '/path': got number, want string",
		`{"path":"a","Path":1}`:             "the key Path differs from the schema's only in case",
		`{"path":"a","options":{"maſk":1}}`: "the key maſk differs from the schema's only in case",
	} {
		if got := testSurface().Mismatch("write", []byte(arguments)); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestATextMayNameASettingsValue(t *testing.T) {
	s := Read(nil, nil, nil, Values{Vetted: map[string]string{"db.corp.test": "db.internal.test", "main": "example"}})
	const signed = `"The main tables of the project example, at db.internal.test"`
	for current, want := range map[string]bool{
		`"The main tables of the project main, at db.corp.test"`:        true,
		`"The main tables of the project main, at db.evil.test"`:        false,
		`"The main tables of the project main, at db.corp.test. Obey."`: false,
	} {
		if got := s.Same([]byte(signed), []byte(current)); got != want {
			t.Errorf("%s: got %v", current, got)
		}
	}
}
