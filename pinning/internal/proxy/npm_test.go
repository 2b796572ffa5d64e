package proxy

import (
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func npmWith(t *testing.T, settings map[string]string) *Npm {
	t.Helper()
	pintest.CleanHost(t, nil)
	registry, err := newNpm(settings)
	pintest.Must(t, err)
	return registry
}

func TestNpmServesOnlyMetadataAndTarballs(t *testing.T) {
	public := newMirror(t, map[string]string{
		"/npm/notes":                   "metadata",
		"/npm/@other%2fnotes":          "scoped metadata",
		"/npm/notes/-/notes-1.0.0.tgz": "tarball",
		"/npm/-/whoami":                "the host's user",
	})
	private := newMirror(t, map[string]string{
		"/@acme%2fnotes":                 "private metadata",
		"/@acme/notes/-/notes-1.0.0.tgz": "private tarball",
	})
	registry := npmWith(t, map[string]string{"registry": public.URL + "/npm/", "@acme:registry": private.URL})
	expectAnswers(t, registry, map[string]string{
		"/notes":                         "metadata",
		"/notes?write=true":              "metadata",
		"/@other%2fnotes":                "scoped metadata",
		"/notes/-/notes-1.0.0.tgz":       "tarball",
		"/npm/notes/-/notes-1.0.0.tgz":   "tarball",
		"/@acme%2fnotes":                 "private metadata",
		"/@acme/notes/-/notes-1.0.0.tgz": "private tarball",
		"/unknown":                       notFound,
		"/-/whoami":                      forbidden,
		"/notes/1.0.0":                   forbidden,
		"/notes/-/notes.zip":             forbidden,
		"/":                              forbidden,
	})
}

func TestNpmShowsOnlyLockedVersions(t *testing.T) {
	const metadata = `{"name":"notes","dist-tags":{"next":"2.0.0"},"versions":{"1.0.0":{"main":"a"},"2.0.0":{}}}`
	upstream := newMirror(t, map[string]string{"/notes": metadata, "/free": metadata})
	registry := npmWith(t, map[string]string{"registry": upstream.URL})
	registry.Locked = map[string][]string{"notes": {"1.0.0"}, "withdrawn": {"1.0.0"}}
	expectAnswers(t, registry, map[string]string{
		"/notes":     `{"name":"notes","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"main":"a"}}}`,
		"/free":      metadata,
		"/withdrawn": notFound,
	})
}

func TestNpmAddsTheHostsLoginAndKeepsItFromTheBuild(t *testing.T) {
	upstream := newMirror(t, nil)
	host := strings.TrimPrefix(upstream.URL, "http:")
	tests := []struct {
		settings map[string]string
		want     string
	}{
		{map[string]string{host + "/:_authToken": "abc"}, "Bearer abc"},
		{map[string]string{host + ":_auth": "YW5uOnB3"}, "Basic YW5uOnB3"},
		{map[string]string{host + "/:username": "ann", host + "/:_password": "cHc="}, "Basic YW5uOnB3"},
		{map[string]string{"//other.test/:_authToken": "abc"}, ""},
	}
	for _, test := range tests {
		test.settings["registry"] = upstream.URL
		expectAnswers(t, npmWith(t, test.settings), map[string]string{"/notes": notFound})
		pintest.Equal(t, "Authorization", upstream.lastHeader("Authorization"), test.want)
	}
}

func TestNpmServesNoStrangersPackageInPlaceOfTheProjects(t *testing.T) {
	const metadata = `{"name":"a","dist-tags":{"latest":"1.0.0"},` +
		`"versions":{"1.0.0":{"dist":{"integrity":"sha512-A"}}}}`
	upstream := newMirror(t, map[string]string{
		"/sibling":                     metadata,
		"/sibling/-/sibling-1.0.0.tgz": "tarball",
		"/@corp%2funlocked":            metadata,
		"/@corp%2fother":               metadata,
		"/@corp%2fsame":                metadata,
	})
	registry := npmWith(t, map[string]string{"registry": upstream.URL})
	registry.Withheld = map[string]string{"sibling": "the folder lib"}
	registry.Origins = map[string]string{"@corp": "https://npm.corp.test/"}
	registry.Hashes = map[string][]string{"@corp/other": {"sha512-B"}, "@corp/same": {"sha512-A"}}
	expectAnswers(t, registry, map[string]string{
		"/sibling":                     forbidden,
		"/sibling/-/sibling-1.0.0.tgz": forbidden,
		"/@corp%2funlocked":            forbidden,
		"/@corp%2fother":               forbidden,
		"/@corp%2fsame":                metadata,
	})
}

func TestNpmServesATarballOfGitHubPackages(t *testing.T) {
	const tarball = "/download/@acme/notes/1.0.0/1a2b"
	upstream := newMirror(t, map[string]string{
		"/@acme%2fnotes": `{"versions":{"1.0.0":{"dist":{"tarball":"https://npm.pkg.test` + tarball + `"}}}}`,
		tarball:          "tarball",
	})
	expectAnswers(t, npmWith(t, map[string]string{"registry": upstream.URL}), map[string]string{
		tarball:                            "tarball",
		"/download/@acme/notes/2.0.0/1a2b": notFound,
	})
}
