package packagequery

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhichVersionsASearchAdmits(t *testing.T) {
	for _, c := range []struct{ search, name, admitted, others string }{
		{"lodash", "lodash", "4.17.20 odd", ""},
		{" `lodash@4.17.20` ", "lodash", "4.17.20", "4.17.21"},
		{"lodash 4.17.20", "lodash", "4.17.20", "4.17.21"},
		{"lodash@v4.17.20", "lodash", "4.17.20", "4.17.21"},
		{"lodash@4", "lodash", "4.17.20", "3.10.1"},
		{"lodash@4.x", "lodash", "4.17.20", "3.10.1"},
		{"lodash@<4.17.21", "lodash", "4.17.20 4.0.0-rc.1 UNKNOWN", "4.17.21"},
		{"lodash\u00a0≤ 4.17.20", "lodash", "4.17.20", "4.17.21"},
		{"lodash >= 4.0.0, < 4.17.21", "lodash", "4.17.20", "3.10.1 4.17.21"},
		{"npm:@acme/notes@^1.2 || 3.0.0 - 3.1.0", "@acme/notes", "1.9.0 3.0.5", "2.0.0"},
		{"zod@4.6.6, 4.6.7", "zod", "4.6.6 4.6.7", "4.6.8"},
		{"zod 4.6.6 4.6.7", "zod", "4.6.6 4.6.7", "4.6.8"},
		{"zod@=4.6.6, = 4.6.7", "zod", "4.6.6 4.6.7", "4.6.8"},
		{"zod@>=3.0.0 <3.2.0, >=4.0.0 <4.7.0", "zod", "3.1.0 4.6.7", "3.5.0 4.7.0"},
		{"zod@<3.2.0, >=4.0.0, <4.7.0", "zod", "3.1.0 4.6.7", "3.5.0 4.7.0"},
		{"zod@>=4.0.0, <3.2.0", "zod", "3.1.0 4.6.7", "3.5.0"},
		{"zod@^3.1, ^4.6", "zod", "3.1.0 4.6.7", "4.5.0"},
		{"zod@4.0.0–4.7.0", "zod", "4.6.7", "3.5.0 4.8.0"},
		{"zod-4.6.7.tgz", "zod", "4.6.7", "4.6.8"},
		{"notes_mcp-1.2.3-py3-none-any.whl", "notes_mcp", "1.2.3", "1.2.4"},
		{"node_modules/a/node_modules/@acme/notes", "@acme/notes", "1.0.0", ""},
		{"requests<2.32,>=2,!=2.30.0", "requests", "2.31.0", "1.0.0 2.30.0 2.32.0"},
		{"requests[socks]==2.31", "requests", "2.31.0", "2.31.1"},
		{"requests~=2.28", "requests", "2.31.0", "3.0.0"},
		{"pypi:requests>=2,<2.32", "requests", "2.31.0 2.31.0.post1 2.1rc1", "2.32.0 2.33.0.post1"},
		{"pkg:npm/%40acme/notes@1.0.0", "@acme/notes", "1.0.0", "1.0.1"},
		{"pkg:npm/@acme/notes", "@acme/notes", "1.0.0", ""},
		{"pkg:golang/golang.org/x/net@v0.17.0", "golang.org/x/net", "v0.17.0", "v0.18.0"},
		{"pkg:deb/debian/zlib1g@1:1.2.13.dfsg-1?arch=amd64", "zlib1g", "1:1.2.13.dfsg-1", "1:1.3.dfsg-3"},
		{"openssl@3.0.1", "openssl", "3.0.1-1~deb12u2 1:3.0.1-1 3.0.1-r0 3.0.1-2", "3.0.11-1~deb12u2"},
	} {
		q, err := Parse(c.search)
		if err != nil || q.Name != c.name {
			t.Errorf("%q is read as %q: %v", c.search, q.Name, err)
			continue
		}
		for version := range strings.FieldsSeq(c.admitted) {
			if !q.Admits(version) {
				t.Errorf("%q misses %s", c.search, version)
			}
		}
		for version := range strings.FieldsSeq(c.others) {
			if q.Admits(version) {
				t.Errorf("%q admits %s", c.search, version)
			}
		}
	}
}

func TestWhatCannotBeSearchedForIsAnError(t *testing.T) {
	for search, want := range map[string]string{
		"lodash@latest":                   "not a version or a range",
		"lodash@>=":                       "not a version or a range",
		"lodash 1.0 to 2.0":               "not a version or a range",
		"lodash express":                  "not a version or a range",
		"lodash, express":                 "does not start with a package's name",
		"lodash\nexpress":                 "not a version or a range",
		"@babel/*":                        "does not start with a package's name",
		"@babel":                          "only a scope",
		"https://npm.test/package/lodash": "does not start with a package's name",
		"CVE-2021-23337":                  "is an advisory",
		"GHSA-35jh-r3h4-6jhm":             "is an advisory",
		"pkg:npm":                         "cannot be searched for",
		" ":                               "cannot be searched for",
		strings.Repeat("a", 501):          "500 bytes",
	} {
		if _, err := Parse(search); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", search, err, want)
		}
	}
}
