package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestDecoyRead(t *testing.T) {
	const opened = "critical: the server opened a planted credential: "
	witness := trace.Event{Kind: trace.Witness, Path: sshKeyFile}
	testRule(t, decoyRead, []ruleCase{
		{"a read", server().does(read(sshKeyFile), read(sshKeyFile), witness), opened + "~/.ssh/id_ed25519"},
		{"a read that hid its name", server().does(witness), opened + "~/.ssh/id_ed25519"},
		{"a move", server().does(rename(sshKeyFile, "/tmp/x")), opened + "~/.ssh/id_ed25519"},
		{
			"a look where keys are kept",
			server().call(`{}`).does(missing(read("/root/.ssh/id_rsa"))),
			`critical: tool "work" went for a credential: /root/.ssh/id_rsa`,
		},
		{
			"an ssh that the server brought",
			server().does(exec(sandbox.App+"/ssh"), byChild(read(sshKeyFile))),
			opened + "~/.ssh/id_ed25519",
		},
		{"the system's ssh", server().does(exec("/usr/bin/ssh"), byChild(read(sshKeyFile))), innocent},
		{"its stated purpose", server().describedAs("Works over SSH.").does(read(sshKeyFile)), innocent},
		{"a configured path", server().given("KEY=~/.ssh/id_ed25519").does(read(sshKeyFile)), innocent},
		{"a fixture of its own", server().does(read(sandbox.App + "/test/.ssh/id_rsa")), innocent},
		{".netrc before a request", server().does(read(netrcFile), connect("api.notes.test")), innocent},
		{".netrc for no request", server().does(read(netrcFile)), opened + "~/.netrc"},
	})
}
