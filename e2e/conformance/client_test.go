package conformance

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
)

// wayVariable is set when the suite starts this program as its client. It says how that reaches vet run.
const wayVariable = "TEST_WAY"

// actAsClient does for one scenario what a person would: sign in if asked, submit, approve, and then have the SDK's
// client use the server through vet. If vet asks for another sign-in, it starts again. It returns an exit status.
func actAsClient(way, server string) int {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "request-metadata" {
		server = withoutHandshake(server)
	}
	_ = os.Setenv("VET_HOME", os.Getenv("HOME")+"/vet-"+rand.Text()) // it fails only for a malformed name
	err := useServer(way, server)
	if strings.HasPrefix(scenario, "auth/") && errors.Is(err, errInUse) {
		err = logInAndUse(way, server)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// withoutHandshake returns the URL of a relay that refuses the older era's greeting, and passes on all else.
// Vetting tries that on purpose, and a scenario that demands the modern form of every request would count it.
func withoutHandshake(server string) string {
	target, _ := url.Parse(server) // the suite wrote it
	relay := relayTo(target, func(*http.Request) {})
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "initialize" {
			http.NotFound(w, r)
			return
		}
		relay.ServeHTTP(w, r)
	})).URL
}

var errInUse = errors.New("the client failed")

func logInAndUse(way, server string) error {
	if err := logIn(server); err != nil {
		return err
	}
	return useServer(way, server)
}

func useServer(way, server string) error {
	out, _ := tryVet("submit --name suite " + server)
	if strings.Contains(out, "vet login") {
		if err := logIn(server); err != nil {
			return err
		}
		out, _ = tryVet("submit --name suite " + server)
	}
	const rights = " --grant private=localhost --grant private=127.0.0.1" +
		" --grant client=sampling --grant client=elicitation"
	if refusal, status := tryVet("approve suite --reason conformance" + rights); status != 0 {
		return fmt.Errorf("%w: %s%s", errInUse, out, refusal)
	}
	address, end, err := reach(way, "suite")
	if err != nil {
		return err
	}
	defer end()
	if out, err := exec.Command("./everything-client", address).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", errInUse, out)
	}
	return nil
}

// reach returns a URL behind which is vet run, over stdio or with --listen.
func reach(way, name string) (address string, end func(), err error) {
	if way == "listen" {
		return throughListener(name)
	}
	address, end = overStdio(program, "run", name)
	return address, end, nil
}

// logIn signs in with whatever the scenario has handed its client.
func logIn(server string) error {
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // most have none
	if given.ID == "" {
		given.ID = "https://conformance-test.local/client-metadata.json" // the suite expects this one
	}
	line := "login " + server + " --client-id " + given.ID
	if strings.Contains(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "client-credentials") {
		line += " --client-credentials"
	}
	if err := os.Setenv("VET_CLIENT_SECRET", given.Secret); err != nil {
		return err
	}
	if out, status := tryVet(line); status != 0 {
		return errors.New(out)
	}
	return nil
}
