package bodyfield

import (
	"strings"
	"testing"
)

func TestTheFieldsOfABody(t *testing.T) {
	const form = "application/x-www-form-urlencoded; charset=utf-8"
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"a" : "1", "b":{"c":"x\"y","n":1e999}, "d":["p",{"e":""}]}`,
			`a=1 b.c=x\"y d.0=p d.1.e=`},
		{"application/vnd.api+json", `{"\u0061":"1"}`, "a=1"},
		{"", `{"a":"1"}`, "a=1"},
		{form, `{"a":"&b=1"}`, "a=&b=1"},
		{form, "a=1&flag&b=x%26y", "a=1 b=x%26y"},
		{"application/json", `{"a":"1"`, ""},
		{"application/json", `"a"`, ""},
		{"application/json", strings.Repeat("[", 99) + `"deep"` + strings.Repeat("]", 99), ""},
		{"text/plain", "note&a=1", ""},
		{"text/plain", `see {"a":"1"}`, ""},
		{"text/markdown", `{"a":"1"}`, ""},
		{"multipart/form-data; boundary=x", "--x\r\n\r\n&a=1\r\n--x--", ""},
	} {
		var got []string
		for _, field := range All(c.contentType, []byte(c.body)) {
			got = append(got, field.Path+"="+c.body[field.Start:field.End])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s as %s: got %q, want %q", c.body, c.contentType, got, c.want)
		}
	}
}
