package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"vet.invalid/vet/internal/network/authority"
)

func TestTheVerbsWorkAgainstAServiceWithNoSetUp(t *testing.T) {
	host := nodeUser(t)
	must(t, os.Symlink(host.home, host.home+".link"))
	host.home += ".link"
	collector := newCollector(host)
	service := host.serve(0)
	admin := newUser(t)
	admin.env = []string{"VET_REGISTRY=" + service.url, "VET_TOKEN=" + service.await(`vet_\w+`)}
	dir := folder(t, turncoatServer+"-- .gitignore --\n.env\n-- .env --\nprivate words\n"+
		"-- two-parts.bin --\n"+strings.Repeat("\x00", 5<<20))
	report := admin.submit(dir, "--env", "TRACKER_TOKEN="+realToken)
	if report.Page != service.url+"/entries/1" || report.Source != "upload:admin/tool" || report.Owner != "bugs-team" {
		t.Fatalf("it is at %s, from %s:\n%s", report.Page, report.Source, text(report))
	}
	admin.vet(0, args("list --status held issues"), "tracker")
	admin.vet(0, args("approve tracker --reason alone --drop tool=echo"), "APPROVED")
	admin.vet(0, args("verify tracker"), "approved by admin")
	admin.vet(0, args("show tracker"), "withheld     echo")
	admin.vet(0, args("show tracker --sbom"), "CycloneDX")
	admin.vet(3, args("show tracker --rejudge"), "NEEDS REVIEW")
	admin.vet(0, args("diff tracker tracker"))
	admin.vet(2, args("show trackr"), `did you mean "tracker"`)
	admin.rescan(0, "unchanged")

	laptop := service.person("laptop", "reader")
	running := connect(t, laptop.command("run", "tracker", "--key", host.home+"/keys/cosign.pub"))
	running.call("echo", `{"text": "x"}`)
	running.leave()
	laptop.vet(1, args("revoke tracker --reason mine"), "needs the role admin")
	tokens := admin.vet(0, args("token list")).stdout
	laptopTokenID := regexp.MustCompile(`(\w+) +laptop`).FindStringSubmatch(tokens)[1]
	admin.vet(0, args("token revoke "+laptopTokenID))
	laptop.vet(1, args("run tracker --key "+host.home+"/keys/cosign.pub"), "does not let this machine read")
	service.person("colleague", "submitter")
	admin.vet(1, args("approve tracker --reason again"), "another admin must")
	admin.vet(0, args("revoke tracker --all --reason over"), "1 approval")
	admin.vet(1, args("verify tracker"), "revoked")
	write(t, dir+"/checkpoint", admin.vet(0, args("audit checkpoint")).stdout)
	admin.vet(0, args("audit verify --checkpoint "+dir+"/checkpoint"))
	log := admin.vet(0, args("audit log --format json"), "run the first pass", `"by":"laptop"`).stdout
	service.stop()
	collector.check(log)
	findSecrets := "grep -rl -e " + realToken + " -e 'private words' registry.db* oci || true"
	if found := inFolder(t, host.home, "sh", "-c", findSecrets); found != "" {
		t.Errorf("a secret was stored in %s", found)
	}
	admin.vet(2, args("list"), "cannot be reached")
	again := host.serve(0)
	host.lacks(again.said(), "vet_")
}

