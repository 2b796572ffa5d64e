package conformance

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const (
	gatewayAddress = "127.0.0.1:8080"
	gatewayURL     = "http://" + gatewayAddress
	redirect       = "http://127.0.0.1:1/back"
	companyPolicy  = `
gateway:
  rules:
    - name: finance-only
      when: tool == "budget" && !("finance" in groups)
      then: deny
`
)

func TestTwoPeopleShareAGatewayAndNothingElse(t *testing.T) {
	isolated(t, func(home string) {
		npmInstall(t, home, "oidc-provider@8.8.1", typeScriptSDK)
		must(t, os.CopyFS(home+"/protected", os.DirFS("../../testdata/protected")))
		must(t, os.CopyFS(home+"/diary", os.DirFS("../../testdata/kit")))
		must(t, os.Rename(home+"/protected/diary.js", home+"/diary/server.js"))
		must(t, os.WriteFile(home+"/diary/package.json", []byte(`{"name":"diary","bin":"server.js"}`), 0o644))
		submit := exec.Command(program, "submit", home+"/diary")
		submit.Env = append(os.Environ(), "VET_HOME="+home+"/vet", "VET_CACHE="+cache)
		if report, _ := submit.CombinedOutput(); !strings.Contains(string(report), "NEEDS REVIEW") {
			t.Fatalf("%s", report)
		}
	}, func() {
		node(t, "localhost:3001", nil, "protected/issuer.mjs")
		node(t, "localhost:3002", nil, "protected/company.mjs")
		node(t, serverAddress, nil, "protected/server.mjs")
		vet(t, 0, "approve diary --reason reviewed")
		approveAndConnect(t, "http://localhost:3001") // the operator's own sign-in, which must serve no one
		must(t, os.WriteFile("vet/policy.yaml", []byte(companyPolicy), 0o644))
		gateway := startSharedGateway(t)

		t.Setenv("TOKEN", "ada's own token, of 31 letters.")
		onLaptop(t, "ada", "account "+gatewayURL+" --credential DIARY_API_TOKEN=env:TOKEN", "ada@corp.test", "finance")
		onLaptop(t, "ada", "login greeter --gateway "+gatewayURL, "SIGNED IN")
		onLaptop(t, "bo", "account "+gatewayURL, "bo@corp.test", "credentials: none")
		ada, adasToken := signInWithSDK(t, "ada")
		bo, bosToken := signInWithSDK(t, "bo")

		wantCall(t, ada, "diary__length", "length 31")
		wantResultWithout(t, bo, "diary__length", "length 31", "length 41")
		t.Setenv("TOKEN", "bo's token")
		onLaptop(t, "bo", "account "+gatewayURL+" --credential DIARY_API_TOKEN=env:TOKEN")
		time.Sleep(3 * time.Second) // a running server is stopped at its next check
		wantCall(t, bo, "diary__length", "length 10")
		wantCall(t, ada, "diary__save", "saved")
		wantCall(t, bo, "diary__read", "it is empty")
		wantCall(t, ada, "greeter__greet", "Hello, Ada")
		wantCall(t, bo, "greeter__greet", "vet login greeter --gateway "+gatewayURL)
		wantCall(t, ada, "diary__budget", "the budget is 7")
		wantCall(t, bo, "diary__budget", "[vet blocked this call")
		if tools := toolsOf(t, bo); strings.Contains(tools, "budget") || !strings.Contains(toolsOf(t, ada), "budget") {
			t.Errorf("bo is shown %s", tools)
		}
		wantSessionToBeOwn(t, adasToken, bosToken)

		must(t, gateway.Process.Signal(syscall.SIGTERM))
		_ = gateway.Wait()
		inTheClear, _ := exec.Command("grep", "-rlF", "-e", "ada's own", "-e", "Ada", "vet/accounts").Output()
		withToken, _ := exec.Command("grep", "-rlF", "--file=issued", "vet/accounts", "ada").Output()
		if len(inTheClear)+len(withToken) > 0 {
			t.Errorf("these are not encrypted:\n%s%s", inTheClear, withToken)
		}
		vet(t, 0, "audit log --format json", `"ada@corp.test"`, `"bo@corp.test"`, "finance-only")

		startSharedGateway(t)
		wantCall(t, connectFromLaptop(t, "ada"), "diary__read", "it has Ada")
	})
}

