package conformance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	typeScriptSDK = "@modelcontextprotocol/sdk@1.32.3"
	serverAddress = "localhost:3000"
	serverURL     = "http://" + serverAddress + "/mcp"
)

// node starts a program that listens at an address, with some more variables.
func node(t *testing.T, address string, variables []string, words ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("node", words...)
	cmd.Env = append(os.Environ(), variables...)
	must(t, start(cmd, address))
	return cmd
}

// approveAndConnect takes the server from its first submission to a client's session with vet run.
func approveAndConnect(t *testing.T, issuer string) *mcp.ClientSession {
	t.Helper()
	vet(t, 3, "submit --name greeter "+serverURL, "next: vet login "+serverURL)
	vet(t, 0, "login "+serverURL, "SIGNED IN", issuer)
	vet(t, 3, "submit --name greeter "+serverURL, "by OAuth at "+issuer)
	vet(t, 0, "approve greeter --reason reviewed --grant private=localhost")
	vet(t, 0, `call greeter greet {"name":"Ada"}`, "Hello, Ada")
	return connectBy(t, &mcp.CommandTransport{Command: exec.Command(program, "run", "greeter")})
}

// wantCall requires that a call's result, or its error, has a phrase.
func wantCall(t *testing.T, session *mcp.ClientSession, tool, phrase string) {
	t.Helper()
	result, err := session.CallTool(t.Context(),
		&mcp.CallToolParams{Name: tool, Arguments: map[string]any{"name": "Ada"}})
	got, _ := json.Marshal(result)
	if err != nil {
		got = []byte(err.Error())
	}
	if !strings.Contains(string(got), phrase) {
		t.Fatalf("%s does not say %q: %s", tool, phrase, got)
	}
}

func storedSignIn(t *testing.T) (file, text string) {
	t.Helper()
	files, _ := filepath.Glob("vet/logins/*.json")
	if len(files) != 1 {
		t.Fatalf("the sign-ins are %q", files)
	}
	stored, err := os.ReadFile(files[0])
	must(t, err)
	return files[0], string(stored)
}

// The example's issuer gives no refresh token, and forgets all when it stops. So each time the user must sign in again.
func TestTheTypeScriptExampleFromSignInToAGoodCall(t *testing.T) {
	isolated(t, func(home string) { npmInstall(t, home, typeScriptSDK) }, func() {
		const example = "node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js"
		server := node(t, serverAddress, nil, example, "--oauth", "--oauth-strict")
		session := approveAndConnect(t, "http://localhost:3001")
		wantCall(t, session, "greet", "Hello, Ada")

		// Its tokens last an hour.
		file, text := storedSignIn(t)
		text = regexp.MustCompile(`"expiry":"\d{4}`).ReplaceAllString(text, `"expiry":"2020`)
		must(t, os.WriteFile(file, []byte(text), 0o600))
		wantCall(t, session, "greet", "vet login greeter")
		vet(t, 0, "login greeter")
		wantCall(t, session, "greet", "Hello, Ada")

		stop(server)
		node(t, serverAddress, nil, example, "--oauth", "--oauth-strict")
		wantCall(t, session, "greet", "vet login greeter")
		vet(t, 0, "login greeter")
		wantCall(t, session, "greet", "Hello, Ada")

		vet(t, 0, "rescan")
		vet(t, 0, "logout greeter", "SIGNED OUT")
		wantCall(t, session, "greet", "vet login greeter")
	})
}

func TestAServerBehindARealIssuerFromSignInToAGoodCall(t *testing.T) {
	isolated(t, func(home string) {
		npmInstall(t, home, "oidc-provider@8.8.1", typeScriptSDK)
		must(t, os.CopyFS(home+"/protected", os.DirFS("../../testdata/protected")))
	}, func() {
		const issuer = "localhost:3001"
		node(t, issuer, nil, "protected/issuer.mjs")
		server := node(t, serverAddress, nil, "protected/server.mjs")
		session := approveAndConnect(t, "http://"+issuer)
		wantCall(t, session, "greet", "Hello, Ada")

		time.Sleep(4 * time.Second) // its tokens last three seconds, and a refresh token works once
		wantCall(t, session, "greet", "Hello, Ada")
		stop(server)
		server = node(t, serverAddress, nil, "protected/server.mjs")
		wantCall(t, session, "greet", "Hello, Ada")

		wantCall(t, session, "forget", "needs the scope notes:write")
		vet(t, 0, "login greeter", "notes:read notes:write")
		wantCall(t, session, "forget", "Forgot Ada")
		wantCall(t, session, "repeat-token", "[vet removed a credential]")
		wantNoTokenStored(t)

		t.Setenv("VET_CLIENT_SECRET", "the nightly job's secret")
		vet(t, 0, "logout "+serverURL)
		vet(t, 2, "rescan", "vet login "+serverURL)
		vet(t, 0, "login greeter --client-id nightly --client-credentials")
		vet(t, 0, "rescan")
		stop(server)
		server = node(t, serverAddress, []string{"MORE_SCOPES=notes:admin"}, "protected/server.mjs")
		vet(t, 3, "rescan", "asks for the scope notes:admin")
		stop(server)
		node(t, serverAddress, []string{"ISSUER=http://localhost:3002"}, "protected/server.mjs")
		vet(t, 3, "rescan", "has its users sign in at http://localhost:3002")
	})
}

// wantNoTokenStored requires that the state folder has a token only in its sign-ins. The issuer writes down each one.
func wantNoTokenStored(t *testing.T) {
	t.Helper()
	out, _ := exec.Command("grep", "--recursive", "--files-with-matches", "--fixed-strings", "--file=issued",
		"vet").Output()
	if file, _ := storedSignIn(t); string(out) != file+"\n" {
		t.Errorf("these files have a token:\n%s", out)
	}
}
