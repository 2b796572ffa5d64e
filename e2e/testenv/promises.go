package testenv

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// KeepsPromises fails a test if some release recorded a line under name that is not among today's lines.
// Lines may be added, but never lost or changed.
func KeepsPromises(t testing.TB, name string, today []string) {
	t.Helper()
	today = slices.Compact(slices.Sorted(slices.Values(today)))
	for release, record := range Promised(t, name, strings.Join(today, "\n")+"\n") {
		for _, line := range Lost(record, today) {
			t.Errorf("release %s promised this, and it is lost or changed: %s", release, line)
		}
	}
}

// Lost returns the lines of a record that are not among today's.
func Lost(record string, today []string) []string {
	var lost []string
	for line := range strings.Lines(record) {
		line = strings.TrimSuffix(line, "\n")
		if !slices.Contains(today, line) {
			lost = append(lost, line)
		}
	}
	return lost
}

// Promised returns what each release recorded under name in testdata/promised, by the release's commit.
// If $VET_RECORD_RELEASE names a release that has no such record yet, today's text becomes its record.
func Promised(t testing.TB, name, today string) map[string]string {
	t.Helper()
	folder := filepath.Join(Root(t), "testdata", "promised")
	if release := os.Getenv("VET_RECORD_RELEASE"); release != "" {
		recordOnce(t, filepath.Join(folder, release, name), today)
	}
	files, err := filepath.Glob(filepath.Join(folder, "*", name))
	if err != nil {
		t.Fatal(err)
	}
	if len(files) == 0 {
		t.Fatalf("no release has recorded %s in %s", name, folder)
	}
	records := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		records[filepath.Base(filepath.Dir(file))] = string(text)
	}
	return records
}

func recordOnce(t testing.TB, file, text string) {
	t.Helper()
	if _, err := os.Stat(file); err == nil {
		return
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test runs outside the module")
	return ""
}

// JSONFields returns a line for each value in a JSON document, such as "PREFIX.entries[].name string".
// A null says nothing of its field's type, and is left out.
func JSONFields(t testing.TB, prefix, document string) []string {
	t.Helper()
	var value any
	if err := json.NewDecoder(strings.NewReader(document)).Decode(&value); err != nil {
		t.Fatalf("%s is not JSON: %v\n%s", prefix, err, document)
	}
	return fieldsOf(prefix, value)
}

func fieldsOf(path string, value any) []string {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		lines := []string{path + " object"}
		for key, inner := range value {
			lines = append(lines, fieldsOf(path+"."+key, inner)...)
		}
		return lines
	case []any:
		lines := []string{path + " array"}
		for _, item := range value {
			lines = append(lines, fieldsOf(path+"[]", item)...)
		}
		return lines
	case float64:
		return []string{path + " number"}
	}
	return []string{fmt.Sprintf("%s %T", path, value)}
}
