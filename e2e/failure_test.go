package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

const quickLimits = "limits: {start: 3s, call: 1s, output: 4MiB, memory: 200MiB, processes: 40}\n"

// badInputs are folders that vet must not sign, each with the exit status and the phrases that name its fault.
var badInputs = map[string]struct {
	files   string
	status  int
	phrases []string
}{
	"no server": {
		files:   "-- notes.txt --\n",
		status:  2,
		phrases: []string{"holds no Node, Python or Go server", "next:"},
	},
	"broken manifest": {
		files:   "-- vet.yaml --\nname: x\ncomand: node x\n",
		status:  2,
		phrases: []string{"vet.yaml: line 2", `did you mean "command"`},
	},
	"broken package": {
		files:   "-- package.json --\n{\n\"name\": x}\n",
		status:  2,
		phrases: []string{"package.json: line 2"},
	},
	"local source": {
		files:   "-- vet.yaml --\nsource: /etc\n",
		status:  2,
		phrases: []string{"must name a package"},
	},
	"failed build": {
		files: "-- package.json --\n" +
			`{"bin": "out.js", "scripts": {"build": "echo no compiler >&2; exit 4"}}` + "\n",
		status:  2,
		phrases: []string{"could not run its build script", "| no compiler", "next:"},
	},
	"type error": {
		files:   "-- main.go --\npackage main\nfunc main() { undefinedName() }\n",
		status:  2,
		phrases: []string{"could not build it", "undefinedName"},
	},
	"crash": {
		files:   "-- server.js --\nconsole.error('\\x1b[2J::error::no database'); process.exit(7)\n",
		status:  3,
		phrases: []string{"never started", "status 7", "| <U+001B>[2J::error::no database", "next:"},
	},
	"hang": {
		files:   "-- server.js --\nsetInterval(() => {}, 1e9)\n",
		status:  3,
		phrases: []string{"never started", "no answer within", "raise limits.start in the policy"},
	},
	"flood": {
		files:   "-- server.js --\nfor (;;) require('fs').writeSync(2, 'x'.repeat(9999))\n",
		status:  3,
		phrases: []string{"output limit"},
	},
	"hanging tool": {
		files:   oneTool("new Promise(() => {})"),
		status:  3,
		phrases: []string{`tool "work": no answer`, "timed out"},
	},
	"crashing tool": {
		files:   oneTool("process.exit(5)"),
		status:  3,
		phrases: []string{`tool "work": no answer`, "status 5"},
	},
	"failing tool": {
		files:   oneTool("{ throw new Error('no such record') }"),
		status:  3,
		phrases: []string{"failed on its arguments: no such record"},
	},
	"forking tool": {
		files:   oneTool("{ for (;;) require('child_process').spawn('sleep', ['99']) }"),
		status:  3,
		phrases: []string{"process limit"},
	},
	"deep reply": {
		files:   oneTool("{ require('fs').writeSync(1, '['.repeat(3e4) + '\\n'); return 'done' }"),
		status:  3,
		phrases: []string{"a message was not read: it nests"},
	},
	"deaf server": {
		files:   oneTool("'done'") + "process.on('SIGTERM', () => {}); setInterval(() => {}, 1e9)\n",
		status:  3,
		phrases: []string{"did not stop", "SIGTERM"},
	},
	"greedy tool": {
		files:   oneTool("{ for (const all = []; ; ) all.push(Buffer.alloc(1 << 24, 1)) }"),
		status:  3,
		phrases: []string{"memory limit"},
	},
}

func TestBadInputIsNamedAndNeverSigned(t *testing.T) {
	for name, c := range badInputs {
		t.Run(name, func(t *testing.T) {
			u := nodeUser(t)
			write(t, u.home+"/policy.yaml", quickLimits)
			u.vet(c.status, []string{"submit", folder(t, c.files)}, c.phrases...)
			u.checkNotSigned()
		})
	}
	t.Run("missing folder", func(t *testing.T) {
		nodeUser(t).vet(2, args("submit ./absent"), "there is no folder or file", "next:")
	})
}

func TestAFloodOfEventsIsAGap(t *testing.T) {
	u := nodeUser(t)
	write(t, u.home+"/policy.yaml", "limits: {start: 5m}\n")
	const flood = "for (let i = 0; i < 2e4; i++) " +
		"try { require('fs').renameSync('/tmp/a', '/tmp/./' + 'x'.repeat(3900) + '/' + i) } catch {}\n"
	u.vet(3, []string{"submit", "--dry-run", folder(t, "-- server.js --\n"+flood)}, "events could not be recorded")
}

// checkNotSigned requires that "tool" is not signed, that the audit log verifies, and that no temporary file is left.
func (u *user) checkNotSigned() {
	u.Helper()
	u.vet(1, args("verify tool"))
	u.vet(0, args("audit verify"))
	if left, _ := filepath.Glob(u.home + "/tmp/*"); len(left) > 0 {
		u.Errorf("left behind: %v", left)
	}
}

func TestNothingIsLeftAfterAnInterruptOrAKill(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			u := nodeUser(t)
			// The child sleeps for a time that no other process would, by which it can be found.
			tag := fmt.Sprintf("7%d.%d", os.Getpid(), signal)
			dir := folder(t, "-- server.js --\n"+
				"require('child_process').spawn('sleep', ['"+tag+"'], {detached: true}); for (;;);\n")
			cmd := u.command("submit", dir)
			must(t, cmd.Start())
			eventually(t, "the server started its child", func() bool { return len(testenv.ProcessesWith(tag)) > 0 })
			_ = cmd.Process.Signal(signal)
			_ = cmd.Wait()
			if signal == syscall.SIGINT {
				u.vet(0, args("audit log"), `"reason":"interrupted"`)
			}
			eventually(t, "its processes and files were gone", func() bool {
				left, _ := filepath.Glob(u.home + "/tmp/*")
				return len(testenv.ProcessesWith(tag))+len(testenv.ProcessesWith(u.home))+len(left) == 0
			})
			if strings.Contains(read(t, "/proc/self/mountinfo"), u.home) {
				t.Error("a mount is left")
			}
			u.checkNotSigned()
		})
	}
}

func TestAnOrdinaryUserCanSubmit(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	u := nodeUser(t)
	home := filepath.Join(filepath.Dir(bin), "ordinary")
	write(t, home+"/tool/server.js", read(t, honestExample+"/server.js"))
	write(t, home+"/tool/package.json", `{"scripts": {"postinstall": "echo > stamp"}}`)
	must(t, os.Chown(home, testenv.OrdinaryUser, testenv.OrdinaryUser))
	asUser := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		cmd.SysProcAttr = asOrdinaryUser()
		return cmd
	}
	if err := asUser(exec.Command("node", "--version")).Run(); err != nil {
		testenv.Missing(t, "node is installed for root alone: %v", err)
	}
	report := u.report(u.run(asUser(u.command("submit", "--format", "json", "tool"))))
	u.mustPass(report)
	if !report.Signed {
		t.Error("it was not signed")
	}
}