func TestASubmissionCannotLeadTheServiceAstray(t *testing.T) {
	host := nodeUser(t)
	var reached atomic.Int32
	forbidden := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer forbidden.Close()
	allowed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, forbidden.URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	}))
	defer allowed.Close()
	host.configureMachine(fmt.Sprintf("service: {fetch_hosts: [%q]}", allowed.Listener.Addr()))
	host.env = append(host.env, "OWN_SECRET=private words")
	service := host.serve(0)
	private := folder(t, describing("'private words'"))
	commitAll(t, private)
	stranger := service.person("stranger", "submitter")
	stranger.checkSourcesAreRefused(forbidden, "may not call")
	stranger.checkSourcesAreRefused(allowed, "")
	withOwnSecret := []string{"submit", allowed.URL, "--header", "X: ${OWN_SECRET}"}
	stranger.vet(1, withOwnSecret, "only an admin")
	service.person("boss", "admin").vet(2, withOwnSecret, "VET_REMOTE_OWN_SECRET")

	// The command line would upload these, so they are asked for as another client could.
	var archive bytes.Buffer
	links := tar.NewWriter(&archive)
	must(t, links.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "upload/tool", Linkname: private}))
	must(t, links.Close())
	upload := stranger.api(service.url+"/api/v1/uploads", archive.String())["id"]
	for asked, words := range map[string]string{
		fmt.Sprintf(`{"target": %q}`, private):                       "its own files",
		`{"target": "/absent"}`:                                      "its own files",
		fmt.Sprintf(`{"target": "git+file://%s"}`, private):          "its own files",
		fmt.Sprintf(`{"target": "oci:%s/oci"}`, host.home):           "its own files",
		fmt.Sprintf(`{"target": "tool", "upload": %q}`, upload):      "unpack the upload",
		fmt.Sprintf(`{"target": %q, "upload": %q}`, private, upload): "cannot be the name",
	} {
		submission := stranger.api(service.url+"/api/v1/submissions", asked)
		eventually(t, "it was done", func() bool {
			submission = stranger.api(fmt.Sprint(service.url, "/api/v1/submissions/", submission["id"]), "")
			return submission["state"] == "done"
		})
		stranger.contains(fmt.Sprint(submission["error"]), words)
	}
	stranger.vet(0, args("list"), "is empty")
	if reached.Load() > 0 {
		t.Errorf("the forbidden host got %d requests", reached.Load())
	}
}

// checkSourcesAreRefused requires that no kind of source on a server can be submitted through a manifest.
func (u *user) checkSourcesAreRefused(server *httptest.Server, phrase string) {
	u.Helper()
	for _, target := range []string{
		server.URL + "/mcp",
		"git+" + server.URL + "/a.git",
		"oci:" + server.Listener.Addr().String() + "/a",
		"mcpb+" + server.URL + "/a#sha256=" + strings.Repeat("0", 64),
	} {
		u.vet(2, []string{"submit", folder(u.T, "-- vet.yaml --\nsource: "+target+"\n")}, phrase)
	}
}

// api calls the service with the token that person gave the user, and returns its JSON reply.
// It sends a POST with the body, or a GET if that is empty.
func (u *user) api(url, body string) map[string]any {
	u.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	must(u.T, err)
	token := strings.TrimPrefix(u.env[1], "VET_TOKEN=")
	response, err := bearer(token).RoundTrip(request)
	must(u.T, err)
	defer func() { _ = response.Body.Close() }()
	var reply map[string]any
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || response.StatusCode != http.StatusOK {
		u.Fatalf("%s: %s, %v, %v", url, response.Status, reply, err)
	}
	return reply
}

// certifyLoopback returns a file with a certificate for 127.0.0.1 and its key, and one with their authority.
func certifyLoopback(t *testing.T) (both, ca string) {
	t.Helper()
	dir := t.TempDir()
	company, err := authority.New("Example")
	must(t, err)
	certificate, err := company.Certify("127.0.0.1")
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	blocks := pemBlock("CERTIFICATE", certificate.Certificate[0]) + pemBlock("PRIVATE KEY", key)
	must(t, os.WriteFile(dir+"/both.pem", []byte(blocks), 0o600))
	write(t, dir+"/ca.pem", company.PEM)
	return dir + "/both.pem", dir + "/ca.pem"
}

func TestTheServiceSpeaksTLS(t *testing.T) {
	t.Parallel()
	host := newUser(t)
	both, ca := certifyLoopback(t)
	host.configureMachine(fmt.Sprintf("service: {tls_cert: %s, tls_key: %[1]s}", both))
	reader := host.serve(0).person("reader", "reader")
	reader.vet(2, args("list"), "certificate")
	reader.configureMachine("ca_file: " + ca)
	reader.vet(0, args("list"), "is empty")
	reader.vet(2, args("list --registry http://vet.test"), "https")
}
