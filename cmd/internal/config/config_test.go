package config

import (
	"encoding/pem"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/pipeline"
)

// writeFile returns the path of a new file that holds text.
func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	t.Setenv("VET_CONFIG", writeFile(t, "config.yaml", text))
	return Load()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got the error %v, want %q", err, phrase)
	}
}

func TestTheDocumentedServiceSettingsAreTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../../docs/service.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(page))[1]
	documented, err := load(t, example)
	if err != nil {
		t.Fatal(err)
	}
	defaults, err := load(t, "{}")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(documented.Service)
	want := fmt.Sprint(defaults.Service)
	if got != want {
		t.Errorf("the documented settings are %s, and the defaults %s", got, want)
	}
}

func TestWhatTheFileLeavesOutKeepsItsDefault(t *testing.T) {
	c := must(load(t, "{schema: vet.config/v1, service: {workers: 3}, policy: {publish: oci.test/vet}}"))
	if c.Service.Workers != 3 || c.Service.RequestsPerSecond != 50 || c.OfflineFor.Duration() != 72*time.Hour {
		t.Errorf("got %+v", c)
	}
	if c.Policy.Publish != "oci.test/vet" || c.Policy.Approvers != 1 {
		t.Errorf("the policy is %+v", c.Policy.Policy)
	}
}

func TestAFaultyFileIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"schema: vet.config/v2":   `schema is "vet.config/v2"`,
		"colour: x":               "colour",
		"policy: {aprovers: 2}":   "aprovers",
		"service: {open_to: all}": "service: open_to",
		"keys: [absent.pem]":      "keys: ",
	} {
		_, err := load(t, text)
		wantError(t, err, want)
	}
	t.Setenv("VET_CONFIG", filepath.Join(t.TempDir(), "absent.yaml"))
	_, err := Load()
	wantError(t, err, "absent.yaml")
}

func TestANamedPolicyComesBeforeTheConfigurationsAndThatBeforeTheStateFolders(t *testing.T) {
	home := pipeline.Home(filepath.Dir(writeFile(t, "policy.yaml", "approvers: 2")))
	withInline := must(load(t, "policy: {approvers: 3}"))
	fromVariable := writeFile(t, "policy.yaml", "approvers: 4")
	fromFlag := writeFile(t, "policy.yaml", "approvers: 5")
	for _, c := range []struct {
		config         Config
		variable, flag string
		want           int
	}{
		{Config{}, "", "", 2},
		{withInline, "", "", 3},
		{withInline, fromVariable, "", 4},
		{withInline, fromVariable, fromFlag, 5},
	} {
		t.Setenv("VET_POLICY", c.variable)
		if got := must(c.config.LoadPolicy(home, c.flag)).Approvers; got != c.want {
			t.Errorf("got the policy with %d approvers, want that with %d", got, c.want)
		}
	}
	t.Setenv("VET_POLICY", "")
	_, err := must(load(t, "policy: {approvers: 0}")).LoadPolicy(home, "")
	wantError(t, err, "config.yaml: policy: ")
}

func TestTrustedKeysComeFromTheConfigurationAndFromFiles(t *testing.T) {
	var keys []string
	for _, content := range []string{"inline", "named", "first listed", "second listed"} {
		keys = append(keys, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: []byte(content)})))
	}
	c := must(load(t, fmt.Sprintf("keys: [%q, %q]", keys[0], writeFile(t, "key.pem", keys[1]))))
	list := writeFile(t, "keys.txt", "0a  its approvals stand\n"+keys[2]+"1b  signs now\n"+keys[3])
	if got := must(c.TrustedKeys([]string{list})); !slices.Equal(got, keys) {
		t.Errorf("got %q, want %q", got, keys)
	}
	_, err := Config{}.TrustedKeys([]string{writeFile(t, "keys.txt", "0a  distrusted\n")})
	wantError(t, err, "no public key is trusted")
}

func TestTheFilesProxyComesBeforeTheVariables(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://variable.test:3128")
	t.Setenv("NO_PROXY", "other.test")
	for proxy, want := range map[string]string{"": "variable.test:3128", "http://file.test:3128": "file.test:3128"} {
		settings := must(Config{Proxy: proxy}.Outbound())
		if got := must(settings.Proxy(&url.URL{Scheme: "https", Host: "vet.test"})); got.Host != want {
			t.Errorf("with the proxy %q in the file: got %s, want %s", proxy, got, want)
		}
	}
}

func TestACAFileMustHoldACertificate(t *testing.T) {
	_, err := Config{CAFile: writeFile(t, "ca.pem", "none")}.Outbound()
	wantError(t, err, "ca_file: it holds no certificate")
}
