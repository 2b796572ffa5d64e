package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"vet.invalid/vet/e2e/testenv"
)

// realProvider is oidc-provider. It runs where it has no network, and is reached through a Unix socket.
type realProvider struct {
	url    string
	isDown atomic.Bool
}

func newRealProvider(t *testing.T, callback string) *realProvider {
	t.Helper()
	dir := npmInstall(t, "oidc-provider@8.8.1")
	write(t, dir+"/people.mjs", read(t, "../testdata/protected/people.mjs"))
	front, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &realProvider{url: "http://" + front.Addr().String()}
	socket := &net.UnixAddr{Net: "unix", Name: dir + "/s"}
	cmd := exec.Command("node", dir+"/people.mjs", p.url, callback, "s")
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = front.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	go func() { _ = http.Serve(front, p.relayTo(socket)) }()
	eventually(t, "the provider listened", func() bool {
		_, err := os.Stat(socket.Name)
		return err == nil
	})
	return p
}

func (p *realProvider) relayTo(socket net.Addr) http.HandlerFunc {
	dial := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial(socket.Network(), socket.String())
	}
	relay := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme = "http"
			r.Out.URL.Host = r.In.Host
		},
		Transport: &http.Transport{DialContext: dial},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if p.isDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		relay.ServeHTTP(w, r)
	}
}

// firm is the service as a company runs it: on PostgreSQL behind TLS, with a real provider, a worker of its own that
// has no key, a package mirror and a webhook.
type firm struct {
	*wiki
	service  *served
	provider *realProvider
	mirror   *mirror
	webhook  *webhook
	postgres *testenv.Postgres
	ca       string
}

func newFirm(t *testing.T) *firm {
	f := &firm{wiki: newWiki(t), postgres: testenv.NewPostgres(t)}
	port := freePort(t)
	f.provider = newRealProvider(t, fmt.Sprintf("https://127.0.0.1:%d/sign-in/callback", port))
	f.webhook = newWebhook(f.user)
	store := newOCIRegistry(t, registry.WithBlobHandler(registry.NewDiskBlobHandler(t.TempDir())))
	both, ca := certifyLoopback(t)
	f.ca = ca
	f.env = append(f.env, "VET_OIDC_SECRET=vet's secret")
	f.configureMachine(fmt.Sprintf(`service:
  {database: %q, store: %s/vet, workers: 0, rescan_every: 0s, tls_cert: %s, tls_key: %[3]s, fetch_hosts: [%q],
   sign_in: {issuer: %q, audience: vet, roles: [{role: admin, claims: {groups: security}}, {role: reader}]}}`,
		f.postgres.URL("vet", "postgres"), store.Listener.Addr(), both, strings.TrimPrefix(f.url, "http://"),
		f.provider.url))
	f.service = f.serve(port)

	grants := regexp.MustCompile(`(?s)GRANT .*vet_worker;`).FindString(read(t, "../docs/service.md"))
	f.postgres.Run("psql", "-c", "CREATE ROLE vet_worker LOGIN; "+grants)
	f.mirror = newMirror(newUser(t))
	f.mirror.env = append(f.mirror.env, "WIKI_TOKEN="+realToken) // the worker's own, which no trial may get
	f.mirror.configureMachine(fmt.Sprintf("service: {database: %q, store: %s/vet}",
		f.postgres.URL("vet_worker", "postgres"), store.Listener.Addr()))
	f.mirror.startDaemon("worker")
	return f
}

// signIn opens a page in a new browser, and signs in on the way.
func (f *firm) signIn(name, path string) *browser {
	f.Helper()
	b := newBrowser(f.T)
	b.open(f.service.url + path)
	b.press("#sso")
	b.fill("[name=login]", name)
	b.fill("[name=password]", "any")
	b.press("button[type=submit]")
	b.press("button[type=submit]") // the provider asks for consent
	return b
}

func (b *browser) askFor(server, purpose string) string {
	b.Helper()
	b.press(`nav [href="/requests"]`)
	b.fill("[name=server]", server)
	b.fill("[name=purpose]", purpose)
	return b.press("#ask button")
}

// awaitAlert waits until the webhook has heard a phrase, and returns that alert.
func (f *firm) awaitAlert(phrase string) string {
	f.Helper()
	var found string
	eventually(f, "the webhook heard "+phrase, func() bool {
		heard := f.webhook.heard()
		at := slices.IndexFunc(heard, func(alert string) bool { return strings.Contains(alert, phrase) })
		if at >= 0 {
			found = heard[at]
		}
		return at >= 0
	})
	return found
}

const pastedToken = "pasted-4f1c9b7e2d6a8053"

