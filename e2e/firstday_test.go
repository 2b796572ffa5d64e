package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
)

// noCommit is what a forge gives as the commit before the first.
const noCommit = "0000000000000000000000000000000000000000"

// firstDay is a company that has only just installed vet. Its user is the admin, on the machine that has the key.
type firstDay struct {
	*mirror
	forge *forge
	main  string // the commit of the repository's main branch
}

func newFirstDay(t *testing.T) *firstDay {
	t.Helper()
	needPrograms(t, "git", "bash", "curl", "tar")
	d := &firstDay{mirror: newMirror(nodeUser(t))}
	d.forge = &forge{
		user:       d.colleague(),
		repository: t.TempDir() + "/catalogue",
		identities: newProvider(t),
		workspace:  t.TempDir() + "/workspace",
	}
	d.releaseGreeter("1.0.0", "Greet someone.")
	return d
}

// colleague returns a user on another machine, who has only the company's package registry.
func (d *firstDay) colleague() *user {
	return &user{T: d.T, home: d.TempDir(), env: slices.Clone(d.env)}
}

func (d *firstDay) releaseGreeter(version, description string) {
	server := fmt.Sprintf(`-- server.js --
require("./mcp").serve({name: "greeter", tools: {greet: {description: %q, input: {name: "string"},
  run: (args) => "Hello from %s, " + args.name}}});
`, description, version)
	d.publishNpm(fmt.Sprintf(`{"name": "greeter", "version": %q, "bin": "server.js"}`, version), d.kit("mcp.js")+server)
}

// serveRelease serves a tarball in the shape of a release's, and returns the flags that name it.
// It holds a link to the programs under test, since packing them would take longer than the story.
func (d *firstDay) serveRelease() string {
	dir := d.TempDir()
	inFolder(d.T, dir, "sh", "-c", "mkdir vet_1 && ln -s "+bin+"/vet vet_1/ && tar -czf vet.tar.gz vet_1")
	files := httptest.NewServer(http.FileServer(http.Dir(dir)))
	d.Cleanup(files.Close)
	digest := sha256.Sum256([]byte(read(d.T, dir+"/vet.tar.gz")))
	return fmt.Sprintf(" --release %s/vet.tar.gz --release-sha256 %x", files.URL, digest)
}

// layOut makes the repository, and pushes it.
func (d *firstDay) layOut(flags string) {
	d.Helper()
	d.vet(0, args("catalogue init "+d.forge.repository+" "+flags+d.serveRelease()), "The private key is in "+d.home)
	if found := filesWith(d.T, d.forge.repository, "PRIVATE KEY"); len(found) > 0 {
		d.Errorf("the private key is in %q", found)
	}
	d.main = commitAll(d.T, d.forge.repository)
}

// requireJob triggers a job, which must pass or fail and print each of some phrases.
func (d *firstDay) requireJob(event, base string, passes bool, phrases ...string) jobResult {
	d.Helper()
	result := d.forge.trigger(event, base)
	if result.passed != passes {
		d.Fatalf("the job of %s passed: %t\n%s", event, result.passed, result.output)
	}
	d.contains(result.output, phrases...)
	return result
}

// propose opens a pull request that adds the greeter, as the repository's own README says to.
func (d *firstDay) propose() {
	d.Helper()
	inFolder(d.T, d.forge.repository, "git", "switch", "-qc", "request")
	write(d.T, d.forge.repository+"/servers/greeter/vet.yaml", "source: npm:greeter@1.0.0\n")
	d.colleague().vet(0, args("lock "+d.forge.repository+"/servers/greeter"))
	commitAll(d.T, d.forge.repository)
}

func (d *firstDay) merge(phrases ...string) {
	d.Helper()
	inFolder(d.T, d.forge.repository, "git", "checkout", "-qB", "main")
	d.requireJob(pushEvent, d.main, true, phrases...)
}

// requireGreeting has a developer call the server, with only the configuration that the repository has for them.
func (d *firstDay) requireGreeting(developer *user) {
	d.Helper()
	developer.env = append(developer.env, "VET_REGISTRY=", "VET_CONFIG="+d.forge.repository+"/.vet/config.yaml")
	running := connect(d.T, developer.command("run", "greeter"))
	d.contains(running.call("greet", `{"name": "Ada"}`), "Hello from 1.0.0, Ada")
	running.leave()
}

// tokenEndpoint returns the address at which a GitHub job gets tokens with some claims.
func (p *provider) tokenEndpoint(t *testing.T, claims map[string]any) string {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked := maps.Clone(claims)
		asked["aud"] = r.FormValue("audience")
		fmt.Fprintf(w, `{"value": %q}`, p.token(asked))
	}))
	t.Cleanup(endpoint.Close)
	return endpoint.URL + "/?" + url.Values{"api-version": {"2.0"}}.Encode()
}

