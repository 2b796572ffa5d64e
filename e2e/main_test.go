// Package e2e tests the built programs as a user runs them.
//
// Most tests start from a user, who has a state folder of their own and runs vet in it. Fixtures such as mirror,
// turncoat and postbox embed a user, and add the servers and mocks that a story needs.
package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
)

var (
	// bin is the folder that holds the built programs.
	bin string
	// cache is vet's cache folder, which all tests share.
	cache string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		// Every test that needs the programs is a story, and skips itself.
		os.Exit(m.Run())
	}
	status, err := runWithPrograms(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(status)
}

// runWithPrograms builds the programs into a temporary folder, runs the tests, and returns their exit status.
func runWithPrograms(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "vet-e2e-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Some tests run the programs as another user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return 0, err
	}
	bin = filepath.Join(dir, "bin")
	cache = cmp.Or(os.Getenv("VET_TEST_CACHE"), filepath.Join(dir, "cache"))
	if err := buildPrograms(); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func buildPrograms() error {
	build := exec.Command("go", "build", "-trimpath", "-o", bin+"/", "../cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return nil
}

// needPrograms marks a test as a story that requires programs on the PATH.
func needPrograms(t testing.TB, programs ...string) {
	t.Helper()
	testenv.Story(t)
	testenv.NeedPrograms(t, programs...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience bounds every wait, so that a test fails instead of hanging.
const patience = 90 * time.Second

// eventually waits until a condition holds, and fails the test if that takes too long.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	began := time.Now()
	for !holds() {
		if time.Since(began) > patience {
			t.Fatal("it never came about that " + what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
