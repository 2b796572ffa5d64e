package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDecode(t *testing.T) {
	tests := []struct{ name, data, want string }{
		{"empty", "", ""},
		{"UTF-8", "café\n", "café\n"},
		{"UTF-8 with a mark", "\xef\xbb\xbfcafé", "café"},
		{"UTF-16LE with a mark", "\xff\xfea\x00\xe9\x00", "aé"},
		{"UTF-16BE with a mark", "\xfe\xff\x00a\x00\xe9", "aé"},
		{"UTF-16LE with no mark", "a\x00\xe9\x00", "aé"},
		{"UTF-16BE with no mark", "\x00a\x00\xe9", "aé"},
		{"Windows-1252", "caf\xe9 \x80", "café €"},
		{"Windows and old Mac line ends", "a\r\nb\rc\n", "a\nb\nc\n"},
		{"a DOS end-of-file mark", "a\r\n\x1a", "a\n"},
		{"marks within the text", "a\ufeff\x1ab", "a\ufeff\x1ab"},
	}
	for _, test := range tests {
		if got := string(Decode([]byte(test.data))); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestLineAt(t *testing.T) {
	for offset, want := range map[int]int{-5: 1, 0: 1, 1: 1, 2: 2, 4: 3, 99: 3} {
		if got := LineAt([]byte("a\nb\nc"), offset); got != want {
			t.Errorf("offset %d: got line %d, want %d", offset, got, want)
		}
	}
}

func TestReadInTakesOnlyRegularFilesOfTheFolder(t *testing.T) {
	dir := t.TempDir()
	outside := filepath.Join(t.TempDir(), "outside")
	must(t, os.WriteFile(outside, []byte("private"), 0o600))
	must(t, os.WriteFile(dir+"/plain", []byte("a\r\n"), 0o600))
	must(t, os.Symlink("plain", dir+"/inward"))
	must(t, os.Symlink(outside, dir+"/outward"))
	must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	must(t, os.WriteFile(dir+"/large", nil, 0o600))
	must(t, os.Truncate(dir+"/large", MaxBytes+1))
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()

	for _, name := range []string{"plain", "inward"} {
		if text, err := ReadIn(root, name); err != nil || string(text) != "a\n" {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	refusals := map[string]string{
		"outward": "path escapes",
		"pipe":    "pipe is not a regular file",
		"large":   "large is larger than 32 MiB",
	}
	for name, want := range refusals {
		if _, err := ReadIn(root, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
