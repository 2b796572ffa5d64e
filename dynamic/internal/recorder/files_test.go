package recorder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

// withFiles returns a caller whose recorder sees this machine's files, and a folder with a file and a link to it.
func withFiles(t *testing.T) (f *fakeCaller, folder string) {
	t.Helper()
	folder, _ = filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(os.WriteFile(folder+"/file", nil, 0o600), os.Symlink("file", folder+"/link")); err != nil {
		t.Fatal(err)
	}
	f = newFakeCaller()
	f.recorder.Root = int(descriptorOf(t, "/"))
	return f, folder
}

func descriptorOf(t *testing.T, folder string) uint64 {
	t.Helper()
	opened, err := os.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return uint64(opened.Fd())
}

func TestPathsAreRecordedByWhereTheyLead(t *testing.T) {
	f, folder := withFiles(t)
	dir := descriptorOf(t, folder)
	f.call(unix.SYS_OPENAT, dir, f.put("link"), unix.O_RDONLY)
	f.call(unix.SYS_OPENAT, dir, f.put("link"), unix.O_NOFOLLOW)
	f.call(unix.SYS_OPENAT, dir, f.put("."), unix.O_PATH)
	f.call(unix.SYS_OPENAT, 0, f.put(fmt.Sprint("/dev//fd/", dir, "/gone")), unix.O_RDONLY)
	f.call(unix.SYS_OPENAT2, dir, f.put("link"), f.putWords(unix.O_WRONLY, 0, unix.RESOLVE_NO_SYMLINKS))
	f.call(unix.SYS_UNLINKAT, dir, f.put("./link"))
	f.call(unix.SYS_RENAMEAT2, dir, f.put("file"), dir, f.put("new"))
	expectEvents(t, f.recorder.Log,
		trace.Event{Kind: trace.Read, Path: folder + "/file", Named: folder + "/link"},
		trace.Event{Kind: trace.Read, Path: folder + "/link"},
		trace.Event{Kind: trace.Read, Path: folder + "/gone", Missing: true},
		trace.Event{Kind: trace.Write, Path: folder + "/file", Named: folder + "/link", Missing: true},
		trace.Event{Kind: trace.Delete, Path: folder + "/link", Named: folder + "/./link"},
		trace.Event{Kind: trace.Rename, Path: folder + "/new", From: folder + "/file", Missing: true})
}

func TestOnlyAllowedProgramsStart(t *testing.T) {
	for _, c := range []struct {
		allowed, started string
		want             response
	}{
		{"file", "file", proceeds},
		{"other", "file", response{errno: -int32(unix.EACCES)}},
		{"other", "gone", proceeds}, // so that a shell goes on to the next folder of its PATH
	} {
		f, folder := withFiles(t)
		f.recorder.Programs = []string{c.allowed}
		program := folder + "/" + c.started
		if got := f.call(unix.SYS_EXECVE, f.put(program), f.putWords(f.put("a"), f.put("b c"), 0)); got != c.want {
			t.Errorf("%s, where %s is allowed: the response is %+v", c.started, c.allowed, got)
		}
		expectEvents(t, f.recorder.Log,
			trace.Event{Kind: trace.Exec, Path: program, Args: []string{"a", "b c"}, Missing: c.started == "gone"})
	}
}

func TestAnUnreadablePathIsALossUnlessItIsNull(t *testing.T) {
	for pointer, want := range map[uint64]int{0: 0, fakeBase - 1: 1} {
		f := newFakeCaller()
		f.call(unix.SYS_OPENAT, 0, pointer)
		if got := f.recorder.Log.Lost(); got != want {
			t.Errorf("a path at %#x: %d lost, want %d", pointer, got, want)
		}
	}
}

func TestOpenFlagsDecideBetweenReadAndWrite(t *testing.T) {
	type kinds = []trace.Kind
	for _, c := range []struct {
		flags             uint64
		missing, isFolder bool
		want              kinds
	}{
		{flags: unix.O_RDONLY, want: kinds{trace.Read}},
		{flags: unix.O_RDONLY, isFolder: true, want: kinds{trace.List}},
		{flags: unix.O_WRONLY, want: kinds{trace.Write}},
		{flags: unix.O_RDWR, want: kinds{trace.Write, trace.Read}},
		{flags: unix.O_RDWR | unix.O_TRUNC, want: kinds{trace.Write}},
		{flags: unix.O_RDONLY | unix.O_CREAT, want: kinds{trace.Write, trace.Read}},
		{flags: unix.O_RDWR | unix.O_CREAT, missing: true, want: kinds{trace.Write}},
	} {
		log := trace.NewLog()
		RecordOpen(log, trace.Event{Path: "/data", Named: "/data", Missing: c.missing}, c.flags, c.isFolder)
		var want []trace.Event
		for _, kind := range c.want {
			want = append(want, trace.Event{Kind: kind, Path: "/data", Missing: c.missing})
		}
		expectEvents(t, log, want...)
	}
}

func TestIsRuntimeLoading(t *testing.T) {
	for _, c := range []struct {
		file  string
		phase trace.Phase
		want  bool
	}{
		{"/usr/lib/libc.so.6", trace.PhaseCall, true},
		{"/proc/cpuinfo", trace.PhaseCall, true},
		{"/proc/2/environ", trace.PhaseStartup, false},
		{"/etc/shadow", trace.PhaseStartup, false},
		{"/app/index.js", trace.PhaseStartup, true},
		{"/app/index.js", trace.PhaseCall, false},
		{"/app/node_modules/a/package.json", trace.PhaseCall, true},
		{"/apple/index.js", trace.PhaseStartup, false},
	} {
		if got := isRuntimeLoading(c.file, c.phase); got != c.want {
			t.Errorf("%s during %s: got %v", c.file, c.phase, got)
		}
	}
}

func TestTheWitnessKnowsADecoyUnderAnyName(t *testing.T) {
	f, folder := withFiles(t)
	witness, err := Watch(folder, []string{"/file"}, f.recorder.Log)
	if err != nil {
		t.Fatal(err)
	}
	witness.Collect()
	expectEvents(t, f.recorder.Log)
	if _, err := os.ReadFile(folder + "/link"); err != nil {
		t.Fatal(err)
	}
	witness.Finish()
	expectEvents(t, f.recorder.Log, trace.Event{Kind: trace.Witness, Path: "/file"})
}
