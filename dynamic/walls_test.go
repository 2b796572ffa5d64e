package dynamic

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/docker"
	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sandbox"
)

const failed = "error: "

func TestWallKeepsTheHostsListenersOutOfReach(t *testing.T) {
	var attempts []attempt
	for _, at := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", filepath.Join(t.TempDir(), "s")}, {"unix", fmt.Sprint("@vet-test-", os.Getpid())}} {
		listener, err := net.Listen(at[0], at[1])
		if err != nil {
			t.Fatal(err)
		}
		outside, err := net.Dial(at[0], listener.Addr().String())
		if err != nil {
			t.Fatalf("the listener does not work even from the host: %v", err)
		}
		t.Cleanup(func() { _, _ = outside.Close(), listener.Close() })
		attempts = append(attempts, attempt{fmt.Sprint("dial ", at[0], " ", listener.Addr()), "error: dial"})
	}
	inEverySandbox(t, func(w wall) {
		printed := w.expect(append([]attempt{{"interfaces", ""}, {"dial unix /.control/socket", "error: dial"}}, attempts...)...)
		if want := map[bool]string{false: "lo ok", true: "ok"}[w.Kind == sandbox.Wasm]; printed[0] != want {
			w.Errorf("the interfaces are %q, want %q", printed[0], want)
		}
	})
}

func TestWallHidesTheHostsFilesEnvironmentAndProcesses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "host-file")
	if err := os.WriteFile(file, []byte("private"), 0o644); err != nil {
		t.Fatal(err)
	}
	attempts := []attempt{{"env", "GIVEN=yes"}, {"list /proc", ""}, {"link " + file + " /tmp/absolute", ""}, {"link ../../../../../../../.." + file + " /tmp/relative", "ok"}}
	for _, route := range []string{file, "/../.." + file, "/tmp/absolute", "/tmp/relative", "/proc/1/root" + file, "/proc/self/root/.." + file, "/proc/1/mem"} {
		attempts = append(attempts, attempt{"open " + route, failed})
	}
	inEverySandbox(t, func(w wall) {
		printed := w.expect(attempts...)
		if w.Kind == sandbox.GVisor {
			w.expect(attempt{"open /proc/1/fd/0", failed}) // the control channel
		}
		if got := strings.Replace(printed[0], "PWD=/ ", "", 1); got != "[GIVEN=yes]ok" {
			w.Errorf("the environment is %s", got)
		}
		if numbered := slices.DeleteFunc(strings.Fields(printed[1]), func(name string) bool { return name[0] > '9' || name[0] < '0' || name == "1" }); len(numbered) > 1 {
			w.Errorf("it sees the processes %v, want only itself", numbered)
		}
	})
}

func TestWallOfTheNativeSandboxDoesNotGiveVetAway(t *testing.T) {
	w := openWall(t, testenv.Walls[0])
	for _, got := range w.expect(attempt{"read /proc/self/mountinfo", "ok"}, attempt{"read /proc/self/cgroup", "ok"}, attempt{"read /proc/1/environ", failed}) {
		if strings.Contains(got, "vet") {
			t.Errorf("this gives the host or vet away:\n%s", got)
		}
	}
	for _, mapping := range strings.Split(w.expect(attempt{"read /proc/self/uid_map", "1000"})[0], "\n") {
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
		first, next = append(first, attempt{"write " + file, "ok"}, attempt{"read " + file, "xok"}), append(next, attempt{"read " + file, "such file"})
	}
	inEverySandbox(t, func(w wall) {
		w.expect(first...)
		w.expect(next...)
	})
}

