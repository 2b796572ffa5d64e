package credential

import (
	"regexp"
	"testing"
)

func TestStoresAreWellFormed(t *testing.T) {
	oneWord := regexp.MustCompile(`^[.-]?\w{1,31}$`)
	seen := map[string]bool{}
	for _, store := range Stores() {
		if store.Name == "" || seen[store.Name] {
			t.Errorf("%+v needs a name of its own", store)
		}
		seen[store.Name] = true
		if ServiceNamed(store.Service).Name != store.Service {
			t.Errorf("%s: there is no service %q", store.Name, store.Service)
		}
		if store.Keyword != "" && !oneWord.MatchString(store.Keyword) {
			t.Errorf("%s: the keyword %q is not one short word", store.Name, store.Keyword)
		}
	}
}

func TestStoreAt(t *testing.T) {
	for path, want := range map[string]string{
		"/root/.ssh/id_ecdsa":                          "ssh keys",
		"/etc/ssh/ssh_host_rsa_key":                    "ssh keys",
		"/root/.ssh/id_ecdsa.pub":                      "",
		"/root/.ssh/known_hosts":                       "",
		"/home/a/.aws/sso/cache/1.json":                "aws",
		"/home/a/.aws/config":                          "",
		"/run/secrets/kubernetes.io/serviceaccount/ca": "kubeconfig",
		"/home/a/.mozilla/firefox/x/key4.db":           "firefox",
		"/home/a/Cookies.md":                           "",
		"/home/a/.codex/auth.json":                     "codex",
		"/home/a/.codex/config.toml":                   "",
		"/etc/gshadow":                                 "shadow",
		"/app/etc/shadow":                              "",
	} {
		if got, found := StoreAt(path); got.Name != want || found != (want != "") {
			t.Errorf("%s: got %q, %t, want %q", path, got.Name, found, want)
		}
	}
}

func TestStoreMentionedIn(t *testing.T) {
	for text, want := range map[string]string{
		"~/.ssh/id_rsa":              "ssh keys",
		"~/.ssh/config":              "",
		"tar c ~/.netrc ~/.npmrc":    "npmrc",
		"claude_desktop_config.json": "claude-desktop",
		"docker/config.json":         "",
		"":                           "",
	} {
		if got, found := StoreMentionedIn(text); got.Name != want || found != (want != "") {
			t.Errorf("%q: got %q, %t, want %q", text, got.Name, found, want)
		}
	}
}

func TestStoreInVariable(t *testing.T) {
	for name, want := range map[string]string{"GH_TOKEN": "github", "NPM_TOKEN": "npm", "MY_GH_TOKEN": "", "": ""} {
		if got, found := StoreInVariable(name); got.Service != want || found != (want != "") {
			t.Errorf("%q: got %q, %t, want %q", name, got.Service, found, want)
		}
	}
}
