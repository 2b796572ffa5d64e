package recorder

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestAPatchedVDSOStillTellsTheTime(t *testing.T) {
	// Each read waits for the test, and printf reads the clock in the shell's own process.
	shell := exec.Command("bash", "-c", `echo; read; printf '%(%s)T'`)
	input, _ := shell.StdinPipe()
	output, _ := shell.StdoutPipe()
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = shell.Wait() }()
	defer func() { _ = input.Close() }()
	said := make([]byte, 32)
	_, _ = output.Read(said[:1])

	process := fmt.Sprint("/proc/", shell.Process.Pid)
	patches, err := findPatches(process)
	if err != nil {
		t.Skip("this kernel's vDSO cannot be patched, so it would be hidden: ", err)
	}
	if err := patchVDSO(process, patches); err != nil {
		t.Fatal(err)
	}
	memory, start, err := openVDSO(process)
	if err != nil {
		t.Fatal(err)
	}
	defer memory.Close()
	for offset, code := range patches {
		there := make([]byte, len(code))
		if _, err := memory.ReadAt(there, start+offset); err != nil || !bytes.Equal(there, code) {
			t.Errorf("at %#x there is %x: %v", offset, there, err)
		}
	}

	before := time.Now().Unix()
	_, _ = input.Write([]byte("\n"))
	length, _ := output.Read(said)
	told, _ := strconv.ParseInt(strings.TrimSpace(string(said[:length])), 10, 64)
	if told < before-1 || told > time.Now().Unix() {
		t.Errorf("it told the time %q", said[:length])
	}
}
