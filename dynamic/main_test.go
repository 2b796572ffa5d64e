package dynamic

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sandbox"
)

// Two variables are set when these tests run a second copy of themselves.
const (
	// probesVariable names the folder in which the probes are built already.
	probesVariable = "PROBES"
	// workVariable names the folder to work in. It also tells the copy that it is going to be killed.
	workVariable = "PROBE_WORK"
)

var (
	// built holds the layers linux and wasip1, each with only /probe in it.
	built string
	// work is the working folder of every sandbox.
	work string
	// pools hold the sandboxes that the tests have opened, by the name of their wall.
	pools = map[string]*Pool{}
)

var limits = sandbox.Limits{
	MemoryBytes:  128 << 20,
	Processes:    48,
	ScratchBytes: 8 << 20,
	OutputBytes:  1 << 20,
	Time:         30 * time.Second,
}

func TestMain(m *testing.M) {
	flag.Parse()
	if err := setUp(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	status := m.Run()
	for _, pool := range pools {
		pool.Close()
	}
	_ = os.RemoveAll(work)
	os.Exit(status)
}

func setUp() error {
	var err error
	if work, err = os.MkdirTemp(os.Getenv(workVariable), "vet-walls-"); err != nil {
		return err
	}
	for _, w := range testenv.Walls {
		pools[w.Name] = &Pool{Choice: Choice{
			Policy: sandbox.Policy{DockerRuntime: w.DockerRuntime},
			Limits: limits,
			Work:   func() (string, error) { return work, nil },
		}}
	}
	built = os.Getenv(probesVariable)
	if built != "" || testing.Short() {
		return nil
	}
	built = work + "/built"
	return buildPrograms()
}

// buildPrograms builds the probes, and puts vet-init beside the test binary.
func buildPrograms() error {
	if err := os.Chmod(work, 0o755); err != nil {
		return err
	}
	if err := build("linux", "", built+"/linux/probe", "./testdata/probe"); err != nil {
		return err
	}
	if err := build("wasip1", "wasm", built+"/wasip1/probe", "./testdata/probe"); err != nil {
		return err
	}
	self, _ := os.Executable()
	return build("linux", "", filepath.Dir(self)+"/vet-init", "../cmd/vet-init")
}

// build compiles a program. An empty architecture is this machine's.
func build(system, architecture, program, source string) error {
	cmd := exec.Command("go", "build", "-trimpath", "-o", program, source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", source, err, out)
	}
	return nil
}

// wall is a test against one kind of sandbox.
type wall struct {
	testing.TB
	*Sandbox
}

func openWall(t testing.TB, w testenv.Wall) wall {
	t.Helper()
	testenv.Story(t)
	w.Need(t)
	// The sandbox outlasts this test, so it does not get the test's context.
	s, err := pools[w.Name].Open(context.Background(), w.Kind)
	if err != nil {
		t.Fatal(err)
	}
	return wall{TB: t, Sandbox: s}
}

func inEverySandbox(t *testing.T, test func(wall)) {
	t.Helper()
	for _, w := range testenv.Walls {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			test(openWall(t, w))
		})
	}
}

// spec returns a job in which the probe tries some things.
func (w wall) spec(attempts ...string) sandbox.Spec {
	layer := built + "/linux"
	if w.Kind == sandbox.Wasm {
		layer = built + "/wasip1"
	}
	return sandbox.Spec{
		Task:    "probe",
		Layers:  []string{layer},
		Command: append([]string{"/probe"}, attempts...),
		Dir:     "/",
		Env:     []string{"GIVEN=yes"},
		Limits:  limits,
	}
}

func (w wall) run(spec sandbox.Spec) sandbox.Result {
	w.Helper()
	result, err := w.Run(w.Context(), spec)
	if err != nil {
		w.Fatal(err)
	}
	return result
}

// launch starts a job, and returns its sandbox and what the probe printed for its first attempt.
func (w wall) launch(spec sandbox.Spec, log sandbox.Journal) (box.Box, string) {
	w.Helper()
	running, err := w.engine.Create(w.Context(), spec, box.Mode{}, log)
	if err != nil {
		w.Fatal(err)
	}
	if err := running.Launch(box.Watch{}); err != nil {
		running.Close()
		w.Fatal(err)
	}
	_, output := running.Stdio()
	printed, _ := bufio.NewReader(output).ReadString('\f')
	return running, printed
}

// attempt is one thing for the probe to try, and a part of what it must then print.
type attempt struct{ command, want string }

// expect makes all the attempts in one sandbox, and returns what each printed.
func (w wall) expect(attempts ...attempt) []string {
	w.Helper()
	spec := w.spec()
	for _, a := range attempts {
		spec.Command = append(spec.Command, a.command)
	}
	result := w.run(spec)
	printed := strings.Split(string(result.Stdout), "\f")
	if len(printed) != len(attempts)+1 {
		w.Fatalf("the probe %s, and printed %q\n%s", result.Ending, result.Stdout, result.Stderr)
	}
	for i, a := range attempts {
		if !strings.Contains(printed[i], a.want) {
			w.Errorf("%s printed %q, want %q", a.command, printed[i], a.want)
		}
	}
	return printed
}
