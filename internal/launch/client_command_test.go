package launch

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatAClientsCommandStarts(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @team/notes@1.2.3 --root /a":             "npm|@team/notes|1.2.3|[--root /a]|pinned",
		"npx notes@latest":                               "npm|notes|latest|[]|floating",
		`cmd /c C:\node\NPX.cmd -p notes@1.0.0 bin -- a`: "npm|notes|1.0.0|[a]|pinned",
		"env A=b npm exec --registry r notes":            "npm|notes||[]|floating",
		"uvx --python 3.12 notes[cli]==2.0 serve":        "pypi|notes|2.0|[serve]|pinned",
		"uv tool run --from=notes>=2 bin":                "pypi|notes|>=2|[]|floating",
		"uvx --from git+https://git.test/a@main bin":     "pypi|git+https://git.test/a@main||[]|floating",
		"uv --directory /a run server.py x":              "|server.py||[x]|pinned",
		"python3 -m notes -v":                            "|notes||[-v]|pinned",
		"go run ./cmd/notes":                             "|./cmd/notes||[]|pinned",
		"go run git.test/notes@v1.0.0":                   "go|git.test/notes|v1.0.0|[]|pinned",
		"docker run -i -e KEY oci.test:5000/notes a":     "oci|oci.test:5000/notes||[a]|floating",
		"docker run notes:1.0":                           "oci|notes|1.0|[]|floating",
		"podman run notes@sha256:ab":                     "oci|notes|sha256:ab|[]|pinned",
		"vet run notes@1.0":                              "vet|notes|1.0|[]|pinned",
		"/opt/notes --stdio":                             "|/opt/notes||[--stdio]|pinned",
		"npx -y":                                         "nothing",
		"":                                               "nothing",
	} {
		if got := describe(ParseCommand(strings.Fields(line))); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func describe(launched Launched, startsSomething bool) string {
	if !startsSomething {
		return "nothing"
	}
	pin := "pinned"
	if launched.Floating() {
		pin = "floating"
	}
	return fmt.Sprintf("%s|%s|%s|%s|%s", launched.Kind, launched.Name, launched.Version, launched.Args, pin)
}
