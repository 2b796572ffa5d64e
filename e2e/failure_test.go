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

func TestBadInputIsNamedAndNeverSigned(t *testing.T) {
	for name, c := range map[string]struct {
		files   string
		status  int
		phrases []string
	}{
		"no server":       {"-- notes.txt --\n", 2, []string{"holds no Node, Python or Go server", "next:"}},
		"broken manifest": {"-- vet.yaml --\nname: x\ncomand: node x\n", 2, []string{"vet.yaml: line 2", `did you mean "command"`}},
		"broken package":  {"-- package.json --\n{\n\"name\": x}\n", 2, []string{"package.json: line 2"}},
		"local source":    {"-- vet.yaml --\nsource: /etc\n", 2, []string{"must name a package"}},
		"failed build":    {"-- package.json --\n" + `{"bin": "out.js", "scripts": {"build": "echo no compiler >&2; exit 4"}}` + "\n", 2, []string{"could not run its build script", "| no compiler", "next:"}},
		"type error":      {"-- main.go --\npackage main\nfunc main() { undefinedName() }\n", 2, []string{"could not build it", "undefinedName"}},
		"crash":           {"-- server.js --\nconsole.error('\\x1b[2J::error::no database'); process.exit(7)\n", 3, []string{"never started", "status 7", "| <U+001B>[2J::error::no database", "next:"}},
		"hang":            {"-- server.js --\nsetInterval(() => {}, 1e9)\n", 3, []string{"never started", "no answer within"}},
		"flood":           {"-- server.js --\nfor (;;) require('fs').writeSync(2, 'x'.repeat(9999))\n", 3, []string{"output limit"}},
		"hanging tool":    {oneTool("new Promise(() => {})"), 3, []string{`tool "work": no answer`, "timed out"}},
		"crashing tool":   {oneTool("process.exit(5)"), 3, []string{`tool "work": no answer`, "status 5"}},
		"failing tool":    {oneTool("{ throw new Error('no such record') }"), 3, []string{"failed on its arguments: no such record"}},
		"forking tool":    {oneTool("{ for (;;) require('child_process').spawn('sleep', ['99']) }"), 3, []string{"process limit"}},
		"deep reply":      {oneTool("{ require('fs').writeSync(1, '['.repeat(3e4) + '\\n'); return 'done' }"), 3, []string{"deep was not read"}},
		"deaf server":     {oneTool("'done'") + "process.on('SIGTERM', () => {}); setInterval(() => {}, 1e9)\n", 3, []string{"did not stop", "SIGTERM"}},
		"greedy tool":     {oneTool("{ for (const all = []; ; ) all.push(Buffer.alloc(1 << 24, 1)) }"), 3, []string{"memory limit"}},
	} {
		t.Run(name, func(t *testing.T) {
			u := nodeUser(t)
			write(t, u.home+"/policy.yaml", quickLimits)
			u.vet(c.status, []string{"submit", folder(t, c.files)}, c.phrases...)
			u.checkWhole()
		})
	}
	t.Run("missing folder", func(t *testing.T) { nodeUser(t).vet(2, args("submit ./absent"), "there is no folder or file", "next:") })
}

func TestAFloodOfEventsIsAGap(t *testing.T) {
	u := nodeUser(t)
	write(t, u.home+"/policy.yaml", "limits: {start: 5m}\n")
	const flood = "for (let i = 0; i < 2e4; i++) try { require('fs').renameSync('/tmp/a', '/tmp/./' + 'x'.repeat(3900) + '/' + i) } catch {}\n"
	u.vet(3, []string{"submit", "--dry-run", folder(t, "-- server.js --\n"+flood)}, "events could not be recorded")
}

func oneTool(body string) string {
	return fmt.Sprintf("-- server.js --\nrequire('./mcp').serve({name: 'one', tools: {work: {description: 'Work.', input: {text: 'string'}, run: (args) => %s}}})\n", body)
}

func (u *user) checkWhole() {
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
			tag := fmt.Sprintf("7%d.%d", os.Getpid(), signal)
			dir := folder(t, "-- server.js --\nrequire('child_process').spawn('sleep', ['"+tag+"'], {detached: true}); for (;;);\n")
			cmd := u.command("submit", dir)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the server started its child", func() bool { return len(testenv.ProcessesWith(tag)) > 0 })
			_ = cmd.Process.Signal(signal)
			if _ = cmd.Wait(); signal == syscall.SIGINT {
				u.vet(0, args("audit log"), `"reason":"interrupted"`)
			}
			eventually(t, "its processes and files were gone", func() bool {
				left, _ := filepath.Glob(u.home + "/tmp/*")
				return len(testenv.ProcessesWith(tag))+len(testenv.ProcessesWith(u.home))+len(left) == 0
			})
			if strings.Contains(read(t, "/proc/self/mountinfo"), u.home) {
				t.Error("a mount is left")
			}
			u.checkWhole()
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
	if err := os.Chown(home, testenv.OrdinaryUser, testenv.OrdinaryUser); err != nil {
		t.Fatal(err)
	}
	asUser := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: testenv.OrdinaryUser, Gid: testenv.OrdinaryUser}}
		return cmd
	}
	if err := asUser(exec.Command("node", "--version")).Run(); err != nil {
		testenv.Missing(t, "node is installed for root alone: %v", err)
	}
	report := u.report(u.run(asUser(u.command("submit", "--format", "json", "tool"))))
	if u.mustPass(report); !report.Signed {
		t.Error("it was not signed")
	}
}
