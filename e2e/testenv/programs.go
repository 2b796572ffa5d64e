package testenv

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Programs is where a package's tests find the built programs.
type Programs struct {
	Bin   string // the folder that holds them
	Cache string // vet's cache folder, which all the tests share
}

// RunWithPrograms builds the programs into a temporary folder, tells use of it, and runs the tests. It returns their
// exit status. With -short it builds nothing, since every test that needs the programs is a story and skips itself.
func RunWithPrograms(m *testing.M, use func(Programs)) int {
	flag.Parse()
	if testing.Short() {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "vet-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := buildPrograms(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	use(Programs{
		Bin:   filepath.Join(dir, "bin"),
		Cache: cmp.Or(os.Getenv("VET_TEST_CACHE"), filepath.Join(dir, "cache")),
	})
	return m.Run()
}

func buildPrograms(dir string) error {
	// Some tests run the programs as another user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-trimpath", "-o", dir+"/bin/", "vet.invalid/vet/cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return nil
}
