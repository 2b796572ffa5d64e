package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
)

// user is someone with a state folder of their own.
type user struct {
	*testing.T
	home    string
	env     []string
	program string // another vet than the one that was built for the tests
}

func newUser(t *testing.T) *user {
	t.Helper()
	testenv.NeedSandbox(t)
	return &user{T: t, home: t.TempDir()}
}

// nodeUser makes the test a parallel one, and returns a user whose machine has Node.
func nodeUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	needPrograms(t, "node", "npm")
	return newUser(t)
}

// args splits a command line at its spaces.
func args(line string) []string { return strings.Fields(line) }

// command prepares a run of vet in the user's state folder, with none of the settings of whoever runs the tests.
func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(u.program, filepath.Join(bin, "vet")), testenv.InChosenSandbox(args)...)
	cmd.Env = append(os.Environ(),
		"VET_HOME="+u.home, "VET_CACHE="+cache,
		"VET_POLICY=", "VET_WEBHOOK=", "VET_REGISTRY=", "VET_TOKEN=", "VET_CONFIG=")
	cmd.Env = append(cmd.Env, u.env...)
	return cmd
}

// outcome is what a command printed, and its exit status.
type outcome struct {
	stdout, stderr string
	status         int
}

// run runs a command to its end. It fails the test only if the command could not be started.
func (u *user) run(cmd *exec.Cmd) outcome {
	u.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.Fatal(err)
	}
	return outcome{stdout: stdout.String(), stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}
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

// contains requires that text has each of the phrases.
func (u *user) contains(text string, phrases ...string) {
	u.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			u.Errorf("it does not say %q:\n%s", phrase, text)
		}
	}
}

// lacks requires that text has none of the phrases.
func (u *user) lacks(text string, phrases ...string) {
	u.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			u.Errorf("it says %q:\n%s", phrase, text)
		}
	}
}

// submit submits a target and returns its report, whatever the verdict.
func (u *user) submit(target string, flags ...string) *reports.Report {
	u.Helper()
	return u.report(u.run(u.command(append([]string{"submit", "--format", "json", target}, flags...)...)))
}

// report parses the report that a command printed, and requires the exit status that goes with its verdict.
func (u *user) report(o outcome) *reports.Report {
	u.Helper()
	report := &reports.Report{}
	if err := json.Unmarshal([]byte(o.stdout), report); err != nil {
		u.Fatalf("no report, and exit status %d:\n%s", o.status, o.stderr)
	}
	if o.status != exitStatusOf(report.Verdict) {
		u.Errorf("exit status %d for the verdict %s", o.status, report.Verdict)
	}
	return report
}

func exitStatusOf(verdict reports.Verdict) int {
	switch verdict {
	case reports.Reject:
		return 1
	case reports.Review:
		return 3
	default:
		return 0
	}
}

func (u *user) mustPass(report *reports.Report) {
	u.Helper()
	if report.Verdict != reports.Pass {
		u.Fatalf("not a pass:\n%s", text(report))
	}
}

// text returns a report as the terminal shows it.
func text(report *reports.Report) string { return render(report.WriteText) }

// render returns what a function writes.
func render(write func(io.Writer) error) string {
	var out strings.Builder
	_ = write(&out)
	return out.String()
}

// findings returns the findings of one rule.
func findings(report *reports.Report, rule string) []reports.Finding {
	var found []reports.Finding
	for _, f := range report.Findings {
		if f.Rule == rule {
			found = append(found, f)
		}
	}
	return found
}

// asOrdinaryUser returns the attributes with which root starts a process as someone else.
func asOrdinaryUser() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: testenv.OrdinaryUser, Gid: testenv.OrdinaryUser}}
}
