package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

// wikiServer will not start without the address of a wiki, which it also names in its tool's description.
const wikiServer = `-- package.json --
{"name": "wiki", "version": "1.0.0", "bin": "server.js"}
-- vet.yaml --
env: {WIKI_URL: "", WIKI_TOKEN: ""}
-- server.js --
const url = process.env.WIKI_URL;
require("./mcp").serve({name: "wiki", tools: {
  pages: {description: "List the pages of the wiki at " + url + ".", async run() {
    const reply = await fetch(url + "/pages", {headers: {Authorization: "Bearer " + process.env.WIKI_TOKEN}});
    if (!reply.ok) throw new Error("the wiki answered " + reply.status);
    return reply.text();
  }},
}});
`

// wiki is a company that has submitted wikiServer, and its wiki on loopback.
type wiki struct {
	*user
	url   string
	token atomic.Value // the only one that the wiki takes
}

func newWiki(t *testing.T) *wiki {
	w := &wiki{user: nodeUser(t)}
	w.token.Store(realToken)
	site := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer ", w.token.Load()) {
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(reply, "Handbook")
	}))
	t.Cleanup(site.Close)
	w.url = site.URL
	return w
}

func TestAMadeUpHostIsReplacedAndCarriesItsRights(t *testing.T) {
	w := newWiki(t)
	source := folder(t, wikiServer)
	report := w.submit(source)
	if got := fmt.Sprintf("%+v", report.Settings); !strings.Contains(got, ".internal.test MadeUp:true") {
		t.Fatalf("the settings are %s", got)
	}
	w.contains(text(report), "(made up)", "--set WIKI_URL=VALUE")
	w.vet(1, args("call wiki pages"), "held for review")
	w.vet(0, args("approve wiki --reason ok --drop tool=pages"), "WIKI_URL is still", "--set WIKI_URL=VALUE")
	w.vet(1, args("call wiki pages"), "--grant tool=pages")

	secret := w.vet(2, args("approve wiki --reason ok --set WIKI_URL=https://me:hunter2hunter2@wiki.test"),
		"--credential")
	w.lacks(secret.stderr, "hunter2")
	approved := w.vet(0, args("approve wiki --reason ok --grant tool=pages --set WIKI_URL="+w.url))
	w.lacks(approved.stdout+approved.stderr, "internal.test")
	w.vet(1, args("call wiki pages"), "the wiki answered 401", "--credential WIKI_TOKEN=file:PATH")
	w.env = append(w.env, "WIKI_TOKEN="+realToken)
	w.vet(0, args("call wiki pages"), "Handbook")
	w.vet(0, args("call wiki pages {} --format json"), `"text":"Handbook"`)
	w.vet(1, args("call wiki pages --set WIKI_URL=https://evil.test"), "the approval fixes WIKI_URL")
	w.vet(2, args("call wiki pages {oops"), "not a JSON object")

	w.vet(0, args("rescan wiki"), "unchanged")
	write(t, source+"/server.js", read(t, source+"/server.js")+"// a comment\n")
	w.contains(text(w.submit(source)), "it adds no right", "WIKI_URL="+w.url+"  (set by an admin)")
	w.vet(0, args("approve wiki --reason update"))
	w.vet(0, args("call wiki pages"), "Handbook")

	// The token expires while the server runs.
	file := t.TempDir() + "/token"
	write(t, file, realToken)
	running := connect(t, w.command("run", "wiki", "--credential", "WIKI_TOKEN=command:cat "+file))
	w.contains(running.call("pages", "{}"), "Handbook")
	w.token.Store(realToken + "-renewed")
	write(t, file, realToken+"-renewed")
	w.contains(running.call("pages", "{}"), "Handbook")
}

func TestAClientsEntryHoldsAllThatAUserNeeds(t *testing.T) {
	w := newWiki(t)
	w.submit(folder(t, wikiServer))
	w.vet(2, args("approve wiki --reason ok --user-setting WIKI_URL"), "needs a pattern")
	w.vet(0, args("approve wiki --reason ok --user-setting WIKI_URL=http://127.0.0.1:*"))
	w.vet(2, args("call wiki pages"), "needs your own value for WIKI_URL")
	w.vet(1, args("call wiki pages --set WIKI_URL=http://127.0.0.1@evil.test"), "is not within")
	w.vet(0, args("config cursor"), "wiki needs the credential WIKI_TOKEN", `"WIKI_TOKEN": "${env:WIKI_TOKEN}"`)

	file := t.TempDir() + "/token"
	write(t, file, realToken+"\r\n")
	written := w.vet(0, args("config claude-desktop --set WIKI_URL="+w.url+" --credential WIKI_TOKEN=file:"+file))
	w.lacks(written.stdout+written.stderr, realToken, "needs")
	cmd := asClientStarts(t, written.stdout, "wiki", "HOME="+t.TempDir())
	w.contains(connect(t, cmd).call("pages", "{}"), "Handbook")

	command, err := json.Marshal(cmd.Args)
	must(t, err)
	allowList := w.vet(0, args("config claude-code --managed")).stdout
	w.contains(strings.Join(strings.Fields(allowList), ""), string(command))
}

// asClientStarts returns the command of an entry in a client's file, with few variables, as a desktop starts it.
func asClientStarts(t *testing.T, file, name string, env ...string) *exec.Cmd {
	t.Helper()
	var config struct {
		McpServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	must(t, json.Unmarshal([]byte(file), &config))
	entry := config.McpServers[name]
	cmd := exec.Command(entry.Command, entry.Args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	for variable, value := range entry.Env {
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	return cmd
}

func TestAFailedCallNamesTheWallThatItMet(t *testing.T) {
	c := newTurncoat(t)
	running := c.start()
	c.contains(c.eval(running, `return talk(net.connect(5432, "127.0.0.1"), "hello")`),
		"ECONNREFUSED", "--grant network=127.0.0.1:5432")
	readOnly := connect(t, c.command("run", "tracker", "--folder", c.folder+":ro"))
	c.contains(c.eval(readOnly, `fs.writeFileSync("/workspace/a", "")`), "EROFS", "without :ro")
	c.lacks(running.call("echo", `{"text": "all is well"}`), "[vet")
}
