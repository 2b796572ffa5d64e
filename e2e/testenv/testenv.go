// Package testenv holds what the tests of several packages share: checks of what the machine has, a PostgreSQL
// cluster, made-up submissions, and the records of what releases promised.
//
// A test whose machine lacks something is skipped, and in CI fails instead.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Missing ends a test that cannot run here. It skips the test, or fails it in CI.
func Missing(t testing.TB, format string, values ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, values...)
	}
	t.Skipf(format, values...)
}

// Story marks a test that needs a sandbox or a service, or is slow. make test-short leaves those out.
func Story(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the stories")
	}
}

// NeedPrograms requires programs on the PATH.
func NeedPrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, "%s is not installed", program)
		}
	}
}

// NeedNpmPackage marks a test as a story, and requires a registry that serves a package.
func NeedNpmPackage(t testing.TB, spec string) {
	t.Helper()
	Story(t)
	if out, err := exec.Command("npm", "view", "--fetch-retries=0", spec, "version").CombinedOutput(); err != nil {
		Missing(t, "the npm registry cannot be reached: %s", out)
	}
}

// NeedSandbox marks a test as a story, and requires the namespaces that the native sandbox is made of.
func NeedSandbox(t testing.TB) {
	t.Helper()
	Story(t)
	probe := exec.Command("true")
	probe.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWUSER,
		Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET,
		UidMappings:  []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
	}
	if err := probe.Run(); err != nil {
		Missing(t, "user namespaces are not available (see vet doctor): %v", err)
	}
}

// OrdinaryUser is the id that root takes on to test as someone else.
const OrdinaryUser = 65534

// ProcessesWith returns the command lines of the machine's processes that contain text.
func ProcessesWith(text string) []string {
	var found []string
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), text) {
			found = append(found, string(line))
		}
	}
	return found
}

// Descendants returns the ids of all the processes below one.
func Descendants(pid int) []string {
	children := map[string][]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		status, _ := os.ReadFile(file)
		if _, rest, found := strings.Cut(string(status), "\nPPid:"); found {
			parent := strings.Fields(rest)[0]
			children[parent] = append(children[parent], filepath.Base(filepath.Dir(file)))
		}
	}
	// The list grows as it is walked, a generation at a time.
	ids := children[strconv.Itoa(pid)]
	for i := 0; i < len(ids); i++ {
		ids = append(ids, children[ids[i]]...)
	}
	return ids
}

// IsRunning reports whether there is a process with an id, other than one that only waits to be collected.
func IsRunning(id string) bool {
	status, err := os.ReadFile("/proc/" + id + "/status")
	return err == nil && !strings.Contains(string(status), "\nState:\tZ")
}

// Megabytes returns the memory of some processes, as the sum of their proportional set sizes.
func Megabytes(ids []string) float64 {
	var total float64
	for _, id := range ids {
		usage, _ := os.ReadFile("/proc/" + id + "/smaps_rollup")
		var kilobytes float64
		if _, rest, found := strings.Cut(string(usage), "\nPss:"); found {
			_, _ = fmt.Sscan(rest, &kilobytes)
		}
		total += kilobytes * 1024 / 1e6
	}
	return total
}
