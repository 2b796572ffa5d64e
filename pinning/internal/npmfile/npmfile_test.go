package npmfile

import (
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestSpecifications(t *testing.T) {
	const hosted = "https://github.com/acme/lib.git"
	for text, want := range map[string]Spec{
		"^1.2":                        {Range: "^1.2"},
		"npm:@acme/lib@1":             {Alias: "@acme/lib", Range: "1"},
		"npm:^1":                      {Range: "^1"},
		"workspace:*":                 {Kind: Workspace, Range: "*"},
		"workspace:../lib":            {Kind: Path, Location: "../lib"},
		"catalog:":                    {Kind: Catalog, Location: "default"},
		"file:../lib":                 {Kind: Path, Location: "../lib"},
		"lib.tgz":                     {Kind: Path, Location: "lib.tgz"},
		"acme/lib#v1":                 {Kind: Git, Location: hosted, Ref: "v1"},
		"github:acme/lib#v1&path:/a":  {Kind: Git, Location: hosted, Ref: "v1", Folder: "a"},
		"git@git.test:acme/lib.git":   {Kind: Git, Location: "ssh://git@git.test/acme/lib.git"},
		"git+https://git.test/lib#v1": {Kind: Git, Location: "https://git.test/lib", Ref: "v1"},
		"https://files.test/lib.tgz":  {Kind: URL, Location: "https://files.test/lib.tgz"},
		"-":                           {Kind: Removed},
		"jsr:@std/lib":                {Kind: Unknown, Location: "jsr:@std/lib"},
	} {
		want.Text = text
		pintest.Equal(t, text, ParseSpec(text), want)
	}
}

// In each lock, the project asks for lib ^1 and has 1.2.0, which has ms 2.1.2 under the name "time".
func TestEveryKindOfLockSaysTheSame(t *testing.T) {
	for _, test := range []struct{ file, text string }{
		{PackageLock, `{"packages": {"": {"dependencies": {"lib": "^1"}},
			"node_modules/lib": {"version": "1.2.0", "dependencies": {"time": "npm:ms@2"}},
			"node_modules/time": {"name": "ms", "version": "2.1.2"}}}`},
		{bunLock, `{"workspaces": {"": {"dependencies": {"lib": "^1",},},}, "packages": {
			"lib": ["lib@1.2.0", "", {"dependencies": {"time": "npm:ms@2"}}, "sha512-A"],
			"lib/time": ["ms@2.1.2", "", {}, "sha512-B"],}}`},
		{pnpmLock, "importers: {.: {dependencies: {lib: {specifier: ^1, version: 1.2.0(peer@3.0.0)}}}}\n" +
			"packages: {lib@1.2.0: {}, ms@2.1.2: {}}\n" +
			"snapshots: {lib@1.2.0(peer@3.0.0): {dependencies: {time: ms@2.1.2}}}\n"},
		{pnpmLock, "dependencies: {lib: 1.2.0_peer@3.0.0}\n" +
			"packages: {/lib/1.2.0_peer@3.0.0: {dependencies: {time: /ms/2.1.2}}, /ms/2.1.2: {}}\n"},
		{yarnLock, "# yarn lockfile v1\n\nlib@^1:\n  version \"1.2.0\"\n  dependencies:\n    time \"npm:ms@2\"\n\n" +
			"\"time@npm:ms@2\":\n  version \"2.1.2\"\n"},
		{yarnLock, "__metadata:\n  version: 8\n\n\"lib@npm:^1\":\n  version: 1.2.0\n  resolution: \"lib@npm:1.2.0\"\n" +
			"  dependencies:\n    time: \"npm:ms@2\"\n\n" +
			"\"time@npm:ms@2\":\n  version: 2.1.2\n  resolution: \"ms@npm:2.1.2\"\n"},
	} {
		lock, err := ParseLock(test.file, []byte(test.text))
		pintest.Must(t, err)
		pintest.Equal(t, test.text, lock.Direct(".", "lib", ParseSpec("^1")), "1.2.0")
		got := map[string]string{}
		for _, locked := range lock.Packages {
			got[locked.Name+"@"+locked.Version] = locked.Dependencies["time"]
		}
		pintest.Equal(t, test.text, got, map[string]string{"lib@1.2.0": "npm:ms@2.1.2", "ms@2.1.2": ""})
	}
}

func TestALockWithAMergeConflictIsAnError(t *testing.T) {
	for _, file := range LockFiles {
		if _, err := ParseLock(file, []byte("<<<<<<< HEAD\na: b\n=======\n")); err == nil {
			t.Errorf("%s was read", file)
		}
	}
}

func TestOverrides(t *testing.T) {
	overrides := ParseOverrides(map[string]string{
		"all":             "9.0.0",
		"old@<2":          "2.0.0",
		"parent@1>child":  "3.0.0",
		"**/parent/other": "4.0.0",
	})
	for _, test := range []struct{ parent, version, name, asked, want string }{
		{"any", "1.0.0", "all", "^1", "9.0.0"},
		{"any", "1.0.0", "old", "^1.4", "2.0.0"},
		{"any", "1.0.0", "old", "^3", "^3"},
		{"parent", "1.5.0", "child", "^1", "3.0.0"},
		{"parent", "2.0.0", "child", "^1", "^1"},
		{"parent", "2.0.0", "other", "^1", "4.0.0"},
		{"any", "1.0.0", "other", "^1", "^1"},
	} {
		if got := overrides.For(test.parent, test.version, test.name, ParseSpec(test.asked)); got.Text != test.want {
			t.Errorf("%+v: got %s", test, got.Text)
		}
	}
}

func TestALockedVersionCountsOnlyWhileItFits(t *testing.T) {
	for locked, want := range map[string]string{"1.2.0": "1.2.0", "2.0.0": "^1", "npm:other@1.2.0": "^1", "": "^1"} {
		pintest.Equal(t, locked, Choose("lib", ParseSpec("^1"), ParseSpec("^1"), locked).Text, want)
	}
}

func TestRegistriesInEachKindOfFile(t *testing.T) {
	for file, text := range map[string]string{
		".npmrc":  "; registry=old\r\nregistry = https://a.test\r\n@acme:registry=https://b.test\r\n",
		".yarnrc": "registry \"https://a.test\"\n\"@acme:registry\" \"https://b.test\"\n",
		".yarnrc.yml": "npmRegistryServer: https://a.test\n" +
			"npmScopes: {acme: {npmRegistryServer: https://b.test}}",
		"pnpm-workspace.yaml": "registries: {default: https://a.test, '@acme': https://b.test}",
		"bunfig.toml":         "[install]\nregistry = 'https://a.test'\nscopes.acme = {url = 'https://b.test'}",
	} {
		got, err := ParseRegistries(file, []byte(text))
		pintest.Must(t, err)
		pintest.Equal(t, file, got, map[string]string{"": "https://a.test", "@acme": "https://b.test"})
	}
}
