package build

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func sortedWords(words []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " ")
}

func TestWhatAMemberNeedsOfItsProject(t *testing.T) {
	const (
		workspace = `{"workspaces": ["*"]}`
		library   = `{"name": "lib", "version": "1.2.0"}`
	)
	for name, test := range map[string]struct {
		files             pintest.Files
		folders, withheld string
	}{
		"a sibling that is asked for by a range": {
			files: pintest.Files{
				"package.json":        workspace,
				"server/package.json": `{"dependencies": {"lib": "^1"}}`,
				"lib/package.json":    library,
				"unused/package.json": `{}`,
			},
			folders:  "lib server",
			withheld: "lib server unused",
		},
		"a sibling that is only imported": {
			files: pintest.Files{
				"pnpm-workspace.yaml": "packages: ['*']",
				"server/package.json": `{}`,
				"server/index.js":     `require("lib/words")`,
				"lib/package.json":    library,
			},
			folders:  "lib server",
			withheld: "lib server",
		},
		"a folder beside it": {
			files: pintest.Files{
				"server/package.json": `{"dependencies": {"alias": "file:../lib"}}`,
				"lib/package.json":    library,
			},
			folders:  "lib server",
			withheld: "alias lib",
		},
		"a member that needs nothing": {
			files: pintest.Files{
				"package.json":        workspace,
				"server/package.json": `{"dependencies": {"ms": "2"}}`,
				"lib/package.json":    library,
			},
			withheld: "lib server",
		},
		"a Go module that is replaced by a folder": {
			files: pintest.Files{
				"server/go.mod": "module a.test/server\nrequire a.test/lib v1.0.0\nreplace a.test/lib => ../lib\n",
				"lib/go.mod":    "module a.test/lib\n",
			},
			folders:  "lib server",
			withheld: "a.test/lib",
		},
		"a Go workspace": {
			files: pintest.Files{
				"go.work":        "go 1.22\nuse ./server\nuse ./lib\nuse ./unused\n",
				"server/go.mod":  "module a.test/server\n",
				"server/main.go": "package main\nimport _ \"a.test/lib/words\"\n",
				"lib/go.mod":     "module a.test/lib\n",
				"unused/go.mod":  "module a.test/unused\n",
			},
			folders:  "lib server vendor",
			withheld: "a.test/lib a.test/unused",
		},
		"a Go package below its module's file": {
			files: pintest.Files{
				"go.mod":         "module a.test/all\n",
				"server/main.go": "package main\nimport _ \"a.test/all/words\"\n",
			},
			folders: ".",
		},
	} {
		needs, err := appWith(t, test.files).NeedsOf("server", nil)
		pintest.Must(t, err)
		pintest.Equal(t, name+": folders", sortedWords(needs.Folders), test.folders)
		pintest.Equal(t, name+": withheld", sortedWords(slices.Collect(maps.Keys(needs.Names))), test.withheld)
	}
}

func TestADependencyWhoseOwnSourceIsMissingStopsTheInstall(t *testing.T) {
	for spec, want := range map[string]string{
		`"gone": "workspace:*"`:     "no member of a workspace has that name",
		`"lib": "^2"`:               "the workspace has version 1.2.0 of it in lib",
		`"ms": "catalog:old"`:       "no such catalog lists it",
		`"gone": "file:../gone"`:    "which is not there",
		`"gone": "link:../../gone"`: "which lies outside the project",
		`"ms": "jsr:@std/ms"`:       "which vet cannot install",
	} {
		_, err := appWith(t, pintest.Files{
			"package.json":        `{"workspaces": ["*"]}`,
			"server/package.json": `{"dependencies": {` + spec + `}}`,
			"lib/package.json":    `{"name": "lib", "version": "1.2.0"}`,
		}).NeedsOf("server", nil)
		pintest.Fails(t, spec, err, want)
	}
}
