package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/securego/gosec/v2/issue"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// jobFor writes a server's files to a folder, and returns a job for it.
func jobFor(t *testing.T, request filescan.Request, files map[string]string) *job {
	t.Helper()
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	app := t.TempDir()
	if err := os.CopyFS(app, tree); err != nil {
		t.Fatal(err)
	}
	request.Own = []string{"."}
	return newJob(request, app)
}

// places returns "FILE:LINE SEVERITY" for each finding, sorted and once each.
func places(findings []reports.Finding) []string {
	var spelt []string
	for _, f := range findings {
		spelt = append(spelt, fmt.Sprintf("%s:%d %s", f.Location.File, f.Location.Line, f.Severity))
	}
	slices.Sort(spelt)
	return slices.Compact(spelt)
}

func TestFindSecrets(t *testing.T) {
	testenv.Story(t)
	// It is in two parts so that scanners of this repository leave it alone.
	const token = "ghp_" + "k3Vq9ZxT7mWb2RyL8cNd4HsF6jPa1GuE5oXi"
	j := jobFor(t, filescan.Request{}, map[string]string{
		"allowed.js":          "\nuse('" + token + "') // gitleaks:allow",
		"logo.png":            token,
		"late.js":             strings.Repeat("\n", 2*fragmentSize) + token,
		"straddling.js":       strings.Repeat("\n", fragmentSize-10) + token,
		"tests/a.js":          token,
		"binary":              "\x00 " + token,
		"innocent.js":         "use(process.env.GITHUB_TOKEN)",
		"node_modules/a/a.js": token,
	})
	if err := j.findSecrets(context.Background()); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"allowed.js:2 medium",
		fmt.Sprintf("late.js:%d medium", 2*fragmentSize+1),
		"logo.png:1 medium",
		fmt.Sprintf("straddling.js:%d medium", fragmentSize-9),
		"tests/a.js:1 low",
	}
	if got := places(j.result.Findings); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	const masked = "allowed.js holds what looks like a credential (github-pat): ghp_********"
	if got := j.result.Findings[0].Message; got != masked {
		t.Errorf("got the message %q", got)
	}
}

func TestTheSeverityOfASecret(t *testing.T) {
	for _, c := range []struct {
		file, kind string
		want       reports.Severity
	}{
		{"src/a.js", "github-pat", reports.Medium},
		{"contest/a.js", "github-pat", reports.Medium},
		{"a.testing.js", "github-pat", reports.Medium},
		{"src/a.js", "generic-api-key", reports.Low},
		{"src/Fixtures/a.js", "github-pat", reports.Low},
		{"a.spec.js", "github-pat", reports.Low},
		{"README.md", "github-pat", reports.Low},
		{"a.dist-info/METADATA", "github-pat", reports.Low},
	} {
		if got := secretFinding(c.file, 1, c.kind, "secret").Severity; got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.kind, c.file, got, c.want)
		}
	}
}

func TestTheSBOMListsWhatIsInstalled(t *testing.T) {
	testenv.Story(t)
	j := jobFor(t, filescan.Request{Name: "notes", Runtime: "node", RuntimeVersion: "22.1.0"}, map[string]string{
		"node_modules/a/package.json": `{"name": "a", "version": "1.2.3"}`,
		"package-lock.json":           `{"lockfileVersion": 3, "packages": {"node_modules/b": {"version": "1.0.0"}}}`,
	})
	if err := j.catalogue(context.Background()); err != nil {
		t.Fatal(err)
	}
	var sbom struct{ Components []struct{ PURL string } }
	if err := json.Unmarshal(j.result.SBOM, &sbom); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, component := range sbom.Components {
		got = append(got, component.PURL)
	}
	want := []string{"pkg:npm/a@1.2.3", "pkg:generic/node@22.1.0"}
	if !slices.Equal(got, want) || j.result.Packages != len(want) {
		t.Errorf("got %d packages: %q", j.result.Packages, got)
	}
}

func TestWriteSPDX(t *testing.T) {
	const cycloneDX = `{"bomFormat": "CycloneDX", "specVersion": "1.6",
		"components": [{"type": "library", "name": "a", "version": "1.2.3", "purl": "pkg:npm/a@1.2.3"}]}`
	app := jobFor(t, filescan.Request{}, map[string]string{"sbom.json": cycloneDX, "other.json": "{}"}).app
	var out bytes.Buffer
	if err := WriteSPDX(filepath.Join(app, "sbom.json"), &out); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), `"spdxVersion"`) || !strings.Contains(out.String(), "pkg:npm/a@1.2.3") {
		t.Errorf("got %s", &out)
	}
	if err := WriteSPDX(filepath.Join(app, "other.json"), &out); err == nil {
		t.Error("a file that is no SBOM was converted")
	}
}

func TestAScannerThatFailsLeavesAGap(t *testing.T) {
	j := &job{}
	j.noteFailure("list its packages", nil)
	j.noteFailure("check its Go code", errors.New("no go"))
	if want := []string{"could not check its Go code: no go"}; !slices.Equal(j.result.Gaps, want) {
		t.Errorf("got %q", j.result.Gaps)
	}
}

func TestOnlyAGoServersOwnProgramMayBeCompiledCode(t *testing.T) {
	for goMain, want := range map[string][]string{".": nil, "": {"server:0 low"}} {
		t.Setenv("VET_GO_MAIN", goMain)
		j := jobFor(t, filescan.Request{}, map[string]string{"server": "\x7fELF\x00"})
		j.request.Command = []string{j.app + "/server"}
		j.readCode(context.Background())
		if got := places(j.result.Findings); !slices.Equal(got, want) {
			t.Errorf("with the main package %q: got %q", goMain, got)
		}
	}
}

func TestOwnFolders(t *testing.T) {
	got := ownFolders("/app", []string{"/usr/go/src/fmt", "/app", "/app/web", "/app/vendor/a", "/apple", ""})
	if want := []string{"/app", "/app/web"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAWeaknessIsMediumOnlyIfGraveAndSure(t *testing.T) {
	for _, c := range []struct {
		severity, confidence issue.Score
		want                 reports.Severity
	}{
		{issue.High, issue.High, reports.Medium},
		{issue.High, issue.Medium, reports.Low},
		{issue.Medium, issue.High, reports.Low},
	} {
		got := weaknessFinding("/app", &issue.Issue{
			File:       "/app/web/a.go",
			Line:       "7-9",
			What:       "weak TLS",
			RuleID:     "G402",
			Severity:   c.severity,
			Confidence: c.confidence,
		})
		if got.Severity != c.want || got.Message != "web/a.go:7: weak TLS (G402)" || got.Subject != "web/a.go G402" {
			t.Errorf("%s and %s: got %+v", c.severity, c.confidence, got)
		}
	}
}
