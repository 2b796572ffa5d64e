package e2e

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// bearer is an HTTP transport that sends itself as the bearer token.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(url, token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}}
}

func TestClientsElsewhereConnectOverHTTP(t *testing.T) {
	c := newTurncoat(t)
	write(t, c.config+".tokens", "# who may connect\nlaptop 0123456789abcdef\r\ncluster fedcba9876543210\n")
	write(t, c.folder+"/later.js",
		`let calls = (globalThis.calls = (globalThis.calls || 0) + 1); module.exports = () => "call " + calls`)
	gateway := c.startDaemon("run", "tracker",
		"--listen", "127.0.0.1:0", "--tokens", c.config+".tokens", "--folder", c.folder)
	url := gateway.await(`http://\S+\n`)
	laptop := sdkSession(t, overHTTP(url, "0123456789abcdef"), nil)
	again := sdkSession(t, overHTTP(url, "0123456789abcdef"), nil)
	got := sdkCall(t, laptop, "issues", nil) + sdkCall(t, laptop, "issues", nil) + sdkCall(t, again, "issues", nil)
	if got != "call 1call 2call 1" {
		t.Errorf("two sessions counted %s", got)
	}
	for want, header := range map[int]http.Header{
		http.StatusUnauthorized: {"Authorization": {"Bearer guess"}},
		http.StatusForbidden:    {"Authorization": {"Bearer 0123456789abcdef"}, "Origin": {"https://evil.test"}},
		http.StatusNotFound:     {"Authorization": {"Bearer fedcba9876543210"}, "Mcp-Session-Id": {laptop.ID()}},
	} {
		ping := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		request, _ := http.NewRequest(http.MethodPost, url, ping)
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.Body.Close() != nil || response.StatusCode != want {
			t.Errorf("with %v: %v, %v", header, response, err)
		}
	}
	c.vet(0, args("revoke tracker --reason compromised"))
	eventually(t, "the session ended", func() bool {
		_, err := laptop.CallTool(context.Background(), &mcp.CallToolParams{Name: "issues"})
		return err != nil
	})
	c.vet(0, args("audit log --format json"), `"user":"laptop"`)
}

// newOCIRegistry starts an OCI registry on loopback, which ends with the test.
func newOCIRegistry(t *testing.T, options ...registry.Option) *httptest.Server {
	options = append(options, registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(registry.New(options...))
	t.Cleanup(server.Close)
	return server
}

func TestAnotherMachineRunsWhatWasPublished(t *testing.T) {
	admin := newTurncoat(t)
	store := newOCIRegistry(t)
	repository := store.Listener.Addr().String() + "/mcp"
	list := store.Listener.Addr().String() + "/mcp/approvals"
	admin.configure("policy:\n  publish: " + repository + "\n")
	admin.vet(0, args("publish"), "1 approval")

	laptop := newUser(t)
	config := filepath.Join(t.TempDir(), "config.yaml")
	laptop.vet(0, args("audit checkpoint")) // which makes it a key of its own
	laptop.env = []string{"VET_CONFIG=" + config}
	trust := func(home, more string) {
		write(t, config, "registry: "+repository+"\nkeys: ["+home+"/keys/cosign.pub]\n"+more)
	}
	trust(laptop.home, "")
	laptop.vet(1, args("run tracker"), "not signed by a trusted key")
	trust(admin.home, "")
	running := connect(t, laptop.command("run", "tracker"))
	laptop.contains(running.call("echo", `{"text": "from afar"}`), "from afar")

	before, err := crane.Digest(list)
	must(t, err)
	admin.vet(0, args("revoke tracker --reason compromised"))
	if status := running.await(); status != 1 {
		t.Errorf("exit status %d: %s", status, running.said())
	}
	// The registry is made to serve the list from before the revocation.
	must(t, crane.Tag(list+"@"+before, "latest"))
	laptop.vet(1, args("run tracker"), "revoked")
	trust(admin.home, "offline_for: 1ms\n")
	laptop.vet(1, args("run tracker"), "stale", "rolled back")

	admin.vet(0, args("approve tracker --reason cleared"))
	trust(admin.home, "")
	connect(t, laptop.command("run", "tracker")).leave()
	store.Close()
	laptop.contains(connect(t, laptop.command("run", "tracker")).call("echo", `{"text": "offline"}`), "offline")
	trust(admin.home, "offline_for: 1ms\n")
	laptop.vet(1, args("run tracker"), "stale")
}

func TestAClientsConfigurationIsMergedAndKeepsItsComments(t *testing.T) {
	c := newTurncoat(t)
	for client, config := range map[string]struct{ file, existing string }{
		"vscode": {"/mcp.json", "{\n  // mine\n  \"servers\": {\"other\": {\"command\": \"other\"},},\n}\n"},
		"codex":  {"/config.toml", "# mine\n[mcp_servers.other]\ncommand = \"other\"\n"},
	} {
		file := c.folder + config.file
		write(t, file, config.existing)
		c.vet(0, args("config "+client+" --file "+file))
		merged := read(t, file)
		c.contains(merged, " mine\n", `"other"`, `"run"`)
		c.vet(0, args("config "+client+" --file "+file))
		if read(t, file) != merged {
			t.Errorf("a second merge changed it:\n%s", read(t, file))
		}
		c.vet(3, args("scan "+file), "run tracker", "(approved)")
	}
	write(t, c.folder+"/broken.json", "{oops")
	c.vet(2, args("config cursor --file "+c.folder+"/broken.json"), "left as it was")
	c.vet(0, args("config claude-code --managed"), "allowedMcpServers", `"tracker"`)
	c.vet(1, args("config cursor other"), "not approved")
	c.vet(2, args("config cursr"), "cursor")
}
