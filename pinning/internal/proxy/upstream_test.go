package proxy

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/pinning/internal/pintest"
)

func TestTheLongestPrefixChoosesTheLogin(t *testing.T) {
	u := &upstream{authorization: map[string]string{"//a.test/": "host", "//a.test/team/": "team"}}
	want := map[string]string{
		"https://a.test/notes":            "host",
		"https://a.test/team/notes":       "team",
		"https://a.test/teams/notes":      "host",
		"https://a.test:8443/notes":       "",
		"https://a.test.other.test/notes": "",
	}
	for address, login := range want {
		parsed, err := url.Parse(address)
		pintest.Must(t, err)
		pintest.Equal(t, address, u.authorizationFor(parsed), login)
	}
}

func TestAddRegistry(t *testing.T) {
	u := &upstream{authorization: map[string]string{}}
	registry, err := u.addRegistry(" https://ann:pw@a.test/simple ")
	pintest.Must(t, err)
	pintest.Equal(t, "URL", registry.String(), "https://a.test/simple")
	pintest.Equal(t, "logins", u.authorization, map[string]string{"//a.test/": "Basic YW5uOnB3"})
	for _, address := range []string{"file:///srv/index", "ftp://a.test", "a.test", ""} {
		_, err := u.addRegistry(address)
		pintest.Fails(t, address, err, "not an http or https URL")
	}
}

func TestABusyRegistryIsAskedAgain(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()
	_, decision := serve(npmWith(t, map[string]string{"registry": server.URL}), "GET /notes")
	pintest.Equal(t, "status", decision.Status, http.StatusOK)
	pintest.Equal(t, "requests", requests.Load(), 2)
}

func TestADownloadIsCheckedAndCarriesNoLogin(t *testing.T) {
	server := newMirror(t, map[string]string{"/bundle": "content"})
	host := strings.TrimPrefix(server.URL, "http://")
	pintest.CleanHost(t, pintest.Files{".netrc": "machine " + host + " login ann password pw"})
	ctx := confine.To(t.Context(), confine.Bounds{Hosts: []string{host}})
	tests := []struct{ path, hash, wantErr string }{
		{"/bundle", "", ""},
		{"/bundle", strings.ToUpper(sha256Hex("content")), ""},
		{"/bundle", sha256Hex("other"), "its SHA-256 is " + sha256Hex("content")},
		{"/missing", "", "the server answered 404 Not Found"},
	}
	for _, test := range tests {
		response, err := Download(ctx, server.URL+test.path)
		pintest.Must(t, err)
		_, err = Save(response, t.TempDir()+"/file", test.hash)
		_ = response.Body.Close()
		pintest.Fails(t, test.path, err, test.wantErr)
		pintest.Equal(t, "Authorization", server.lastHeader("Authorization"), "")
	}
}
