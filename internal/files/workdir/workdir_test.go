package workdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func modeOf(path string) fs.FileMode {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Mode()
}

func exists(path string) bool { return modeOf(path) != 0 }

func isLocked(path string) bool {
	unlock, err := Lock(path, false)
	if err != nil {
		return true
	}
	unlock()
	return false
}

func TestADirIsPrivateAndCloseRemovesIt(t *testing.T) {
	dir, err := New(t.TempDir())
	must(t, err)
	sub, err := dir.Sub("app")
	must(t, err)
	if modeOf(dir.Path).Perm() != 0o700 || modeOf(sub).Perm() != 0o755 {
		t.Errorf("the folder has the mode %s, and the one inside it %s", modeOf(dir.Path), modeOf(sub))
	}
	if !isLocked(dir.Path) {
		t.Error("the folder is not locked")
	}
	dir.Close()
	if exists(dir.Path) {
		t.Error("the folder is still there")
	}
}

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"job-abandoned", "job-running", "unrelated"} {
		must(t, os.Mkdir(filepath.Join(parent, name), 0o700))
		must(t, os.Chtimes(filepath.Join(parent, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	must(t, os.Mkdir(filepath.Join(parent, "job-new"), 0o700))
	unlock, err := Lock(filepath.Join(parent, "job-running"), false)
	must(t, err)
	defer unlock()

	removeAbandoned(parent)
	wantKept := map[string]bool{"job-abandoned": false, "job-running": true, "job-new": true, "unrelated": true}
	for name, want := range wantKept {
		if got := exists(filepath.Join(parent, name)); got != want {
			t.Errorf("%s: kept is %t, want %t", name, got, want)
		}
	}
}

func TestAFolderIsLockedUntilEveryHoldIsReleased(t *testing.T) {
	folder := t.TempDir()
	var first, second Holds
	if first.Hold(filepath.Join(folder, "missing")) {
		t.Error("a missing folder was held")
	}
	if !first.Hold(folder) || !second.Hold(folder) {
		t.Fatal("two jobs could not hold the same folder")
	}
	first.Release()
	if !isLocked(folder) {
		t.Error("the folder is free while one job still holds it")
	}
	second.Release()
	if isLocked(folder) {
		t.Error("the folder is still locked")
	}
}

func TestListenInAFolderWithALongPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	must(t, os.Mkdir(dir, 0o700))
	listener, err := ListenIn(dir, "socket", "unix")
	must(t, err)
	defer listener.Close()
	if got := modeOf(dir + "/socket"); got != fs.ModeSocket|0o666 {
		t.Errorf("the socket has the mode %s", got)
	}
}
