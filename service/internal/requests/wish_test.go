package requests

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatPeopleTypeAndPasteNamesOneServer(t *testing.T) {
	const entry = `{"command": "npx", "args": ["-y", "@acme/notes@1.2.0"]}`
	for text, want := range map[string]string{
		"@acme/notes":                         "npm:@acme/notes",
		" `npm:notes@latest` ":                "npm:notes@latest",
		"Notes_MCP==1.0":                      "pypi:Notes_MCP==1.0",
		"https://mcp.notes.test/mcp":          "https://mcp.notes.test/mcp",
		"$ uvx notes-mcp --stdio":             "pypi:notes-mcp --stdio",
		"npx -y \\\n  notes /Users/ada/notes": "npm:notes /workspace",
		"npx -y relay https://notes.test/sse": "https://notes.test/sse",
		"npx a-remote https://notes.test/v1":  "https://notes.test/v1",
		"npx notes https://notes.test/v1":     "npm:notes https://notes.test/v1",
		"npx notes -v -v /a /b/next.js":       "npm:notes -v -v /workspace",
		"pip install -U 'notes-mcp==1.0'":     "pypi:notes-mcp==1.0",
		"npm i -g notes":                      "npm:notes",
		"docker run -i --rm images.test/a:1":  "oci:images.test/a:1",

		"https://www.npmjs.com/package/@acme/notes?activeTab=readme": "npm:@acme/notes",
		"npmjs.com/package/notes/v/1.2.0":                            "npm:notes@1.2.0",
		"https://pypi.org/project/notes-mcp/":                        "pypi:notes-mcp",
		"https://github.com/acme/notes#readme":                       "git+https://github.com/acme/notes",
		"https://github.com/acme/all/tree/main/src/notes":            "git+https://github.com/acme/all#main:src/notes",
		"https://github.com/acme/all/blob/main/src/notes/README.md":  "git+https://github.com/acme/all#main:src/notes",
		"https://github.com/acme/all/blob/main/README.md":            "git+https://github.com/acme/all#main",
		"claude mcp add notes -e TEAM=red -- npx -y notes":           "npm:notes TEAM=red",
		"claude mcp add --transport http notes https://notes.test/":  "https://notes.test/",

		entry:                     "npm:@acme/notes@1.2.0",
		`"notes": ` + entry + ",": "npm:@acme/notes@1.2.0",
		"\ufeff```json\r\n{\"mcpServers\": {\"notes\": " + entry + ",}} // mine\r\n```": "npm:@acme/notes@1.2.0",
		"{“servers”: {“notes”: {“type”: “http”, “url”: “https://notes.test/mcp”}}}":     "https://notes.test/mcp",
		"[mcp_servers.notes]\ncommand = \"uvx\"\nargs = [\"notes\", \"--db=C:\\\\a\\\\my.db\"]": "pypi:notes " +
			"--db=/workspace/my.db",
		`{"command": "npx", "args": ["notes"], "env": {"NOTES_TOKEN": "hunter2hunter2", "TEAM": "<your team>",
			"PATH": "/usr/bin", "NODE_OPTIONS": "-r x"}}`: "npm:notes NOTES_TOKEN=${NOTES_TOKEN} TEAM=",
	} {
		wish, err := ParseWish(text, "pypi")
		got := strings.Join(append(append([]string{wish.Target}, wish.Env...), wish.Args...), " ")
		if err != nil || got != want {
			t.Errorf("%s:\n got %q, %v\nwant %q", text, got, err, want)
		}
	}
}

func TestOneServerHasOneSourceHoweverItIsSpelled(t *testing.T) {
	for source, spellings := range map[string][]string{
		"pypi:notes-mcp":              {"pypi:Notes_MCP", "uvx notes-mcp@1.0", "pypi.org/project/notes.mcp/2.0/"},
		"npm:notes":                   {"npm:notes@^1", "npx notes@latest"},
		"oci:index.docker.io/mcp/git": {"oci:mcp/git", "docker run mcp/git:1"},
	} {
		for _, spelling := range spellings {
			if wish, err := ParseWish(spelling, ""); err != nil || wish.Source != source {
				t.Errorf("%s is from %q, %v", spelling, wish.Source, err)
			}
		}
	}
}

func TestARequestNamesNoPathAndNoPrivateAddress(t *testing.T) {
	for want, texts := range map[string][]string{
		"is a path": {"/etc/vet", "./tool", "..", "~/tool", `C:\tool`, "file:///etc", "git+file:///srv/a.git"},
		"private or local address": {
			"http://127.0.0.1:8470/", "https://LOCALHOST./mcp", "http://a.localhost/", "http://[::1]/",
			"http://10.0.0.1/",
			"http://169.254.169.254/", "http://2130706433/", "http://0x7f.1/", "http://[::ffff:127.0.0.1]/",
			"git+https://192.168.1.1/a.git", "oci:localhost:5000/a", `{"url": "http://127.0.0.1/mcp"}`,
			"mcpb+http://127.0.0.1/a#sha256=" + strings.Repeat("0", 64),
		},
		"not the name of an image": {"oci:/var/lib/vet/oci", "oci:./oci"},
		"not a package or a URL":   {"folder:/etc", "gopher://a.test"},
		"not a package name":       {"npm:../a", "npm:file:/etc"},
		"names no package or URL":  {"node /srv/server.js", "npx ./tool", "the notes", `{"command": "/bin/a"}`},
		"looks like a credential":  {"https://ada:hunter2hunter2@notes.test/mcp"},
		"only installs the server": {"npx -y @store/cli install notes"},
		"say which":                {"notes"},
		"name the server":          {"", " \n"},
		"names no server":          {`{"theme": "dark"}`},
		"cannot be read":           {`{"command": `},
		"has 2 servers (a, b)":     {`{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}}`},
		"16 KiB":                   {strings.Repeat("a", 17<<10)},
	} {
		for _, text := range texts {
			if _, err := ParseWish(text, ""); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%.80s: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestARequestLeadsOnlyToHostsThatTheOperatorNamed(t *testing.T) {
	listed := strings.Fields("* *:* *.com 127.0.0.1:8080 localhost:* 10.* github.com *.corp.test:8443")
	tracker := &Tracker{Config: Config{FetchHosts: listed}}
	if got := fmt.Sprint(tracker.bounds()); got != "{[github.com *.corp.test:8443] false}" {
		t.Errorf("the bounds are %s", got)
	}
	for text, want := range map[string]bool{
		"npm:notes":                      true,
		"https://github.com/acme/notes":  true,
		"https://mcp.corp.test:8443/mcp": true,
		"https://mcp.corp.test/mcp":      false,
		"https://rebound.test/mcp":       false,
		"oci:images.test/notes":          false,
	} {
		wish, err := ParseWish(text, "")
		if err != nil || tracker.MayFetch(t.Context(), wish) != want {
			t.Errorf("%s: want %t, and got the error %v", text, want, err)
		}
	}
}
