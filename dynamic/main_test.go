package dynamic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sandbox"
)

// built holds the layers linux and wasip1, each with only /probe in it.
var built string

var limits = sandbox.Limits{MemoryBytes: 128 << 20, Processes: 48, ScratchBytes: 8 << 20, OutputBytes: 1 << 20, Time: 30 * time.Second}

func TestMain(m *testing.M) {
	work, err := os.MkdirTemp(os.Getenv("PROBE_WORK"), "vet-walls-")
	if built = os.Getenv("PROBES"); err == nil && built == "" {
		self, _ := os.Executable()
		built = work + "/built"
		err = errors.Join(os.Chmod(work, 0o755), build("linux", built+"/linux/probe", "./testdata/probe"), build("wasip1", built+"/wasip1/probe", "./testdata/probe"),
			build("linux", filepath.Dir(self)+"/vet-init", "../cmd/vet-init"))
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	for _, w := range testenv.Walls {
		opened[w.Name] = sync.OnceValues(func() (*Sandbox, error) {
			s, err := Open(context.Background(), Choice{Kind: w.Kind, Policy: sandbox.Policy{DockerRuntime: w.DockerRuntime}, Limits: limits, Work: func() (string, error) { return work, nil }})
			if err == nil {
				toClose.Store(s, nil)
			}
			return s, err
		})
	}
	status := m.Run()
	for s := range toClose.Range {
		s.(*Sandbox).Close()
	}
	_ = os.RemoveAll(work)
	os.Exit(status)
}

var (
	opened  = map[string]func() (*Sandbox, error){}
	toClose sync.Map
)

func build(system, program, source string) error {
	cmd := exec.Command("go", "build", "-trimpath", "-o", program, source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+map[string]string{"wasip1": "wasm"}[system])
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
	w.Need(t)
	s, err := opened[w.Name]()
	if err != nil {
		t.Fatal(err)
	}
	return wall{t, s}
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

func (w wall) spec(arguments ...any) sandbox.Spec {
	layer := cmp.Or(map[string]string{sandbox.Wasm: "/wasip1"}[w.Kind], "/linux")
	spec := sandbox.Spec{Task: "probe", Layers: []string{built + layer}, Command: []string{"/probe"}, Dir: "/", Env: []string{"GIVEN=yes"}, Limits: limits}
	for _, argument := range arguments {
		spec.Command = append(spec.Command, fmt.Sprint(argument))
	}
	return spec
}

func (w wall) run(spec sandbox.Spec) sandbox.Result {
	w.Helper()
	result, err := w.Run(w.Context(), spec)
	if err != nil {
		w.Fatal(err)
	}
	return result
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
