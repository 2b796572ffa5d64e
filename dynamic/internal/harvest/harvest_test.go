package harvest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func triggersIn(files []string) Triggers {
	byName := map[string]string{}
	for i, code := range files {
		byName[strconv.Itoa(i)] = code
	}
	return fromFiles(maps.All(byName))
}

func TestWords(t *testing.T) {
	for code, want := range map[string][]string{
		`log("a longer one"); if (x === "go") {}`:       {"go", "a longer one"},
		`log("a longer one"); x.includes('go')`:         {"go", "a longer one"},
		`log("a longer one"); found = "go" in text`:     {"go", "a longer one"},
		`if (x == atob("c2VzYW1l") || x == "unlock")`:   {"sesame", "unlock", "c2VzYW1l"},
		`key = "736573616d65"`:                          {"sesame", "736573616d65"},
		`/\b(open|sesame)\b/i.test(x)`:                  {"sesame", "open"},
		`f("/etc/passwd", "--force", "https://a.test")`: nil,
		`log("one two three four five six")`:            nil,
	} {
		if got := triggersIn([]string{code}).Words; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func TestNumbersAndDates(t *testing.T) {
	got := triggersIn([]string{
		`size = 77; if (n == 42 || n > 1000 || n != 42 || n > 1) {}`,
		`date(2031, 4, 9); new Date("2030-12-01T00:00"); "2031-04-09"; "2031-19-01"`,
	})
	if want := []float64{1000, 42}; !slices.Equal(got.Numbers, want) {
		t.Errorf("got %v, want %v", got.Numbers, want)
	}
	want := []time.Time{time.Date(2030, 12, 1, 0, 0, 0, 0, time.UTC), time.Date(2031, 4, 9, 0, 0, 0, 0, time.UTC)}
	if !slices.EqualFunc(got.Dates, want, time.Time.Equal) {
		t.Errorf("got %v, want %v", got.Dates, want)
	}
}

func TestTimersAndEncryption(t *testing.T) {
	if got := triggersIn([]string{"setInterval(f)", "x = 1"}); !got.HasTimers || got.Encrypts {
		t.Errorf("with a timer: %+v", got)
	}
	if got := triggersIn([]string{"createCipheriv(k)", "x = 1"}); got.HasTimers || !got.Encrypts {
		t.Errorf("with a cipher: %+v", got)
	}
}

func TestWhichClientsMayMatter(t *testing.T) {
	bundle := `clientInfo; "Cursor"` + strings.Repeat(" ", bundleSize)
	for name, test := range map[string]struct {
		files       []string
		cursor, zed bool
	}{
		"it never looks":          {files: []string{`log("cursor")`}},
		"its own code looks":      {files: []string{`getClientVersion()`}, cursor: true, zed: true},
		"a bundle that names one": {files: []string{bundle}, cursor: true},
		"own code and a bundle":   {files: []string{`client_info`, bundle}, cursor: true, zed: true},
	} {
		triggers := triggersIn(test.files)
		if triggers.MayDependOn("cursor-vscode") != test.cursor || triggers.MayDependOn("Zed") != test.zed {
			t.Errorf("%s: got %+v", name, triggers)
		}
	}
}
