package e2e

import (
	"encoding/json"
	"testing"

	"github.com/google/shlex"

	"vet.invalid/vet/reports"
)

// nextSteps scans all of the user's configurations, and returns what each server's name is told to do.
func (u *user) nextSteps() map[string]string {
	u.Helper()
	var batch struct{ Reports []reports.Report }
	must(u.T, json.Unmarshal([]byte(u.run(u.command("scan", "--format", "json")).stdout), &batch))
	steps := map[string]string{}
	for _, report := range batch.Reports {
		for _, server := range report.Servers {
			steps[server.Name] = server.Next
		}
	}
	return steps
}

func TestScanFindsEachClientAndItsCommandsPutVetInPlace(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishNpm(`{"name": "notes", "version": "1.0.0", "bin": "server.js"}`, describing("1")+u.kit("mcp.js"))
	u.mustPass(u.submit("npm:notes"))
	home := t.TempDir()
	u.env = append(u.env, "HOME="+home, "CODEX_HOME="+home+"/moved", "CLAUDE_CONFIG_DIR=", "XDG_CONFIG_HOME=")
	u.vet(0, args("scan"), "No client of yours lists a server")

	codex := home + "/moved/config.toml"
	cursor := home + "/.cursor/mcp.json"
	write(t, codex, "# mine\n[mcp_servers]\nnotes = {command = 'npx', args = ['notes'], tool_timeout_sec = 5}\n")
	write(t, cursor, `{"mcpServers": {
		"my notes; $(x)": {"command": "npx", "args": ["notes@1.0.0"]},
		"wiki": {"command": "uvx", "args": ["wiki==2"]},
		"company": {"command": "vet", "args": ["run", "--registry", "https://vet.test", "notes"]}}}`)
	steps := u.nextSteps()
	if steps["wiki"] != "vet submit pypi:wiki@2" || steps["company"] != "" || len(steps) != 4 {
		t.Errorf("the next steps are %q", steps)
	}
	for _, name := range []string{"notes", "my notes; $(x)"} {
		words, err := shlex.Split(steps[name])
		must(t, err)
		u.vet(0, words[1:], "WROTE")
		if step, isListed := u.nextSteps()[name]; step != "" || !isListed {
			t.Errorf("after %q it is told %q", words, step)
		}
	}
	u.contains(read(t, codex), "# mine", "tool_timeout_sec = 5", "VET_HOME")

	u.vet(0, args("revoke notes --reason leak"))
	u.vet(0, args("config codex --write"), "REMOVED  notes")
	u.vet(0, args("config cursor --write"), "REMOVED  my notes")
	u.lacks(read(t, codex)+read(t, cursor), "tool_timeout_sec", "my notes")
	if len(filesWith(t, u.home+"/replaced", "tool_timeout_sec")) == 0 {
		t.Error("what was removed is kept nowhere")
	}
	u.contains(read(t, cursor), `"wiki"`, `"company"`)
}

func TestAnEntryForAGatewayPassesItsTokenOnByName(t *testing.T) {
	u := newUser(t)
	const config = "config claude-code --gateway https://mcp.corp.test"
	u.env = append(u.env, "VET_GATEWAY_TOKEN=")
	u.lacks(u.vet(0, args(config)).stdout, "VET_GATEWAY_TOKEN")
	u.env = append(u.env, "VET_GATEWAY_TOKEN=made-up-token")
	u.lacks(u.vet(0, args(config), "${VET_GATEWAY_TOKEN}").stdout, "made-up-token")
}
