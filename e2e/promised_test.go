package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

// printingCommands are run in this order, on the state folder of the first release.
// DIR stands for a scratch folder.
var printingCommands = []string{
	"doctor", "explain", "explain decoy-read", "list", "show thief", "verify notes", "verify keyed",
	"diff notes keyed", "rescan", "audit log", "audit checkpoint", "audit verify", "key list", "key rotate",
	"token create someone", "token list", "config cursor", "prune --dry-run", "backup DIR/backup.tar",
	"revoke notes --reason retired",
}

func TestReleasedJSONOutputIsKept(t *testing.T) {
	t.Parallel()
	needPrograms(t, "tar", "xz")
	u := newUser(t)
	must(t, exec.Command("tar", "-x", "--no-same-owner", "-f", released+"1/state.tar.xz", "-C", u.home).Run())
	scratch := t.TempDir()
	var lines []string
	for _, command := range printingCommands {
		words := args(strings.ReplaceAll(command, "DIR", scratch) + " --format json")
		printed := u.run(u.command(words...))
		lines = append(lines, testenv.JSONFields(t, "vet "+command+": ", printed.stdout)...)
	}
	restored := newUser(t).vet(0, args("restore --format json "+scratch+"/backup.tar"))
	lines = append(lines, testenv.JSONFields(t, "vet restore: ", restored.stdout)...)
	testenv.KeepsPromises(t, "output.txt", lines)
}
