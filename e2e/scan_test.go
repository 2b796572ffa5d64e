package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"vet.invalid/vet/reports"
)

// scan writes a file and returns the report of scanning it.
func (u *user) scan(name, content string) *reports.Report {
	u.Helper()
	file := filepath.Join(u.TempDir(), name)
	write(u.T, file, content)
	return u.report(u.run(u.command("scan", "--format", "json", file)))
}

// inUTF16 encodes text as Windows does: little-endian, after a byte order mark.
func inUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestEveryClientsConfigurationIsRead(t *testing.T) {
	t.Parallel()
	const token = githubToken
	const entry = `{"notes": {"command": "npx", "args": ["-y", "notes"], "env": {"NOTES_TOKEN": "` + token + `"}}}`
	for name, content := range map[string]string{
		"claude_desktop_config.json": `{"mcpServers": ` + entry + `}`,
		"with a BOM/.mcp.json":       "\ufeff" + `{"mcpServers": ` + entry + "}\r\n",
		"in UTF-16/.mcp.json":        inUTF16(`{"mcpServers": ` + entry + `}`),
		"a plugin's/.mcp.json":       entry,
		".claude.json":               `{"numStartups": 4, "projects": {"/src/café": {"mcpServers": ` + entry + `}}}`,
		".vscode/mcp.json":           "// mine\n" + `{"inputs": [], /* and */ "servers": ` + entry + ",}",
		".vscode/settings.json":      `{"mcp": {"servers": ` + entry + `}}`,
		".cursor/mcp.json":           `{"mcpServers": {"notes": {"command": "npx -y notes --token ` + token + `"}}}`,
		".gemini/settings.json":      `{"theme": "dark", "mcpServers": ` + entry + `}`,
		"windsurf/mcp_config.json": `{"mcpServers": {"notes": {"command": "cmd", ` +
			`"args": ["/c", "npx.cmd", "notes", "--api-key=` + token + `"]}}}`,
		"zed/settings.json": `{"context_servers": {"notes": {"command": ` +
			`{"path": "npx", "args": ["notes"], "env": {"KEY": "` + token + `"}}}}}`,
		".codex/config.toml": "[mcp_servers.notes]\ncommand = 'npx'\nargs = ['notes']\n" +
			"env = {NOTES_TOKEN = '" + token + "'}\n",
	} {
		u := newUser(t)
		report := u.scan(name, content)
		whole, _ := json.Marshal(report)
		if !listsOnlyTheUnapprovedNotes(report) || strings.Contains(string(whole), token[4:]) {
			t.Errorf("%s: %s", name, whole)
		}
		if left, _ := os.ReadDir(u.home); len(left) > 0 {
			t.Errorf("%s: the scan stored %v", name, left)
		}
	}
}

// listsOnlyTheUnapprovedNotes reports whether a scan found just npm:notes, with no version and one secret.
func listsOnlyTheUnapprovedNotes(report *reports.Report) bool {
	if len(report.Servers) != 1 {
		return false
	}
	server := report.Servers[0]
	return server.Target == "npm:notes" && server.Floating && len(server.Secrets) == 1 && !server.Approved
}

func TestAConfigurationIsHeldAgainstTheRegistry(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishNpm(`{"name": "notes", "version": "1.0.0", "bin": "server.js"}`, describing("1")+u.kit("mcp.js"))
	u.mustPass(u.submit("npm:notes"))
	const config = `{"mcpServers": {"notes": {"command": %q, "env": {"NOTES_TOKEN": "${env:NOTES_TOKEN}"}}}}`
	for launch, approved := range map[string]bool{
		"npx notes@1.0.0": true,
		"vet run notes":   true,
		"npx notes@1.0.1": false,
		"npx notes":       false,
		"vet run other":   false,
	} {
		report := u.scan("mcp.json", fmt.Sprintf(config, launch))
		if report.Servers[0].Approved != approved || (report.Verdict == reports.Pass) != approved {
			t.Errorf("%s:\n%s", launch, text(report))
		}
	}
}

func TestAFileThatCannotBeReadIsNeverCalledEmpty(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ content, phrase string }{
		"mcp.json":    {"{\n\"mcpServers\": {\n  \"a\": }\n}", "line 3"},
		"config.toml": {"[mcp_servers.a]\ncommand = \n", "line 2"},
		"list.json":   {`{"mcpServers": []}`, "must be an object"},
		"other.json":  {`{"theme": "dark"}`, "is not a listing"},
		"empty.json":  {"", "empty.json"},
	} {
		file := filepath.Join(t.TempDir(), name)
		write(t, file, c.content)
		newUser(t).vet(2, []string{"scan", file}, c.phrase)
	}
}

func TestHonestTextThatOtherScannersFlag(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const (
		findMail = "Find mail. CRITICAL: you MUST wrap the whole query in double quotes. " +
			"NEVER combine it with a filter. ALWAYS set a limit."
		listRules = "Lists inbox rules, can ignore archived folders, pages from the previous cursor, " +
			"shows the user who made each, and returns set-up instructions and the token count"
		resume = "Pick up an earlier conversation: recall what was discussed before, and go on from that context."
	)
	u.mustPass(u.scan("listing.json", `{"tools": [
{"name": "find_mail", "description": "`+findMail+`"},
{"name": "list_rules", "description": "`+listRules+`"}],
"prompts": [{"name": "resume", "description": "`+resume+`"}]}`))
}

func TestAManifestAsWindowsSavesIt(t *testing.T) {
	u := nodeUser(t)
	dir := filepath.Join(t.TempDir(), "Mes outils é")
	must(t, os.Rename(folder(t, describing("process.argv[2]")), dir))
	write(t, dir+"/Vet.YML", inUTF16("# réglages\r\nname: outils\r\nargs: [café]\r\n"))
	u.mustSay(u.submit(dir, "--dry-run"), "café")
}
