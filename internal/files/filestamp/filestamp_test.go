package filestamp

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStampHoldsUntilTheTreeIsChanged(t *testing.T) {
	tests := []struct {
		name      string
		act       func(inner string) error
		wantHolds bool
	}{
		{"a file is read", func(inner string) error { _, err := os.ReadFile(inner + "/file"); return err }, true},
		{"a link's target grows", func(inner string) error { return os.Truncate(inner+"/link", 9) }, true},
		{"a file grows", func(inner string) error { return os.Truncate(inner+"/file", 9) }, false},
		{"a file is added", func(inner string) error { return os.WriteFile(inner+"/other", nil, 0o600) }, false},
		{"a file is removed", func(inner string) error { return os.Remove(inner + "/file") }, false},
		{"the folder is removed", os.RemoveAll, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			root := t.TempDir()
			inner := filepath.Join(root, "inner")
			outside := filepath.Join(t.TempDir(), "outside")
			must(t, os.Mkdir(inner, 0o700))
			must(t, os.WriteFile(inner+"/file", []byte("a"), 0o600))
			must(t, os.WriteFile(outside, nil, 0o600))
			must(t, os.Symlink(outside, inner+"/link"))
			stamp := File(filepath.Join(t.TempDir(), "stamps", "stamp"))
			must(t, stamp.Write(root))

			must(t, test.act(inner))
			if got := stamp.Holds(root); got != test.wantHolds {
				t.Errorf("Holds = %t, want %t", got, test.wantHolds)
			}
		})
	}
}

func TestAStampHoldsOnlyForWhatItWasWrittenFor(t *testing.T) {
	root := t.TempDir()
	stamp := File(filepath.Join(t.TempDir(), "stamp"))
	if stamp.Holds(root) {
		t.Error("it holds before it is written")
	}
	must(t, stamp.Write(root))
	if stamp.Holds(t.TempDir()) {
		t.Error("it holds for another folder")
	}
}
