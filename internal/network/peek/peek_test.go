package peek

import "testing"

func TestRequestLine(t *testing.T) {
	for start, want := range map[string]bool{
		"GET / HTTP/1.1":                 true,
		"PRI * HTTP/2.0":                 true,
		"GET http://notes.test HTTP/1.1": true,
		"GET key":                        false,
		"EHLO mail.test":                 false,
		"get / HTTP/1.1":                 false,
	} {
		if got := RequestLine.MatchString(start); got != want {
			t.Errorf("%q is taken for HTTP: %t", start, got)
		}
	}
}
