package proxy

import (
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestARouteKeepsAStrangersPackageAway(t *testing.T) {
	private := newMirror(t, map[string]string{"/notes/": `<a href="notes-1.whl">`})
	public := newMirror(t, map[string]string{
		"/lib/":   `<a href="lib-1.whl#sha256=aa"> <a href="lib-99.whl#sha256=bb">`,
		"/notes/": `<a href="notes-99.whl">`,
	})
	host := pypiWith(t, pipSettings{index: public.URL, extraIndexes: []string{private.URL}})
	const foreign = "https://corp.test/simple"
	const pypi = "https://pypi.org/simple"
	tests := []struct {
		name, project string
		route         Route
		files         []string
		unserved      []Unserved
	}{
		{"no route", "lib", Route{}, []string{"lib-1.whl", "lib-99.whl"}, nil},
		{"withheld", "lib", Route{Withheld: true}, nil, []Unserved{{Project: "lib"}}},
		{"an index of the host", "notes", Route{Indexes: []string{private.URL + "/"}}, []string{"notes-1.whl"}, nil},
		{"one that lacks it", "lib", Route{Indexes: []string{private.URL}}, nil, nil},
		{"and then PyPI", "lib", Route{Indexes: []string{private.URL, pypi}}, []string{"lib-1.whl", "lib-99.whl"}, nil},
		{"a foreign index", "lib", Route{Indexes: []string{foreign, pypi}}, nil, []Unserved{{"lib", foreign}}},
		{
			"the locked file",
			"lib",
			Route{Indexes: []string{foreign}, Hashes: []string{"aa"}},
			[]string{"lib-1.whl"},
			nil,
		},
		{
			"another file",
			"lib",
			Route{Indexes: []string{foreign}, Hashes: []string{"cc"}},
			nil,
			[]Unserved{{"lib", foreign}},
		},
	}
	for _, test := range tests {
		index := host.Following(func(string) Route { return test.route })
		pintest.Equal(t, test.name, filenames(t, index, test.project), test.files)
		pintest.Equal(t, test.name, index.Unserved(), test.unserved)
	}
}
