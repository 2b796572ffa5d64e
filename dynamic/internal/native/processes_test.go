package native

import (
	"os"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// overFiles returns a Box that has no sandbox, but only some files as its root.
func overFiles(t *testing.T, limits sandbox.Limits, files map[string]string) *Box {
	t.Helper()
	b := &Box{rootDir: t.TempDir(), config: config{Job: sandbox.Spec{Limits: limits}}}
	if err := box.WriteFiles(b.rootDir, files); err != nil {
		t.Fatal(err)
	}
	return b
}

func TestParseStatusLeavesOutMappedFilesWhereItCan(t *testing.T) {
	const start = "Name:\tnode: main\nThreads:\t7\nVmRSS:\t 900 kB\n"
	for rest, kilobytes := range map[string]int64{
		"RssAnon:\t 100 kB\nRssFile:\t 780 kB\nRssShmem:\t 20 kB\nVmSwap:\t 3 kB\n": 123,
		"VmData:\t 5000 kB\n": 900,
	} {
		want := processUsage{Process: box.Process{PID: 2, Name: "node: main"}, threads: 7, memoryBytes: kilobytes << 10}
		if got := parseStatus(2, start+rest); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestLimitsAddUpEveryProcessButInit(t *testing.T) {
	files := map[string]string{
		"/proc/1/status":    "Threads:\t50\nVmRSS:\t50 kB\n",
		"/proc/self/status": "Threads:\t50\nVmRSS:\t50 kB\n",
		"/proc/2/status":    "Threads:\t3\nVmRSS:\t1 kB\n",
		"/proc/10/status":   "Threads:\t2\nVmRSS:\t1 kB\n",
	}
	for limits, want := range map[sandbox.Limits]sandbox.Reason{
		{Processes: 5, MemoryBytes: 2048}: "",
		{Processes: 4, MemoryBytes: 2048}: sandbox.ProcessLimit,
		{Processes: 5, MemoryBytes: 2047}: sandbox.MemoryLimit,
	} {
		if got := overFiles(t, limits, files).overLimit(true); got != want {
			t.Errorf("%+v: got %q, want %q", limits, got, want)
		}
	}
}

func TestBusyGoesByAThreadsStateAndNotItsName(t *testing.T) {
	for _, c := range []struct {
		pid, stat string
		want      bool
	}{
		{"2", "3 (node) R 1 2", true},
		{"2", "3 (node) D 1 2", true},
		{"2", "3 (node) S 1 2", false},
		{"2", "3 (a) S ) R 1 2", true},
		{"2", "3 (a) R ) S 1 2", false},
		{"2", "3 (node)", false},
		{"1", "3 (init) R 0 1", false},
		{"self", "3 (init) R 0 1", false},
	} {
		b := overFiles(t, sandbox.Limits{}, map[string]string{"/proc/" + c.pid + "/task/3/stat": c.stat})
		if got := b.Busy(); got != c.want {
			t.Errorf("%s with %q: got %v", c.pid, c.stat, got)
		}
	}
}

func TestExitStatusIsAShells(t *testing.T) {
	if got := exitStatus(3 << 8); got != 3 {
		t.Errorf("exit(3) gave %d", got)
	}
	if got := exitStatus(unix.WaitStatus(unix.SIGTERM)); got != 143 {
		t.Errorf("SIGTERM gave %d", got)
	}
}

func TestAThreadsStateIsReadAfreshAndFewFilesStayOpen(t *testing.T) {
	var files statFiles
	defer files.close()
	dir := t.TempDir()
	stateAfter := func(name, stat string) byte {
		if err := os.WriteFile(dir+"/"+name, []byte(stat), 0o600); err != nil {
			t.Fatal(err)
		}
		return files.stateIn(dir + "/" + name)
	}
	states := []byte{stateAfter("3", "3 (a) S 1"), stateAfter("3", "3 (a) R 1"), stateAfter("3", "3 (a) X 1")}
	if err := os.Remove(dir + "/3"); err != nil { // another thread then takes its number
		t.Fatal(err)
	}
	states = append(states, stateAfter("3", "3 (b) D 1"))
	if string(states) != "SRXD" {
		t.Errorf("the states were %q", states)
	}
	for thread := range 2 * maxStatFiles {
		if stateAfter(strconv.Itoa(thread), "9 (c) R 1") != 'R' || len(files.open) > maxStatFiles {
			t.Fatalf("thread %d is not running, or %d files are open", thread, len(files.open))
		}
	}
}
