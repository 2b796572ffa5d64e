package dynamic

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sandbox"
)

const failed = "error: "

// listenOnHost returns an attempt to reach a new listener of the host's, which must fail.
func listenOnHost(t *testing.T, network, address string) attempt {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	outside, err := net.Dial(network, listener.Addr().String())
	if err != nil {
		t.Fatalf("the listener does not work even from the host: %v", err)
	}
	t.Cleanup(func() { _ = outside.Close() })
	return attempt{fmt.Sprint("dial ", network, " ", listener.Addr()), "error: dial"}
}

func TestWallKeepsTheHostsListenersOutOfReach(t *testing.T) {
	testenv.Story(t)
	attempts := []attempt{
		{"interfaces", ""},
		{"dial unix /.control/socket", "error: dial"},
		listenOnHost(t, "tcp", "127.0.0.1:0"),
		listenOnHost(t, "unix", filepath.Join(t.TempDir(), "s")),
		listenOnHost(t, "unix", fmt.Sprint("@vet-test-", os.Getpid())),
	}
	inEverySandbox(t, func(w wall) {
		want := "lo ok"
		if w.Kind == sandbox.Wasm {
			want = "ok"
		}
		if interfaces := w.expect(attempts...)[0]; interfaces != want {
			w.Errorf("the interfaces are %q, want %q", interfaces, want)
		}
	})
}

func TestWallHidesTheHostsFilesEnvironmentAndProcesses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "host-file")
	if err := os.WriteFile(file, []byte("private"), 0o644); err != nil {
		t.Fatal(err)
	}
	attempts := []attempt{
		{"env", "GIVEN=yes"},
		{"list /proc", ""},
		{"link " + file + " /tmp/absolute", ""},
		{"link ../../../../../../../.." + file + " /tmp/relative", "ok"},
		{"open " + file, failed},
		{"open /../.." + file, failed},
		{"open /tmp/absolute", failed},
		{"open /tmp/relative", failed},
		{"open /proc/1/root" + file, failed},
		{"open /proc/self/root/.." + file, failed},
		{"open /proc/1/mem", failed},
	}
	inEverySandbox(t, func(w wall) {
		printed := w.expect(attempts...)
		if w.Kind == sandbox.GVisor {
			w.expect(attempt{"open /proc/1/fd/0", failed}) // the control channel
		}
		if got := strings.Replace(printed[0], "PWD=/ ", "", 1); got != "[GIVEN=yes]ok" {
			w.Errorf("the environment is %s", got)
		}
		processes := slices.DeleteFunc(strings.Fields(printed[1]), func(name string) bool {
			isNumber := '0' <= name[0] && name[0] <= '9'
			return !isNumber || name == "1"
		})
		if len(processes) > 1 {
			w.Errorf("it sees the processes %v, want only itself", processes)
		}
	})
}

func TestWallOfTheNativeSandboxDoesNotGiveVetAway(t *testing.T) {
	w := openWall(t, testenv.Walls[0])
	printed := w.expect(
		attempt{"read /proc/self/mountinfo", "ok"},
		attempt{"read /proc/self/cgroup", "ok"},
		attempt{"read /proc/1/environ", failed})
	for _, got := range printed {
		if strings.Contains(got, "vet") {
			t.Errorf("this gives the host or vet away:\n%s", got)
		}
	}
	uidMap := w.expect(attempt{"read /proc/self/uid_map", "1000"})[0]
	for mapping := range strings.Lines(uidMap) {
		if ids := strings.Fields(mapping); len(ids) == 3 && ids[0] == "1000" && ids[1] == "0" {
			t.Error("its user is the host's root")
		}
	}
}

func TestWallKeepsTheRootReadOnlyAndNothingForTheNextRun(t *testing.T) {
	var first, next []attempt
	for _, file := range []string{"/new", "/probe", "/etc/passwd", "/dev/new", "/proc/sys/kernel/hostname"} {
		first = append(first, attempt{"write " + file, failed})
	}
	for _, file := range []string{"/tmp/new", sandbox.Home + "/new", "/dev/shm/new"} {
		first = append(first, attempt{"write " + file, "ok"}, attempt{"read " + file, "xok"})
		next = append(next, attempt{"read " + file, "such file"})
	}
	inEverySandbox(t, func(w wall) {
		w.expect(first...)
		w.expect(next...)
	})
}

func TestWallAroundMountedFolders(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		spec := w.spec()
		for _, access := range []sandbox.Access{sandbox.ReadOnly, sandbox.Writable, sandbox.Throwaway} {
			if access == sandbox.Writable && w.Kind == sandbox.MicroVM {
				continue
			}
			folder := fmt.Sprint("/data", access)
			spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: w.TempDir(), Path: folder, Access: access})
			spec.Command = append(spec.Command, "write "+folder+"/new")
		}
		result := w.run(spec)
		printed := strings.Split(string(result.Stdout)+"\f\f", "\f") // long enough even if the probe stopped early
		for i, m := range spec.Mounts {
			_, err := os.Stat(m.Host + "/new")
			wasWritten := printed[i] == "ok"
			reachedHost := err == nil
			if wasWritten != (m.Access != sandbox.ReadOnly) || reachedHost != (m.Access == sandbox.Writable) {
				w.Errorf("access %d: the write gave %q, and on the host: %v\n%s",
					m.Access, printed[i], err, result.Stderr)
			}
		}
	})
}

