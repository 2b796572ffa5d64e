package proxy

import (
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func goWith(t *testing.T, goproxy string) *Go {
	t.Helper()
	pintest.CleanHost(t, nil)
	registry, err := NewGo(goproxy)
	pintest.Must(t, err)
	return registry
}

func TestGoAsksEachProxyInTurn(t *testing.T) {
	first := newMirror(t, map[string]string{"/a.test/m/@v/list": "first", "/admin": "settings"})
	second := newMirror(t, map[string]string{"/a.test/m/@v/list": "second", "/a.test/!m/@v/v1.0.0.zip": "zip"})
	expectAnswers(t, goWith(t, first.URL+"|"+second.URL+",direct"), map[string]string{
		"/a.test/m/@v/list":        "first",
		"/a.test/!m/@v/v1.0.0.zip": "zip",
		"/a.test/m/@latest":        notFound,
		"/a.test/m/@v/v1.0.0.exe":  forbidden,
		"/admin":                   forbidden,
		"/sumdb/sum.test/latest":   forbidden,
	})
}

func TestGoNeverFetchesDirectly(t *testing.T) {
	_, decision := serve(goWith(t, "direct"), "GET /a.test/m/@latest")
	pintest.Equal(t, "problem", decision.Problem, "the host's GOPROXY names no module proxy")
}

func TestTheChecksumDatabaseComesAfterTheProxies(t *testing.T) {
	addresses, err := goWith(t, "https://proxy.test/").addressesOf("/sumdb/sum.golang.org/lookup/a.test/m@v1.0.0")
	pintest.Must(t, err)
	pintest.Equal(t, "addresses", addresses, []string{
		"https://proxy.test/sumdb/sum.golang.org/lookup/a.test/m@v1.0.0",
		"https://sum.golang.org/lookup/a.test/m@v1.0.0",
	})
}
