package filescan

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"vet.invalid/vet/reports"
)

var testFiles = fstest.MapFS{
	"a.js":     {Data: []byte("one")},
	"lib/b.js": {Data: []byte("one")},
	"a.py":     {Data: []byte("one")},
	"c.js":     {Data: []byte("two")},
}

func unitOf(files ...string) Unit { return Unit{Files: files} }

func keyOf(t *testing.T, unit Unit, version string) string {
	t.Helper()
	key, err := unit.Key(testFiles, version)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestAKeyChangesWithAllThatAScanDependsOn(t *testing.T) {
	for _, c := range []struct {
		name     string
		a, b     Unit
		wantSame bool
	}{
		{"a lone file that has moved", unitOf("a.js"), unitOf("lib/b.js"), true},
		{"another content", unitOf("a.js"), unitOf("c.js"), false},
		{"another language", unitOf("a.js"), unitOf("a.py"), false},
		{"a closer reading", unitOf("a.js"), Unit{Files: []string{"a.js"}, Deep: true}, false},
		{"one of several files that has moved", unitOf("a.js", "c.js"), unitOf("lib/b.js", "c.js"), false},
		{"another order", unitOf("a.js", "c.js"), unitOf("c.js", "a.js"), false},
	} {
		if same := keyOf(t, c.a, "1") == keyOf(t, c.b, "1"); same != c.wantSame {
			t.Errorf("%s: the same key is %t", c.name, same)
		}
	}
	if keyOf(t, unitOf("a.js"), "1") == keyOf(t, unitOf("a.js"), "2") {
		t.Error("two versions have the same key")
	}
}

func TestAMissingFileHasNoKey(t *testing.T) {
	if _, err := unitOf("a.js", "missing.js").Key(testFiles, "1"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestStoreKeepsOnlySoundEntries(t *testing.T) {
	app := t.TempDir()
	cache := t.TempDir()
	if err := os.CopyFS(app, testFiles); err != nil {
		t.Fatal(err)
	}
	err := WriteCache(cache, app, "1", []Entry{
		{Unit: unitOf("missing.js"), Learnt: []byte("{}")},
		{Unit: unitOf("c.js"), Learnt: bytes.Repeat([]byte(" "), maxEntrySize+1)},
		{Unit: unitOf("a.js"), Learnt: []byte(`{"Signs":[]}`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	if stored, _ := os.ReadDir(cache); len(stored) != 1 {
		t.Errorf("stored %v", stored)
	}
	file := filepath.Join(cache, keyOf(t, unitOf("a.js"), "1"))
	if text, err := os.ReadFile(file); string(text) != `{"Signs":[]}` {
		t.Fatalf("got %q, %v", text, err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o644 {
		t.Errorf("the sandbox's user may be unable to read it: %v, %v", info, err)
	}
}

func TestEachRuleIsListedOnceAndExplained(t *testing.T) {
	seen := map[string]bool{}
	for _, rule := range Rules() {
		if seen[rule.ID] {
			t.Errorf("%s is listed twice", rule.ID)
		}
		seen[rule.ID] = true
		if rule.Severity == "" || rule.Summary == "" || rule.Risk == "" || rule.Example == "" || rule.Fix == "" {
			t.Errorf("%s lacks a part: %+v", rule.ID, rule)
		}
	}
}

func TestIsGroup(t *testing.T) {
	for message, want := range map[string]bool{
		"a.node is compiled code; 2 more like it, in a, b": true,
		"a.node is compiled code":                          false,
	} {
		if got := IsGroup(reports.Finding{Message: message}); got != want {
			t.Errorf("%q: got %t", message, got)
		}
	}
}
