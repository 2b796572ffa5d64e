package textfile

import (
	"strings"
	"testing"
)

func TestDecodeJSONAllowsCommentsAndTrailingCommas(t *testing.T) {
	for _, text := range []string{
		`{"port": 80}`,
		`{"port": 80,}`,
		`{/* why */ "port": 80} // and no line end`,
	} {
		input := []byte(text)
		var got struct{ Port int }
		if err := DecodeJSON(input, &got); err != nil || got.Port != 80 {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
		if string(input) != text {
			t.Errorf("%s: the input became %s", text, input)
		}
	}
}

func TestDecodeJSONErrors(t *testing.T) {
	tests := []struct{ name, text, want string }{
		{"a wrong type", "{\n\"Port\": \"80\"}", `line 2: "Port" cannot be of type string`},
		{"a wrong type below a comment", "// a\n{\n\"Port\": []}", `line 3: "Port" cannot be of type array`},
		{"bad syntax", "{\n\"Port\" 80}", "line 2, column 8"},
		{"deep nesting", strings.Repeat("[", 20_000), "exceeded max depth"},
		{"deep nesting below a comment", "// a\n" + strings.Repeat("[", maxItems+1), "more than 1000000 values"},
	}
	for _, test := range tests {
		var into struct{ Port int }
		if err := DecodeJSON([]byte(test.text), &into); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.want)
		}
	}
}

func TestDecodeTOML(t *testing.T) {
	var got struct{ Port int }
	if err := DecodeTOML([]byte("port = 80\n"), &got); err != nil || got.Port != 80 {
		t.Errorf("got %+v, %v", got, err)
	}
	err := DecodeTOML([]byte("# a\n\nport = = 80\n"), &got)
	if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") {
		t.Errorf("got %v, want an error at line 3", err)
	}
}
