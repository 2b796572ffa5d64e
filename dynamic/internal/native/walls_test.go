package native

import (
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

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/testenv"
)

// image is a layer that holds only /probe.
var image string

func TestMain(m *testing.M) {
	if image = os.Getenv("PROBE_IMAGE"); image != "" {
		os.Exit(m.Run())
	}
	image, _ = os.MkdirTemp("", "vet-probe-")
	build := exec.Command("go", "build", "-trimpath", "-o", image+"/probe", "./testdata/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil || os.Chmod(image, 0o755) != nil {
		fmt.Printf("build the probe: %v\n%s", err, out)
		os.Exit(1)
	}
	status := m.Run()
	_ = os.RemoveAll(image)
	os.Exit(status)
}

type journal struct {
	sync.Mutex
	lines []string
}

func (j *journal) SandboxStarted(task string, _ sandbox.Limits) { j.add("start " + task) }
func (j *journal) SandboxEnded(task string, ending sandbox.Ending) {
	j.add("end " + task + ": " + string(ending.Reason))
}

func (j *journal) add(line string) {
	j.Lock()
	defer j.Unlock()
	j.lines = append(j.lines, line)
}

func probeSpec(arguments ...any) sandbox.Spec {
	spec := sandbox.Spec{
		Task: "probe", Layers: []string{image}, Command: []string{"/probe"}, Dir: "/", Env: []string{"GIVEN=yes"},
		Limits: sandbox.Limits{MemoryBytes: 128 << 20, Processes: 48, ScratchBytes: 8 << 20, OutputBytes: 1 << 20, Time: 30 * time.Second},
	}
	for _, argument := range arguments {
		spec.Command = append(spec.Command, fmt.Sprint(argument))
	}
	return spec
}