func TestTheFirstDayWithNoService(t *testing.T) {
	t.Parallel()
	for _, ci := range []string{"github", "gitlab"} {
		t.Run(ci, func(t *testing.T) {
			d := newFirstDay(t)
			store := newOCIRegistry(t)
			d.layOut("--ci " + ci + " --publish " + store.Listener.Addr().String() + "/mcp")
			d.requireJob(pushEvent, noCommit, true, "no server yet")

			d.propose()
			d.requireJob(pullRequestEvent, d.main, true, "PASSED", "nothing is compared")
			d.vet(0, args("list"), "is empty")
			d.merge("PASSED")
			developer := d.colleague()
			d.requireGreeting(developer)

			// An update waits for a person, and that is no failure of the job.
			d.releaseGreeter("1.1.0", "Greet someone warmly.")
			d.requireJob(scheduleEvent, "", true, "1.1.0 has been released")

			// The admin's own commands publish too, since the jobs have shared the catalogue's policy with them.
			d.vet(0, args("revoke greeter --all --reason unneeded"))
			developer.vet(1, args("run greeter"), "revoked")

			store.Close()
			d.requireJob(scheduleEvent, "", false, "publish to")
		})
	}
}

func TestTheFirstDayWithAService(t *testing.T) {
	t.Parallel()
	for _, ci := range []string{"github", "gitlab"} {
		t.Run(ci, func(t *testing.T) {
			d := newFirstDay(t)
			port := freePort(d.user)
			d.layOut(fmt.Sprintf("--ci %s --service http://127.0.0.1:%d --origin https://forge.test/corp/catalogue",
				ci, port))
			d.propose()

			// The mock provider stands in for the forge's, and all else is as it was laid out.
			toMock := strings.NewReplacer(
				"https://forge.test/_services/token", d.forge.identities.url,
				"https://forge.test", d.forge.identities.url,
			)
			d.configureMachine(toMock.Replace(read(t, d.forge.repository+"/.vet/service.yaml")))
			service := d.serve(port)

			check := d.requireJob(pullRequestEvent, d.main, true, "PASSED")
			d.lacks(check.output, "nothing is compared")
			d.merge("PASSED", service.url+"/entries/1")
			developer := service.person("ada", "reader")
			d.requireGreeting(developer)

			// Another repository can be laid out anywhere, with the key of the service that now runs.
			second := t.TempDir()
			developer.vet(0, args("catalogue init "+second+" --origin git@forge.test:corp/second"), "stays with")
			if read(t, second+"/.vet/config.yaml") != read(t, d.forge.repository+"/.vet/config.yaml") {
				t.Errorf("its developers are given:\n%s", read(t, second+"/.vet/config.yaml"))
			}
		})
	}
}

func TestAJobStopsWhereItCouldDoHarm(t *testing.T) {
	d := newFirstDay(t)
	d.layOut("")
	repository := d.forge.repository
	inFolder(t, repository, "git", "switch", "-qc", "request")

	// A pull request's own script and settings are not used, and its policy must be one that vet can read.
	write(t, repository+"/.vet/vet-ci", "exit 0\n")
	write(t, repository+"/.vet/ci.env", "VET_RELEASE=absent\n")
	write(t, repository+"/vet-policy.yaml", "always_ask: true\n")
	commitAll(t, repository)
	d.requireJob(pullRequestEvent, d.main, false, "under the new policy", "always_ask")
	inFolder(t, repository, "git", "reset", "-q", "--hard", d.main)

	check := read(t, repository+"/.github/workflows/vet-check.yml")
	onTheKeysRunner := strings.Replace(check, "ubuntu-24.04", "{group: vet-registry}", 1)
	write(t, repository+"/.github/workflows/vet-check.yml", onTheKeysRunner)
	d.requireJob(pullRequestEvent, d.main, false, "can read the registry's state folder")
	write(t, repository+"/.github/workflows/vet-check.yml", check)

	// The settings are saved as on Windows, and name another digest.
	settings := "\ufeff" + read(t, repository+"/.vet/ci.env")
	settings = strings.NewReplacer("\n", "\r\n", "SHA256=", "SHA256=0").Replace(settings)
	write(t, repository+"/.vet/ci.env", settings)
	must(t, os.Remove(repository+"/.vet/.gitattributes"))
	d.requireJob(pullRequestEvent, commitAll(t, repository), false, "do not trust this archive")

	// On another machine vet would make a new key, and sign what no developer trusts.
	must(t, os.RemoveAll(d.home+"/keys"))
	d.requireJob(pushEvent, d.main, false, "does not hold the key")
}

func TestThePrivateKeyIsKeptFromGit(t *testing.T) {
	t.Parallel()
	needPrograms(t, "git")
	dotfiles := t.TempDir()
	admin := &user{T: t, home: dotfiles + "/.local/share/vet"}
	admin.vet(2, args("catalogue init "+dotfiles), "inside the repository")
	if left, _ := os.ReadDir(dotfiles); len(left) > 0 {
		t.Errorf("a refusal left %v", left)
	}
	admin.vet(0, args("catalogue init "+dotfiles+"/catalogue"))
	admin.contains(read(t, admin.home+"/keys/signing.key"), "PRIVATE KEY")
	commitAll(t, dotfiles)
	admin.lacks(inFolder(t, dotfiles, "git", "ls-files"), "signing.key")
}
