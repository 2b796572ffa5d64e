package recorder

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestParseProcessIDs(t *testing.T) {
	got := parseProcessIDs("Name:\tTgid: 9\nTgid:\t5021\nPid:\t5030\nPPid:\t5000\nNStgid:\t5021\t7\nNSpid:\t5030\t8\n")
	if want := (processIDs{pid: 5021, parent: 5000, innermostPID: 7}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestParseStackStartIsNotMisledByTheName(t *testing.T) {
	// proc_pid_stat(5) makes startstack the 28th field.
	if got, err := parseStackStart("7 (a) 1 2) S" + strings.Repeat(" 0", 24) + " 4096 0\n"); got != 4096 || err != nil {
		t.Errorf("got %d and %v", got, err)
	}
	if _, err := parseStackStart("7 (a) S 1"); err == nil {
		t.Error("a short line gave no error")
	}
}

func TestAStringIsReadUpToTheEdgeOfMemory(t *testing.T) {
	f := newFakeCaller()
	mem := f.recorder.memory(0)
	f.used = len(f.memory) - len("last\x00")
	last := f.put("last")
	if got, err := mem.cString(last, unix.PathMax); got != "last" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
	f.memory[len(f.memory)-1] = '!'
	if _, err := mem.cString(last, unix.PathMax); !errors.Is(err, unix.EFAULT) {
		t.Errorf("a string that runs off the edge gave %v", err)
	}
}