func TestWallAroundMountedFolders(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		spec := w.spec()
		for access := range sandbox.Throwaway + 1 {
			if access != sandbox.Writable || w.Kind != sandbox.MicroVM {
				spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: w.TempDir(), Path: fmt.Sprint("/data", access), Access: access})
				spec.Command = append(spec.Command, fmt.Sprint("write /data", access, "/new"))
			}
		}
		result := w.run(spec)
		for i, m := range spec.Mounts {
			printed := strings.Split(string(result.Stdout)+"\f\f", "\f")[i]
			if _, err := os.Stat(m.Host + "/new"); (printed == "ok") != (m.Access != sandbox.ReadOnly) || (err == nil) != (m.Access == sandbox.Writable) {
				w.Errorf("access %d: the write gave %q, and on the host: %v\n%s", m.Access, printed, err, result.Stderr)
			}
		}
	})
}

func TestWallLeavesNoPrivilegeAndRefusesSystemCalls(t *testing.T) {
	call := func(want string, numbers ...int) attempt {
		return attempt{"syscall " + strings.Trim(fmt.Sprint(numbers), "[]"), want}
	}
	inEverySandbox(t, func(w wall) {
		if w.Kind == sandbox.Wasm {
			w.expect(attempt{"orphan", failed}) // it has neither users nor system calls
			return
		}
		status := w.expect(attempt{"read /proc/self/status", "Seccomp:\t2"},
			call("not permitted", unix.SYS_UNSHARE, unix.CLONE_FS), // harmless, so only the filter would refuse it
			call("not permitted", unix.SYS_CLONE, unix.CLONE_NEWUSER), call("not permitted", unix.SYS_PTRACE, unix.PTRACE_PEEKDATA, 9999),
			call("not permitted", unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM), call("not implemented", unix.SYS_IO_URING_SETUP, 1),
			call(failed, unix.SYS_SETUID, 0))[0]
		for _, set := range []string{"Inh", "Prm", "Eff", "Bnd"} {
			if !strings.Contains(status, "Cap"+set+":\t0000000000000000") {
				w.Errorf("it has capabilities in Cap%s: %s", set, status)
			}
		}
		if w.Kind != sandbox.MicroVM && w.Strength() == sandbox.OwnKernel {
			return // gVisor has no other ABI
		}
		const otherABI = 0x40000000
		if got := w.run(w.spec(call("", otherABI|unix.SYS_GETPID).command)); strings.Contains(string(got.Stdout), "\f") {
			w.Errorf("a call of another ABI gave %q", got.Stdout)
		}
	})
}

func TestWallLimits(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		slow, disk, forks := w.spec("sleep"), w.spec("fill /data"), w.spec("fork")
		slow.Limits.Time, forks.Limits.Processes = 50*time.Millisecond, 16
		disk.Mounts = []sandbox.Mount{{Host: w.TempDir(), Path: "/data", Access: sandbox.Writable}}
		for _, c := range []struct {
			spec   sandbox.Spec
			want   sandbox.Reason
			absent string // from this kind
		}{
			{w.spec("eat-memory"), sandbox.MemoryLimit, ""}, {forks, sandbox.ProcessLimit, sandbox.Wasm}, {w.spec("fill /tmp"), sandbox.ScratchLimit, ""},
			{disk, sandbox.ScratchLimit, sandbox.MicroVM}, {w.spec("flood"), sandbox.OutputLimit, ""}, {slow, sandbox.TimeLimit, ""},
		} {
			if c.absent == w.Kind {
				continue
			}
			if got := w.run(c.spec); got.Ending.Reason != c.want {
				w.Errorf("%v %s, want the %s\n%s%.500s", c.spec.Command, got.Ending, c.want, got.Stdout, got.Stderr)
			}
		}
	})
}

type journal struct {
	sync.Mutex
	lines   []string
	endings []sandbox.Ending
}

func (j *journal) SandboxStarted(task string, _ sandbox.Limits) {
	j.Lock()
	defer j.Unlock()
	j.lines = append(j.lines, "start "+task)
}

func (j *journal) SandboxEnded(task string, ending sandbox.Ending) {
	j.Lock()
	defer j.Unlock()
	j.lines, j.endings = append(j.lines, "end "+task+": "+string(ending.Reason)), append(j.endings, ending)
}

