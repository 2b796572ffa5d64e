// Package testenv skips a test whose machine lacks something, and fails it in CI instead.
package testenv

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// Missing ends a test that cannot run here.
func Missing(t testing.TB, format string, values ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, values...)
	}
	t.Skipf(format, values...)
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

// NeedSandbox requires the namespaces that the native sandbox is made of.
func NeedSandbox(t testing.TB) {
	t.Helper()
	probe := exec.Command("true")
	probe.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
	}
	if err := probe.Run(); err != nil {
		Missing(t, "user namespaces are not available (see vet doctor): %v", err)
	}
}
