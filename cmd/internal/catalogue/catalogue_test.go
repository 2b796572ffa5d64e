package catalogue

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/cmd/internal/config"
	"vet.invalid/vet/pipeline"
)

const publicKey = "-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYI\n-----END PUBLIC KEY-----\n"

var anOrigin = Origin{Site: "https://git.corp.test", Path: "corp/catalogue"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func layOut(t *testing.T, p Plan) Outcome {
	t.Helper()
	must(t, p.Check())
	outcome, err := p.Write([]string{publicKey})
	must(t, err)
	return outcome
}

func TestAnOriginIsReadInEachFormThatGitTakes(t *testing.T) {
	for address, want := range map[string]Origin{
		"https://github.com/corp/catalogue":              {"https://github.com", "corp/catalogue"},
		"https://ci:token@git.test:8443/corp/mcp/a.git/": {"https://git.test:8443", "corp/mcp/a"},
		"git@github.com:corp/catalogue.git":              {"https://github.com", "corp/catalogue"},
		"ssh://git@gitlab.test:2222/corp/catalogue.git":  {"https://gitlab.test", "corp/catalogue"},
		"https://github.com/corp/*":                      {},
		"https://github.com/corp":                        {},
		"/srv/git/catalogue.git":                         {},
		"":                                               {},
	} {
		got, err := ParseOrigin(address)
		if got != want || (err != nil) != (want == Origin{}) {
			t.Errorf("%q gives %v, %v", address, got, err)
		}
	}
}

func TestEachHostHasItsIssuer(t *testing.T) {
	for site, want := range map[string]string{
		"https://github.com":       "https://token.actions.githubusercontent.com",
		"https://corp.ghe.com":     "https://token.actions.corp.ghe.com",
		"https://git.corp.test":    "https://git.corp.test/_services/token",
		"https://gitlab.corp.test": "https://gitlab.corp.test",
	} {
		origin := Origin{Site: site}
		if got := (Plan{CI: origin.LikelyCI(), Origin: origin}).Issuer(); got != want {
			t.Errorf("%s has the issuer %s", site, got)
		}
	}
}

func TestAMistakeInAPlanIsExplained(t *testing.T) {
	folder := t.TempDir()
	link := t.TempDir() + "/link"
	must(t, os.Symlink(folder, link))
	digest := strings.Repeat("0", 64)
	for _, c := range []struct {
		plan Plan
		want string
	}{
		{Plan{Service: "vet.test", Origin: anOrigin}, "a scheme and a host"},
		{Plan{Service: "https://vet.test/api", Origin: anOrigin}, "a scheme and a host"},
		{Plan{Service: "https://vet.test"}, "--origin URL"},
		{Plan{Service: "https://vet.test", Origin: anOrigin, Publish: "oci.test/mcp"}, "leave out --publish"},
		{Plan{Publish: "https://oci.test/mcp"}, "takes an OCI repository"},
		{Plan{Publish: "mcp"}, "takes an OCI repository"},
		{Plan{Release: "https://files.test/vet.tar.gz"}, "--release-sha256"},
		{Plan{Release: "https://ci:token@files.test/vet.tar.gz", ReleaseSHA256: digest}, "no login"},
		{Plan{ReleaseSHA256: digest}, "--release takes"},
		{Plan{Home: "/var/$vet"}, "no quote"},
		{Plan{Home: folder}, "inside the repository"},
		{Plan{Home: folder + "/new/state"}, "inside the repository"},
		{Plan{Home: link + "/state"}, "inside the repository"},
	} {
		c.plan.CI = GitHub
		c.plan.Folder = folder
		if err := c.plan.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v, want %q", c.plan, err, c.want)
		}
	}
	must(t, Plan{CI: GitLab, Folder: folder, Home: folder + "-state"}.Check())
}

func TestVetReadsEveryFileThatIsLaidOut(t *testing.T) {
	t.Setenv("VET_POLICY", "")
	for _, p := range []Plan{
		{CI: GitHub},
		{CI: GitHub, Publish: "oci.test/mcp"},
		{CI: GitLab, Publish: "oci.test/mcp"},
		{CI: GitHub, Service: "https://vet.test", Origin: anOrigin},
		{CI: GitLab, Service: "https://vet.test", Origin: anOrigin},
	} {
		p.Folder = t.TempDir()
		p.Home = t.TempDir()
		layOut(t, p)

		t.Setenv("VET_CONFIG", p.Folder+"/.vet/config.yaml")
		developers, err := config.Load()
		must(t, err)
		keys, err := developers.TrustedKeys(nil)
		must(t, err)
		if developers.Registry != p.Service+p.Publish || !slices.Equal(keys, []string{publicKey}) {
			t.Errorf("%+v: developers trust %q of %q", p, keys, developers.Registry)
		}
		rules, err := pipeline.Home(p.Home).Policy(p.Folder + "/vet-policy.yaml")
		must(t, err)
		if rules.Publish != p.Publish {
			t.Errorf("%+v: the policy publishes to %q", p, rules.Publish)
		}
		if p.Service == "" {
			continue
		}
		t.Setenv("VET_CONFIG", p.Folder+"/.vet/service.yaml")
		server, err := config.Load()
		must(t, err)
		if jobs := server.Service.CI[0]; jobs.URL != p.Issuer() || jobs.Audience != p.Service {
			t.Errorf("%+v: the service trusts %+v", p, jobs)
		}
	}
}

func TestTheJobsAreTheShippedOnes(t *testing.T) {
	p := Plan{CI: GitHub, Folder: t.TempDir(), Home: t.TempDir()}
	layOut(t, p)
	for laidOut, shipped := range map[string]string{
		".vet/vet-ci":                      "vet-ci",
		".github/workflows/vet-check.yml":  "github/vet-check.yml",
		".github/workflows/vet-sign.yml":   "github/vet-sign.yml",
		".github/workflows/vet-rescan.yml": "github/vet-rescan.yml",
	} {
		if read(t, filepath.Join(p.Folder, laidOut)) != read(t, "../../../deploy/"+shipped) {
			t.Errorf("%s is not deploy/%s", laidOut, shipped)
		}
	}
}

func TestNoFileIsEverReplaced(t *testing.T) {
	p := Plan{CI: GitLab, Folder: t.TempDir(), Home: t.TempDir()}
	outside := t.TempDir() + "/policy.yaml"
	must(t, os.WriteFile(p.Folder+"/.gitlab-ci.yml", []byte("ours"), 0o644))
	must(t, os.Symlink(outside, p.Folder+"/vet-policy.yaml"))
	first := layOut(t, p)
	if !slices.Equal(first.Kept, []string{".gitlab-ci.yml", "vet-policy.yaml"}) {
		t.Errorf("it kept %q", first.Kept)
	}
	if _, err := os.Stat(outside); err == nil || read(t, p.Folder+"/.gitlab-ci.yml") != "ours" {
		t.Error("it wrote over a file, or through a link")
	}
	if step := p.Steps(first)[0]; !strings.Contains(step, "include .vet/vet.gitlab-ci.yml") {
		t.Errorf("the first step is: %s", step)
	}

	asOnWindows := strings.ReplaceAll(read(t, p.Folder+"/README.md"), "\n", "\r\n")
	must(t, os.WriteFile(p.Folder+"/README.md", []byte(asOnWindows), 0o644))
	second := layOut(t, p)
	if len(second.Written) > 0 || !slices.Equal(second.Same, first.Written) {
		t.Errorf("after %+v, a second run gives %+v", first, second)
	}
}