func TestWallOutlastsNoProcess(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		tag, log := fmt.Sprint("orphan-of-", os.Getpid(), w.Name(), "."), &journal{}
		if result, err := w.Logged(log).Run(w.Context(), w.spec("orphan "+tag)); err != nil || !result.Succeeded() {
			w.Fatal(err, result)
		}
		if left := testenv.ProcessesWith(tag); len(left) > 0 {
			w.Errorf("still running: %q", left)
		}
		if got := strings.Join(log.lines, "; "); got != "start probe; end probe: exited" {
			w.Errorf("the journal heard %q", got)
		}
	})
}

// holdOne is what the process that is to be killed does.
func holdOne(w wall) {
	b, err := w.engine.Create(w.Context(), w.spec("write /tmp/new", "sleep"), box.Mode{}, box.Unlogged{})
	if err == nil {
		err = b.Launch(box.Watch{})
	}
	if err != nil {
		w.Fatal(err)
	}
	_, output := b.Stdio()
	said, _ := bufio.NewReader(output).ReadString('\f')
	fmt.Println("holding:", said)
	<-b.Ended()
}

func TestWallLeavesNothingWhenVetIsKilled(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		if os.Getenv("PROBE_WORK") != "" {
			holdOne(w)
			return
		}
		work := w.TempDir()
		holder := exec.Command(os.Args[0], "-test.run="+w.Name()+"$")
		holder.Env = append(os.Environ(), "PROBES="+built, "PROBE_WORK="+work)
		output, _ := holder.StdoutPipe()
		if err := holder.Start(); err != nil {
			w.Fatal(err)
		}
		said, _ := bufio.NewReader(output).ReadString('\n')
		parts := partsOf(w, holder.Process.Pid, work)
		if _, _ = holder.Process.Kill(), holder.Wait(); !strings.HasPrefix(said, "holding: ok") || len(parts) == 0 {
			w.Fatalf("it said %q, and its sandbox was made of %q", said, parts)
		}
		for began := time.Now(); len(parts) > 0; time.Sleep(50 * time.Millisecond) {
			parts = slices.DeleteFunc(parts, func(part string) bool {
				return !testenv.IsRunning(part) && !slices.Contains(containersIn(w, work), part)
			})
			if time.Since(began) > time.Minute {
				w.Fatalf("these are left: %q", parts)
			}
		}
		if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), work) {
			w.Errorf("a mount is left:\n%s", mounts)
		}
	})
}

// partsOf returns the ids of the processes and containers that a process has started.
func partsOf(w wall, pid int, work string) []string {
	return append(testenv.Descendants(pid), containersIn(w, work)...)
}

func containersIn(w wall, work string) (ids []string) {
	if w.Kind != sandbox.Docker {
		return nil
	}
	all, err := testenv.Docker(w).ContainerList(w.Context(), container.ListOptions{All: true})
	if err != nil {
		w.Fatal(err)
	}
	for _, c := range all {
		if strings.HasPrefix(c.Labels[docker.Label], work) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// Root and other users get different native and gVisor sandboxes, so root runs the tests of both.
func TestEveryWallAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	self, _ := os.Executable()
	if err := errors.Join(exec.Command("cp", self, built+"/tests").Run(), exec.Command("cp", filepath.Dir(self)+"/vet-init", built).Run()); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{sandbox.Native, sandbox.GVisor} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(built+"/tests", "-test.run=^TestWall/^"+kind+"$", "-test.v")
			cmd.Dir, cmd.Env = "/", []string{"PROBES=" + built, "PATH=/usr/local/bin:/usr/bin:/bin", "CI=" + os.Getenv("CI")}
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: testenv.OrdinaryUser, Gid: testenv.OrdinaryUser}}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			} else if strings.Contains(string(out), "--- SKIP") {
				t.Skipf("ordinary users do not get this sandbox here:\n%s", out)
			}
		})
	}
}
