package cache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/internal/files/workdir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyVetsOwnOldAndUnheldEntriesArePruned(t *testing.T) {
	dir := t.TempDir()
	cutoff := time.Now().Add(-time.Hour)
	const held, recent = "node-0123456789abcdef", "python-0123456789abcdef"
	staysByName := map[string]bool{
		"base-0123456789abcdef":            false,
		"scans/" + strings.Repeat("a", 64): false,
		held:                               true,
		recent:                             true,
		"photos":                           true,
	}
	for name := range staysByName {
		entry := filepath.Join(dir, name)
		must(t, os.MkdirAll(entry, 0o700))
		must(t, os.WriteFile(entry+"/file", []byte("12345"), 0o600))
		if name != recent {
			must(t, os.Chtimes(entry, cutoff, cutoff.Add(-time.Hour)))
		}
	}
	unlock, err := workdir.Lock(filepath.Join(dir, held), false)
	must(t, err)
	defer unlock()

	for _, dryRun := range []bool{true, false} {
		pruned, err := Prune(dir, cutoff, dryRun)
		must(t, err)
		if pruned != (Pruned{Entries: 2, Bytes: 10}) {
			t.Errorf("dry run %t: it pruned %+v", dryRun, pruned)
		}
		for name, stays := range staysByName {
			if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != (stays || dryRun) {
				t.Errorf("dry run %t: %s: %v", dryRun, name, err)
			}
		}
	}
}