func run(t *testing.T, spec sandbox.Spec) sandbox.Result {
	t.Helper()
	testenv.NeedSandbox(t)
	result, err := Run(t.Context(), spec, &journal{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func probe(t *testing.T, arguments ...any) string {
	t.Helper()
	return string(run(t, probeSpec(arguments...)).Stdout)
}

func expect(t *testing.T, want string, arguments ...any) {
	t.Helper()
	if got := probe(t, arguments...); !strings.Contains(got, want) {
		t.Errorf("probe %v printed %q, want %q", arguments, got, want)
	}
}

func TestWallKeepsTheHostsListenersOutOfReach(t *testing.T) {
	abstract := fmt.Sprintf("@vet-test-%d", os.Getpid())
	for _, at := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", filepath.Join(t.TempDir(), "s")}, {"unix", abstract}} {
		listener, err := net.Listen(at[0], at[1])
		if err != nil {
			t.Fatal(err)
		}
		outside, err := net.Dial(at[0], listener.Addr().String())
		if err != nil {
			t.Fatalf("the listener does not work even from the host: %v", err)
		}
		expect(t, "error: dial", "dial", at[0], listener.Addr())
		_, _ = outside.Close(), listener.Close()
	}
	if got := probe(t, "interfaces"); got != "lo " {
		t.Errorf("the interfaces are %q, want only lo", got)
	}
}

func TestWallHidesTheHostsFilesEnvironmentAndProcesses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "host-file")
	if err := os.WriteFile(file, []byte("private"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, route := range []string{file, "/../.." + file, "/proc/1/root" + file, "/proc/self/root/.." + file, "/proc/1/exe", "/proc/1/environ"} {
		expect(t, "error: ", "read", route)
	}
	t.Setenv("HOST_SECRET", "private")
	if got := probe(t, "env"); got != "[GIVEN=yes]" {
		t.Errorf("the environment is %s", got)
	}
	numbered := slices.DeleteFunc(strings.Fields(probe(t, "list", "/proc")), func(name string) bool { return name[0] > '9' })
	if len(numbered) != 1 {
		t.Errorf("it sees the processes %v, want only itself", numbered)
	}
	for _, file := range []string{"/proc/self/mountinfo", "/proc/self/cgroup", "/proc/sys/kernel/hostname"} {
		if got := probe(t, "read", file); strings.Contains(got, "vet") || strings.Contains(got, "error") {
			t.Errorf("%s gives the host or vet away:\n%s", file, got)
		}
	}
}

func TestWallKeepsTheRootReadOnly(t *testing.T) {
	for _, file := range []string{"/new", "/etc/passwd", "/dev/new", "/proc/sys/kernel/hostname"} {
		expect(t, "error: ", "write", file)
	}
	for _, file := range []string{"/tmp/new", sandbox.Home + "/new", "/dev/shm/new"} {
		if got := probe(t, "write", file); got != "" {
			t.Errorf("scratch space is not writable: %s", got)
		}
		expect(t, "no such file", "read", file) // in the next sandbox
	}
}

func TestWallAroundMountedFolders(t *testing.T) {
	for access, want := range map[sandbox.Access]struct{ allowed, kept bool }{
		sandbox.ReadOnly: {false, false}, sandbox.Throwaway: {true, false}, sandbox.Writable: {true, true},
	} {
		dir, spec := t.TempDir(), probeSpec("write", "/data/new")
		spec.Mounts = []sandbox.Mount{{Host: dir, Path: "/data", Access: access}}
		printed := string(run(t, spec).Stdout)
		if _, err := os.Stat(dir + "/new"); (printed == "") != want.allowed || (err == nil) != want.kept {
			t.Errorf("access %d: the write gave %q, and on the host: %v", access, printed, err)
		}
	}
}

func TestWallLeavesNoPrivilege(t *testing.T) {
	status := strings.Join(strings.Fields(probe(t, "read", "/proc/self/status")), " ")
	for _, want := range []string{"Uid: 1000 1000 1000 1000", "NoNewPrivs: 1", "Seccomp: 2"} {
		if !strings.Contains(status, want) {
			t.Errorf("its status lacks %q: %s", want, status)
		}
	}
	for _, set := range []string{"Inh", "Prm", "Eff", "Bnd", "Amb"} {
		if !strings.Contains(status, "Cap"+set+": 0000000000000000") {
			t.Errorf("it has capabilities in Cap%s: %s", set, status)
		}
	}
	for _, mapping := range strings.Split(probe(t, "read", "/proc/self/uid_map"), "\n") {
		if ids := strings.Fields(mapping); len(ids) == 3 && ids[0] == "1000" && ids[1] == "0" {
			t.Error("its user is the host's root")
		}
	}
}

func TestWallRefusesSystemCalls(t *testing.T) {
	expect(t, "not permitted", "syscall", unix.SYS_UNSHARE, unix.CLONE_FS) // harmless, so only the filter would refuse it
	expect(t, "not permitted", "syscall", unix.SYS_CLONE, unix.CLONE_NEWUSER)
	expect(t, "not permitted", "syscall", unix.SYS_PTRACE, unix.PTRACE_PEEKDATA, 9999)
	expect(t, "not permitted", "syscall", unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM)
	expect(t, "not implemented", "syscall", unix.SYS_IO_URING_SETUP, 1)
	const otherABI = 0x40000000
	if got := run(t, probeSpec("syscall", otherABI|unix.SYS_GETPID)).Ending.Status; got != 128+int(unix.SIGSYS) {
		t.Errorf("a call of another ABI ended with status %d", got)
	}
}

func TestWallLimits(t *testing.T) {
	slow, disk := probeSpec("sleep"), probeSpec("fill", "/data")
	slow.Limits.Time = 200 * time.Millisecond
	disk.Mounts = []sandbox.Mount{{Host: t.TempDir(), Path: "/data", Access: sandbox.Writable}}
	forks := probeSpec("fork")
	forks.Limits.MemoryBytes = 1 << 30
	for _, c := range []struct {
		spec sandbox.Spec
		want sandbox.Reason
	}{
		{probeSpec("eat-memory"), sandbox.MemoryLimit}, {forks, sandbox.ProcessLimit}, {probeSpec("fill", "/tmp"), sandbox.ScratchLimit},
		{disk, sandbox.ScratchLimit}, {probeSpec("flood"), sandbox.OutputLimit}, {slow, sandbox.TimeLimit},
	} {
		if got := run(t, c.spec).Ending; got.Reason != c.want {
			t.Errorf("%v %s, want the %s", c.spec.Command, got, c.want)
		}
	}
}

func TestWallOutlastsNoProcess(t *testing.T) {
	testenv.NeedSandbox(t)
	tag, log := fmt.Sprint("orphan-of-", os.Getpid()), &journal{}
	if result, err := Run(t.Context(), probeSpec("orphan", tag), log); err != nil || len(result.Stdout) > 0 {
		t.Fatal(err, string(result.Stdout))
	}
	if left := testenv.ProcessesWith(tag); len(left) > 0 {
		t.Errorf("still running: %q", left)
	}
	if got := strings.Join(log.lines, "; "); got != "start probe; end probe: exited" {
		t.Errorf("the journal heard %q", got)
	}
}

// Root and other users get different sandboxes, so root runs the tests of both.
func TestEveryWallAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	self, err := os.ReadFile("/proc/self/exe")
	if err == nil {
		err = os.WriteFile(image+"/tests", self, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(image+"/tests", "-test.run=^TestWall", "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"PROBE_IMAGE=" + image, "PATH=/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: testenv.OrdinaryUser, Gid: testenv.OrdinaryUser}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	} else if strings.Contains(string(out), "--- SKIP") {
		t.Skipf("ordinary users get no sandbox here:\n%s", out)
	}
}

func BenchmarkCreate(b *testing.B) {
	for b.Loop() {
		box, err := Create(b.Context(), probeSpec(), syscalls.Mode{}, &journal{})
		if err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		box.Close()
		b.StartTimer()
	}
}
