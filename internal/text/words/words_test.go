package words

import (
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"getHTTPStatus_v2": "get http status v2",
		"listURLs":         "list urls",
		"DBUser":           "db user",
		"API_KEY":          "api key",
		"s3Bucket":         "s3 bucket",
		"Naïve, café!":     "naïve café",
		"--":               "",
	} {
		if got := strings.Join(Split(text), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAnyAndLast(t *testing.T) {
	for _, c := range []struct {
		name      string
		any, last bool
	}{
		{"input_file", true, true},
		{"file_size", true, false},
		{"input_files", false, true},
		{"profile", false, false},
		{"", false, false},
	} {
		name := Split(c.name)
		if Any(name, "path file") != c.any || Last(name, "path file") != c.last {
			t.Errorf("want %+v", c)
		}
	}
}