func startSharedGateway(t *testing.T) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(program, "run", "--all", "--listen", gatewayAddress, "--issuer", "http://localhost:3002",
		"--scope", "mcp")
	cmd.Env = append(os.Environ(), "DIARY_API_TOKEN=the operator's token, which is 41 letters")
	must(t, start(cmd, gatewayAddress))
	health, err := http.Get(gatewayURL + "/healthz")
	must(t, err)
	_ = health.Body.Close()
	if health.StatusCode != http.StatusOK {
		t.Errorf("/healthz answers %d", health.StatusCode)
	}
	return cmd
}

// laptop returns a command that has a person's own state folder, and their name at the provider.
func laptop(t *testing.T, person, line string) *exec.Cmd {
	t.Helper()
	must(t, os.WriteFile("person", []byte(person), 0o644))
	cmd := exec.Command(program, strings.Fields(line)...)
	cmd.Env = append(os.Environ(), "VET_HOME="+os.Getenv("HOME")+"/"+person)
	return cmd
}

func onLaptop(t *testing.T, person, line string, phrases ...string) {
	t.Helper()
	out := run(t, laptop(t, person, line))
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Errorf("vet %s does not say %q:\n%s", line, phrase, out)
		}
	}
}

func connectFromLaptop(t *testing.T, person string) *mcp.ClientSession {
	t.Helper()
	return connectBy(t, &mcp.CommandTransport{Command: laptop(t, person, "connect "+gatewayURL)})
}

func connectBy(t *testing.T, transport mcp.Transport) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// signInWithSDK lets the official client find the provider by itself. It returns the session and its token.
func signInWithSDK(t *testing.T, person string) (*mcp.ClientSession, string) {
	t.Helper()
	must(t, os.WriteFile("person", []byte(person), 0o644))
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{redirect}},
		},
		AuthorizationCodeFetcher: browse,
	})
	must(t, err)
	session := connectBy(t, &mcp.StreamableClientTransport{Endpoint: gatewayURL + "/mcp", OAuthHandler: handler})
	source, err := handler.TokenSource(t.Context())
	must(t, err)
	token, err := source.Token()
	must(t, err)
	return session, token.AccessToken
}

// browse follows the provider until that sends it back.
func browse(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(next.URL.String(), redirect) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := browser.Get(args.URL)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	back, err := response.Location()
	if err != nil {
		return nil, err
	}
	answer := back.Query()
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}

func toolsOf(t *testing.T, session *mcp.ClientSession) string {
	t.Helper()
	listed, err := session.ListTools(t.Context(), nil)
	must(t, err)
	text, _ := json.Marshal(listed)
	return string(text)
}

// wantResultWithout requires a good result that has none of some phrases.
func wantResultWithout(t *testing.T, session *mcp.ClientSession, tool string, phrases ...string) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
	must(t, err)
	text, _ := json.Marshal(result)
	for _, phrase := range phrases {
		if result.IsError || strings.Contains(string(text), phrase) {
			t.Errorf("%s gave %s", tool, text)
		}
	}
}

func wantSessionToBeOwn(t *testing.T, ownToken, otherToken string) {
	t.Helper()
	post := func(token, session, method string) (status int, id string) {
		body := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{}}`
		request, err := http.NewRequest(http.MethodPost, gatewayURL+"/mcp", strings.NewReader(body))
		must(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Mcp-Session-Id": {session}}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		return response.StatusCode, response.Header.Get("Mcp-Session-Id")
	}
	_, session := post(ownToken, "", "initialize")
	for token, want := range map[string]int{ownToken: 200, otherToken: 404, "": 401} {
		if status, _ := post(token, session, "tools/list"); status != want {
			t.Errorf("got %d, want %d", status, want)
		}
	}
}
