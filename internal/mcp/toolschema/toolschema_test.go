package toolschema

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCheck(t *testing.T) {
	const renamed = `{"$defs": {"n": {"type": "integer"}}, "items": {"$ref": "#/definitions/n"}}`
	for _, c := range []struct {
		name, schema, value string
		formats, valid      bool
	}{
		{"right type", `{"type": "integer"}`, `1`, false, true},
		{"wrong type", `{"type": "integer"}`, `"1"`, false, false},
		{"renamed definitions", renamed, `["1"]`, false, false},
		{"format not asserted", `{"format": "date"}`, `"soon"`, false, true},
		{"format asserted", `{"format": "date"}`, `"soon"`, true, false},
		{"broken schema", `{"type": 7}`, `1`, false, true},
		{"broken value", `{"type": 7}`, `{`, false, false},
		{"pattern that Go lacks", `{"pattern": "(a)\\1"}`, `"b"`, false, true},
		{"the rest of a schema with such a pattern", `{"pattern": "(a)\\1", "maxLength": 1}`, `"bb"`, false, false},
	} {
		err := Compile([]byte(c.schema), c.formats).Check([]byte(c.value))
		if (err == nil) != c.valid {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestReferenceReadsNoFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "nothing-is-valid.json")
	if err := os.WriteFile(file, []byte("false"), 0o600); err != nil {
		t.Fatal(err)
	}
	schema := Compile([]byte(`{"$ref": "file://`+filepath.ToSlash(file)+`"}`), false)
	if err := schema.Check([]byte("1")); err != nil {
		t.Errorf("the file was read: %v", err)
	}
}

func TestPattern(t *testing.T) {
	for pattern, want := range map[string]string{
		`^(?!\.)(a|b)$`:   `^(a|b)$`,
		`(?<=(a)[)])b`:    `b`,
		`\(?=[(?=]`:       `\(?=[(?=]`,
		`[\u0041-\u005A]`: `[\x{0041}-\x{005A}]`,
	} {
		if got := Pattern(pattern); got == nil || got.String() != want {
			t.Errorf("%s became %v, want %s", pattern, got, want)
		}
	}
	for _, pattern := range []string{"", `(a)\1`} {
		if got := Pattern(pattern); got != nil {
			t.Errorf("%q became %v", pattern, got)
		}
	}
}