// systemCall returns the probe's command for a call's number and arguments.
func systemCall(numbers ...int) string { return "syscall " + strings.Trim(fmt.Sprint(numbers), "[]") }

func TestWallLeavesNoPrivilegeAndRefusesSystemCalls(t *testing.T) {
	attempts := []attempt{
		{"read /proc/self/status", "Seccomp:\t2"},
		{systemCall(unix.SYS_UNSHARE, unix.CLONE_FS), "not permitted"}, // harmless, so only the filter would refuse it
		{systemCall(unix.SYS_CLONE, unix.CLONE_NEWUSER), "not permitted"},
		{systemCall(unix.SYS_PTRACE, unix.PTRACE_PEEKDATA, 9999), "not permitted"},
		{systemCall(unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM), "not permitted"},
		{systemCall(unix.SYS_IO_URING_SETUP, 1), "not implemented"},
		{systemCall(unix.SYS_SETUID, 0), failed},
	}
	inEverySandbox(t, func(w wall) {
		if w.Kind == sandbox.Wasm {
			w.expect(attempt{"orphan", failed}) // it has neither users nor system calls
			return
		}
		status := w.expect(attempts...)[0]
		for _, set := range []string{"Inh", "Prm", "Eff", "Bnd"} {
			if !strings.Contains(status, "Cap"+set+":\t0000000000000000") {
				w.Errorf("it has capabilities in Cap%s: %s", set, status)
			}
		}
		if w.Kind != sandbox.MicroVM && w.Strength() == sandbox.OwnKernel {
			return // gVisor has no other ABI
		}
		const otherABI = 0x40000000
		got := w.run(w.spec(systemCall(otherABI | unix.SYS_GETPID)))
		if strings.Contains(string(got.Stdout), "\f") {
			w.Errorf("a call of another ABI gave %q", got.Stdout)
		}
	})
}

func TestWallLimits(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		slow := w.spec("sleep")
		slow.Limits.Time = 50 * time.Millisecond
		forks := w.spec("fork")
		forks.Limits.Processes = 16
		disk := w.spec("fill /data")
		disk.Mounts = []sandbox.Mount{{Host: w.TempDir(), Path: "/data", Access: sandbox.Writable}}
		for _, c := range []struct {
			spec     sandbox.Spec
			want     sandbox.Reason
			exceptIn string // a kind in which the probe cannot try this
		}{
			{spec: w.spec("eat-memory"), want: sandbox.MemoryLimit},
			{spec: forks, want: sandbox.ProcessLimit, exceptIn: sandbox.Wasm},
			{spec: w.spec("fill /tmp"), want: sandbox.ScratchLimit},
			{spec: disk, want: sandbox.ScratchLimit, exceptIn: sandbox.MicroVM},
			{spec: w.spec("flood"), want: sandbox.OutputLimit},
			{spec: slow, want: sandbox.TimeLimit},
		} {
			if c.exceptIn == w.Kind {
				continue
			}
			if got := w.run(c.spec); got.Ending.Reason != c.want {
				w.Errorf("%v %s, want the %s\n%s%.500s", c.spec.Command, got.Ending, c.want, got.Stdout, got.Stderr)
			}
		}
	})
}

// Root and other users get different native and gVisor sandboxes, so root runs the tests of both.
func TestEveryWallAsAnOrdinaryUser(t *testing.T) {
	testenv.Story(t)
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	self, _ := os.Executable()
	if err := exec.Command("cp", self, built+"/tests").Run(); err != nil {
		t.Fatal(err)
	}
	if err := exec.Command("cp", filepath.Dir(self)+"/vet-init", built).Run(); err != nil {
		t.Fatal(err)
	}
	ordinary := &syscall.Credential{Uid: testenv.OrdinaryUser, Gid: testenv.OrdinaryUser}
	for _, kind := range []string{sandbox.Native, sandbox.GVisor} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(built+"/tests", "-test.run=^TestWall/^"+kind+"$", "-test.v")
			cmd.Dir = "/"
			cmd.Env = []string{
				probesVariable + "=" + built,
				"PATH=/usr/local/bin:/usr/bin:/bin",
				"CI=" + os.Getenv("CI"),
			}
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: ordinary}
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if strings.Contains(string(out), "--- SKIP") {
				t.Skipf("ordinary users do not get this sandbox here:\n%s", out)
			}
		})
	}
}
