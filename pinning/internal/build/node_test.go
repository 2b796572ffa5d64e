package build

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

func rootPackage(t *testing.T, app App) nodePackage {
	t.Helper()
	pkg, err := app.nodePackage(".")
	pintest.Must(t, err)
	return pkg
}

func rootProject(t *testing.T, app App) *nodeProject {
	t.Helper()
	project, err := app.readNodeServer(".", nil)
	pintest.Must(t, err)
	return project
}

func rootInstaller(t *testing.T, b builder) *installer {
	t.Helper()
	project := rootProject(t, b.App)
	in, err := b.newInstaller(project.installs[0], project.sources)
	pintest.Must(t, err)
	return in
}

func TestPackageJSONIsReadAsNpmReadsIt(t *testing.T) {
	pkg := rootPackage(t, appWith(t, pintest.Files{"package.json": `{
		"name": "@acme/notes", "Name": "other", "version": 1, "dependencies": {},
		"bin": {"migrate": "a.js", "notes": "b.js"}}`}))
	got := []string{pkg.name, pkg.version, pkg.bin()}
	pintest.Equal(t, "name, version, bin", got, []string{"@acme/notes", "", "b.js"})
	pintest.Equal(t, "dependencies", len(pkg.dependencies()), 0)
}

func TestNodeFolderCommand(t *testing.T) {
	tests := []struct{ packageJSON, file, content, declared, want string }{
		{`{}`, "server.mjs", "", "", "node /app/server.mjs"},
		{`{}`, "README.md", "", "", ""},
		{`{"main": "lib/a"}`, "lib/a.js", "", "", "node /app/lib/a.js"},
		{`{"bin": "cli"}`, "cli", "#!/usr/bin/env node\n", "", "node /app/cli"},
		{`{"bin": "cli"}`, "cli", "#!/bin/sh\n", "", "/app/cli"},
		{`{"bin": "cli"}`, "cli", "\x7fELF", "", "/app/cli"},
		{`{"bin": "dist/cli.js"}`, "src/cli.ts", "", "", "node /app/src/cli.bundle.mjs"},
		{`{"scripts": {"start": "tsx a.ts --stdio"}}`, "a.ts", "", "", "node /app/a.bundle.mjs --stdio"},
		{`{"scripts": {"mcp": "node a.js -v"}}`, "a.js", "", "npm run mcp", "node /app/a.js -v"},
		{`{}`, "a.js", "", "node --no-warnings a.js", "node --no-warnings a.js"},
	}
	for _, test := range tests {
		b, _ := builderWith(t, pintest.Files{"package.json": test.packageJSON, test.file: test.content})
		b.Manifest.Command = strings.Fields(test.declared)
		command, err := b.nodeFolderCommand(t.Context(), rootPackage(t, b.App))
		pintest.Must(t, err)
		pintest.Equal(t, fmt.Sprint(test), strings.Join(command, " "), test.want)
	}
}

func TestOnlyTheInstallHasTheRegistry(t *testing.T) {
	const packageJSON = `{"main": "dist/a.js", "scripts": {"build": "tsc"}, "devDependencies": {"typescript": "5"}}`
	const build = "run its build script"
	tests := map[string][]string{
		"src/a.ts":              {"install its dependencies (online)", build, "remove its build tools"},
		"node_modules/.bin/tsc": {build},
		"dist/a.js":             nil,
	}
	for file, want := range tests {
		files := pintest.Files{"package.json": packageJSON, "package-lock.json": "{}", ".npmrc": "", file: ""}
		b, fake := builderWith(t, files)
		_, err := b.installAndBuild(t.Context(), rootProject(t, b.App))
		pintest.Must(t, err)
		pintest.Equal(t, file, fake.tasks, want)
		pintest.Equal(t, ".npmrc is left", b.App.has(".npmrc"), false)
	}
}

func TestAPeerConflictIsTriedAgainLeniently(t *testing.T) {
	b, fake := builderWith(t, pintest.Files{"package-lock.json": "{}"})
	fake.act = func(spec sandbox.Spec) string {
		if slices.Contains(spec.Command, "--legacy-peer-deps") {
			return ""
		}
		return "npm error code ERESOLVE"
	}
	_, err := rootInstaller(t, b).install(t.Context())
	pintest.Must(t, err)
	const install = "install its dependencies (online)"
	pintest.Equal(t, "steps", fake.tasks, []string{install, install})
}

func TestReadNpmLock(t *testing.T) {
	b, _ := builderWith(t, pintest.Files{
		"package.json": `{"scripts": {"install": "not a dependency's"}}`,
		"package-lock.json": `{"packages": {"": {},
			"node_modules/a": {"version": "1"},
			"node_modules/a/node_modules/alias": {"name": "b", "version": "2", "integrity": "sha512-B"},
			"node_modules/linked": {"link": true}}}`,
		"node_modules/a/package.json": `{"name": "a", "scripts": {"postinstall": "node setup.js"}}`,
		"node_modules/a/binding.gyp":  "",
	})
	listing, err := tree.Listing(b.App.Name() + "/node_modules/a")
	pintest.Must(t, err)
	filesHash := fmt.Sprintf("files-%x", sha256.Sum256([]byte(listing)))

	installed, err := rootInstaller(t, b).readInstalled()
	pintest.Must(t, err)
	pintest.Equal(t, "lock", installed.Lock, `npm "" "" ""
npm "node_modules/a" "1" "`+filesHash+`"
npm "node_modules/a/node_modules/alias" "2" "sha512-B"
npm "node_modules/linked" "" ""
`)
	pintest.Equal(t, "dependencies", installed.Dependencies, []reports.Package{
		{Ecosystem: reports.Npm, Name: "a", Version: "1", Hash: filesHash},
		{Ecosystem: reports.Npm, Name: "b", Version: "2", Hash: "sha512-B"},
	})
	var scripts []string
	for _, script := range installed.Scripts {
		scripts = append(scripts, script.Name+": "+script.Command[2])
	}
	pintest.Equal(t, "scripts", scripts, []string{"install of a: node-gyp rebuild", "postinstall of a: node setup.js"})
}

func TestAURLThatIsNoRegistryPackageIsRefused(t *testing.T) {
	const address = "https://files.test/a.tgz"
	b, fake := builderWith(t, pintest.Files{"package.json": `{"dependencies": {"a": "` + address + `"}}`})
	_, err := b.installAndBuild(t.Context(), rootProject(t, b.App))
	pintest.Fails(t, "the install", err, "which is not a registry package")
	pintest.Equal(t, "decisions", b.Decisions, []proxy.Decision{{Request: "GET " + address, Status: 403}})
	pintest.Equal(t, "steps", fake.tasks, nil)
}

func TestAPackageMustHaveItsLockedHash(t *testing.T) {
	b, _ := builderWith(t, pintest.Files{"yarn.lock": "c@^3:\n  version \"3.1.0\"\n  integrity sha512-C\n"})
	in := rootInstaller(t, b)
	for hash, want := range map[string]string{"sha512-C": "", "sha1-X": "", "sha512-X": "does not have the hash"} {
		pintest.Fails(t, hash, in.checkIntegrity(reports.Package{Name: "c", Version: "3.1.0", Hash: hash}), want)
	}
}
