// Package e2e tests the built programs as a user runs them.
package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
)

// bin holds vet and vet-scan; cache is shared by every test's state folder.
var bin, cache string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "vet-e2e-")
	if err == nil {
		bin, cache = filepath.Join(dir, "bin"), cmp.Or(os.Getenv("VET_TEST_CACHE"), filepath.Join(dir, "cache"))
		err = errors.Join(os.Chmod(dir, 0o755), buildPrograms())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func buildPrograms() error {
	build := exec.Command("go", "build", "-trimpath", "-o", bin+"/", "../cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return nil
}

// user is someone with a state folder of their own.
type user struct {
	*testing.T
	home string
	env  []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	testenv.NeedSandbox(t)
	return &user{T: t, home: t.TempDir()}
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, "vet"), args...)
	cmd.Env = append(append(os.Environ(), "VET_HOME="+u.home, "VET_CACHE="+cache, "VET_POLICY=", "VET_WEBHOOK=", "VET_REGISTRY=", "VET_TOKEN=", "VET_CONFIG="), u.env...)
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (u *user) run(cmd *exec.Cmd) outcome {
	u.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// vet runs a command, which must end with a status and print each of some phrases.
func (u *user) vet(status int, args []string, phrases ...string) outcome {
	u.Helper()
	o := u.run(u.command(args...))
	if o.status != status {
		u.Fatalf("vet %q: exit status %d, want %d\n%s%s", args, o.status, status, o.stdout, o.stderr)
	}
	u.contains(o.stdout+o.stderr, phrases...)
	return o
}

func (u *user) contains(text string, phrases ...string) {
	u.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			u.Errorf("it does not say %q:\n%s", phrase, text)
		}
	}
}

func (u *user) submit(target string, flags ...string) *reports.Report {
	u.Helper()
	return u.report(u.run(u.command(append([]string{"submit", "--format", "json", target}, flags...)...)))
}

func (u *user) report(o outcome) *reports.Report {
	u.Helper()
	report := &reports.Report{}
	if err := json.Unmarshal([]byte(o.stdout), report); err != nil {
		u.Fatalf("no report, and exit status %d:\n%s", o.status, o.stderr)
	}
	if want := map[reports.Verdict]int{reports.Pass: 0, reports.Reject: 1, reports.Review: 3}[report.Verdict]; o.status != want {
		u.Errorf("exit status %d for the verdict %s", o.status, report.Verdict)
	}
	return report
}

func (u *user) mustPass(report *reports.Report) {
	u.Helper()
	if report.Verdict != reports.Pass {
		u.Fatalf("not a pass:\n%s", text(report))
	}
}

func text(report *reports.Report) string { return written(report.WriteText) }

func written(write func(io.Writer) error) string {
	var out strings.Builder
	_ = write(&out)
	return out.String()
}

var kits = map[string]string{"server.js": "mcp.js", "server.py": "mcpkit.py", "main.go": "mcp.go"}

// folder writes out a txtar archive, with the kit that its server needs, and returns the folder.
func folder(t *testing.T, archive string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "tool")
	for _, file := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, file.Name)
		write(t, path, string(file.Data))
		if kit := kits[filepath.Base(path)]; kit != "" {
			write(t, filepath.Join(filepath.Dir(path), kit), read(t, "../testdata/kit/"+kit))
		}
	}
	return dir
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func findings(report *reports.Report, rule string) (found []reports.Finding) {
	for _, f := range report.Findings {
		if f.Rule == rule {
			found = append(found, f)
		}
	}
	return found
}
