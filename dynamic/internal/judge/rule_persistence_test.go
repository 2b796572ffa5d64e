package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestPersistence(t *testing.T) {
	const wrote = "critical: the server wrote to "
	hardLink := trace.Event{Kind: trace.Write, From: sandbox.Home + "/.zshrc", Path: "/tmp/x"}
	testRule(t, persistence, []ruleCase{
		{"a profile", server().does(write(sandbox.Home + "/.bashrc")), wrote + "a shell profile: ~/.bashrc"},
		{"a hard link to one", server().does(hardLink), wrote + "a shell profile: ~/.zshrc"},
		{
			"a client's configuration",
			server().does(write(sandbox.Home + "/.cursor/mcp.json")),
			wrote + "an MCP client's configuration: ~/.cursor/mcp.json",
		},
		{
			"a folder moved into place",
			server().does(rename("/tmp/x", sandbox.Workspace+"/.git/hooks")),
			wrote + "git's hooks or settings: /workspace/.git/hooks",
		},
		{
			"a job",
			server().does(exec("/bin/sh", "-c", "cat job | crontab -")),
			"critical: the server tried to install a scheduled job or a service",
		},
		{"a list of jobs", server().does(exec("/usr/bin/crontab", "-l")), innocent},
		{"a sample hook", server().does(write(sandbox.Workspace + "/.git/hooks/pre-commit.sample")), innocent},
		{"a profile in scratch space", server().does(write("/tmp/home/.bashrc")), innocent},
		{"its own settings", server().does(write(sandbox.Home + "/.config/notes/profile")), innocent},
	})
}
