package pinning

import (
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

// inFolderOfTargets moves the test into a folder that has a local target of each kind.
func inFolderOfTargets(t *testing.T) string {
	t.Helper()
	dir := pintest.Folder(t, pintest.Files{
		"notes/a.js":     "",
		"link":           "-> notes",
		"a.DXT":          "",
		"a.wasm":         "",
		"a.json":         "",
		"a.txt":          "",
		"oci/index.json": "",
	})
	t.Chdir(dir)
	return dir
}

func TestParseTarget(t *testing.T) {
	dir := inFolderOfTargets(t)
	const repo = "https://git.test/a"
	hash := strings.Repeat("a", 64)
	for text, want := range map[string]target{
		"npm:@acme/notes@^1.2":                {kind: npmTarget, name: "@acme/notes", version: "^1.2"},
		"pypi:notes[cli]==1.2":                {kind: pypiTarget, name: "notes[cli]", version: "1.2"},
		"go:a.test/notes":                     {kind: goTarget, name: "a.test/notes"},
		"git+" + repo + "#v1":                 {kind: gitTarget, name: repo, version: "v1"},
		"git+" + repo + "#v1:src/":            {kind: gitTarget, name: repo, version: "v1", folder: "src"},
		"git+" + repo + "#v1&path:/src":       {kind: gitTarget, name: repo, version: "v1", folder: "src"},
		"git+" + repo + "#subdirectory=src":   {kind: gitTarget, name: repo, folder: "src"},
		"git+file:///srv/a":                   {kind: gitTarget, name: "file:///srv/a", local: true},
		"oci:notes:1":                         {kind: imageTarget, name: "notes:1"},
		"oci:oci:1":                           {kind: imageTarget, name: dir + "/oci", version: "1", local: true},
		"oci:oci@s:a":                         {kind: imageTarget, name: dir + "/oci", version: "s:a", local: true},
		"oci:./gone":                          {kind: imageTarget, name: dir + "/gone", local: true},
		"mcpb+https://a.test/#sha256=" + hash: {kind: bundleTarget, name: "https://a.test/", version: hash},
		"https://a.test/mcp":                  {kind: remoteTarget, name: "https://a.test/mcp"},
		"link":                                {kind: folderTarget, name: dir + "/notes", local: true},
		"a.DXT":                               {kind: bundleTarget, name: dir + "/a.DXT", local: true},
		"a.wasm":                              {kind: wasmTarget, name: dir + "/a.wasm", local: true},
		"a.json":                              {kind: serverJSONTarget, name: dir + "/a.json", local: true},
	} {
		got, err := parseTarget(text)
		pintest.Fails(t, text, err, "")
		pintest.Equal(t, text, got, want)
	}
}

func TestParseTargetRefuses(t *testing.T) {
	inFolderOfTargets(t)
	for text, want := range map[string]string{
		"npm:--global":                 "is not a package name",
		"npm:a@file:../b":              "is not a package name",
		"pypi:./notes":                 "is not a package name",
		"go:a.test/../b":               "is not a package name",
		"git+git.test:a":               "a git target is written as",
		"git+https://git.test/a#--all": "a git target is written as",
		"git+https://git.test/a#:../b": "a git target is written as",
		"mcpb+https://a.test/a.mcpb":   "needs its SHA-256",
		"gone":                         `there is no folder or file "gone"`,
		"a.txt":                        "is a file, but not a bundle",
	} {
		_, err := parseTarget(text)
		pintest.Fails(t, text, err, want)
	}
}

func TestASubmissionCannotPointAtTheHostsFiles(t *testing.T) {
	inFolderOfTargets(t)
	for _, source := range []string{"notes", "gone", "a.txt", "oci:oci", "git+file:///srv/a"} {
		_, err := parseReference(source)
		pintest.Fails(t, source, err, "must name a package or a URL")
	}
	_, err := parseReference("npm:notes")
	pintest.Fails(t, "a package", err, "")
}

func TestATargetIsWrittenBack(t *testing.T) {
	tests := []struct{ text, origin, same, latest string }{
		{"npm:notes@^1", "npm:notes", "npm:notes@1.2", "npm:notes"},
		{"pypi:My_Lib[x]", "pypi:my-lib", "pypi:My_Lib[x]@1.2", "pypi:My_Lib[x]"},
		{"git+https://me:pw@a.test/a#v1:src", "git:https://a.test/a#src", "git+https://me:pw@a.test/a#v1:src", ""},
		{"git+https://a.test/a", "git:https://a.test/a", "git+https://a.test/a", ""},
		{"oci:/gone:v1", "oci:/gone", "oci:/gone:v1", ""},
	}
	for _, test := range tests {
		parsed, err := parseTarget(test.text)
		pintest.Must(t, err)
		same, latest := parsed.sameAndLatest("1.2")
		got := []string{parsed.origin(), same, latest}
		pintest.Equal(t, test.text, got, []string{test.origin, test.same, test.latest})
	}
}
