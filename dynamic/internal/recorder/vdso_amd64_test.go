package recorder

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// TestTellTheTime is the child of the test below. It reads three clocks for each line of its input.
func TestTellTheTime(t *testing.T) {
	if os.Getenv("VET_TELL_THE_TIME") == "" {
		t.Skip("it is only a helper")
	}
	began := time.Now()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var ofDay syscall.Timeval
		_ = syscall.Gettimeofday(&ofDay)
		fmt.Println(time.Now().UnixNano(), ofDay.Nano(), int64(time.Since(began)))
	}
}

func TestAPatchedVDSOTellsTheMovedTime(t *testing.T) {
	child := exec.Command(os.Args[0], "-test.run=TestTellTheTime")
	child.Env = []string{"VET_TELL_THE_TIME=1"}
	input, _ := child.StdinPipe()
	output, _ := child.StdoutPipe()
	began := time.Now()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Wait() }()
	defer func() { _ = input.Close() }()
	replies := bufio.NewReader(output)
	check := func(ahead time.Duration) {
		earliest := time.Now().Add(ahead - time.Microsecond).UnixNano()
		fmt.Fprintln(input)
		var now, ofDay, elapsed int64
		if _, err := fmt.Fscanln(replies, &now, &ofDay, &elapsed); err != nil {
			t.Fatal(err)
		}
		latest := time.Now().Add(ahead).UnixNano()
		if min(now, ofDay) < earliest || max(now, ofDay) > latest {
			t.Errorf("%s ahead, it told %d and %d, which is not from %d to %d", ahead, now, ofDay, earliest, latest)
		}
		if passed := time.Duration(elapsed) - ahead; passed < 0 || passed > time.Since(began) {
			t.Errorf("%s ahead, its monotonic clock is out by %s", ahead, passed)
		}
	}
	check(0)

	process := fmt.Sprint("/proc/", child.Process.Pid)
	code, err := findClockCode(process)
	if err != nil {
		t.Skip("this kernel's vDSO cannot be patched, so it would be hidden: ", err)
	}
	for _, ahead := range []time.Duration{time.Second - 1, 61 * time.Second, 12*365*24*time.Hour + time.Second/2} {
		if err := code.writeTo(process, ahead); err != nil {
			t.Fatal(err)
		}
		check(ahead)
	}
}