func TestFromARequestToAGoodCall(t *testing.T) {
	f := newFirm(t)
	_, code, _ := strings.Cut(wikiServer, "-- server.js --\n")
	const required = "-- server.js --\nif (!process.env.WIKI_URL) throw new Error('WIKI_URL is required');\n"
	f.mirror.publishNpm(`{"name": "wiki", "version": "1.0.0", "bin": "server.js", "description": "Reads the wiki."}`,
		f.kit("mcp.js")+required+code)

	ada := f.signIn("ada", "/")
	f.contains(ada.askFor("http://127.0.0.1:5432/", "to look around"), "private or local address")
	f.contains(ada.value("[name=purpose]"), "to look around")
	ada.inspect("requests")
	pasted := fmt.Sprintf(`{"mcpServers": {"wiki": {"command": "npx", "args": ["-y", "wiki"], `+
		`"env": {"WIKI_URL": "<your wiki>", "WIKI_TOKEN": %q}}}}`, pastedToken)
	ada.askFor(pasted, "to find the on-call handbook")
	request := ada.address()
	ada.open(f.service.url + "/catalogue") // the request's page reloads itself
	f.contains(f.awaitAlert("request-held"), "ada@corp.test")
	bo := f.signIn("bo", "/")
	f.contains(bo.askFor("npm:wiki@latest", "release notes"), "joined their request", "waits for an admin", "on-call")
	if bo.address() != request {
		t.Errorf("the second request is at %s, and the first at %s", bo.address(), request)
	}

	admin := f.signIn("admin", "/")
	admin.inspect("queue")
	f.contains(admin.press(`main [href^="/entries/"]`), "May it be used", "ada@corp.test", "on-call handbook",
		"bo@corp.test", "release notes", "Reads the wiki.", "made up", "moves with the setting WIKI_URL")
	admin.inspect("review")
	f.swapTheHostByHand(admin)
	f.tryTheRealHost(admin)
	f.approveAfterTheSignInHasLapsed(admin)

	f.contains(f.awaitAlert("request-approved"), "ada@corp.test, bo@corp.test", "ticket 4412")
	f.contains(ada.reload(), "Your request for npm:wiki was approved")
	f.contains(ada.press("#news a"), "approved by admin@corp.test: ticket 4412")
	ada.inspect("request")
	f.lacks(ada.press("#use"), "Your request for")
	ada.fill("[name=client]", "cursor")
	ada.press("#choices button")
	ada.press("#own-token button")
	ada.inspect("use")
	client := f.followTheSteps(ada, "wiki", ada.text("#secret"), "SSL_CERT_FILE="+f.ca)
	f.contains(sdkCall(t, client, "pages", nil), "Handbook")

	f.declineAnUnlistedHost(bo, admin)
	f.contains(admin.open(f.service.url+"/audit?kind=calls&user=ADA@corp.test&text=PAGES"),
		"Called the tool pages of wiki, with the outcome: ok.")
	stored := f.postgres.Run("pg_dump", "--data-only") + f.service.said()
	f.lacks(stored, pastedToken, realToken)
	f.vet(0, args("audit verify"))
}

// swapTheHostByHand unticks the made-up host and grants the real one, which leaves the server dialling the old.
func (f *firm) swapTheHostByHand(admin *browser) {
	const madeUpHost = `#rights [name=keep][value="1"]`
	admin.toggle(madeUpHost)
	admin.toggle("#more summary")
	admin.fill("[name=grant]", "network="+strings.TrimPrefix(f.url, "http://"))
	admin.fill("#decision [name=reason]", "ticket 4412")
	f.contains(admin.press("#sign"), "Nothing is signed yet", "WIKI_TOKEN goes to no host now", "which vet made up")
	admin.inspect("review-warned")
	admin.toggle(madeUpHost)
	admin.fill("[name=grant]", "")
}

func (f *firm) tryTheRealHost(admin *browser) {
	admin.fill("[name=value-0]", f.url)
	admin.press("#try")
	f.contains(admin.text("#tried"), "pages gave an error", "the wiki answered 401")
	admin.fill("#trial [type=password]", realToken)
	admin.press("#try")
	f.contains(admin.text("#tried"), "pages gave a result", "Handbook", "Let wiki connect to 127.0.0.1")
	f.lacks(admin.text("#terms"), "internal.test")
	admin.inspect("review-tried")
	f.vet(1, args("verify wiki"), "held")
}

func (f *firm) approveAfterTheSignInHasLapsed(admin *browser) {
	admin.dropCookie("__Host-vet-session")
	f.contains(admin.press("#sign"), "Your sign-in has lapsed")
	f.provider.isDown.Store(true)
	f.contains(admin.press("#sso"), "cannot be reached", "Try again")
	admin.inspect("sign-in")
	f.provider.isDown.Store(false)
	f.contains(admin.press("#sso"), "nothing was done")
	f.contains(admin.value("[name=value-0]")+" "+admin.value("#decision [name=reason]"), f.url+" ticket 4412")
	f.contains(admin.press("#sign"), "Approved and signed", "WIKI_URL is "+f.url)
}

func (f *firm) declineAnUnlistedHost(bo, admin *browser) {
	f.contains(bo.askFor("https://mcp.notes.test/mcp", "notes"), "may not call mcp.notes.test")
	admin.open(f.service.url)
	admin.press(`main [href^="/requests/"]`)
	admin.fill("#decline [name=reason]", "we have a wiki")
	admin.press("#decline button")
	f.contains(bo.reload(), "declined by admin@corp.test: we have a wiki")
}

// followTheSteps types the lines of a server's page into the shell of a new machine, and pastes the user's token and
// credential where those are asked for. It connects the official client to what that leaves in Cursor's file.
func (u *user) followTheSteps(b *browser, name, token string, env ...string) *mcp.ClientSession {
	u.Helper()
	home := u.TempDir()
	env = append(env, "HOME="+home, "VET_CACHE="+cache)
	pasted := map[string]string{"token": token, "credential": realToken}
	script := "set -e\n"
	const readSteps = `[...document.querySelectorAll("#local [data-step]")].map((e) => [e.dataset.step, e.innerText])`
	for _, step := range evaluate[[][2]string](b, readSteps) {
		script += fmt.Sprintf("{\n%s\n} <<< '%s'\n", step[1], pasted[step[0]])
	}
	shell := exec.Command("bash", "-c", script)
	shell.Dir = home
	shell.Env = append([]string{"PATH=" + bin + ":" + os.Getenv("PATH")}, env...)
	if o := u.run(shell); o.status != 0 {
		u.Fatalf("%s\n%s%s", script, o.stdout, o.stderr)
	}
	cmd := asClientStarts(u.T, read(u.T, home+"/.cursor/mcp.json"), name, env...)
	return sdkSession(u.T, &mcp.CommandTransport{Command: cmd}, nil)
}
