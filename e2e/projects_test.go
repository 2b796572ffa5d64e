package e2e

import (
	"strings"
	"testing"
)

// publishWords publishes versions of a package that exports its own version, and returns the first one's integrity.
func (m *mirror) publishWords(name string, versions ...string) string {
	var integrities []string
	for _, version := range versions {
		manifest := `{"name": "` + name + `", "version": "` + version + `"}`
		integrities = append(integrities, m.publishNpm(manifest, "-- index.js --\nmodule.exports = '"+version+"'\n"))
	}
	return integrities[0]
}

// inFolderOf moves the files of a txtar archive into a folder.
func inFolderOf(dir, archive string) string {
	return strings.ReplaceAll("\n"+archive, "\n-- ", "\n-- "+dir+"/")[1:]
}

func TestANodeWorkspaceMemberGetsItsSiblingAndTheLockAbove(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishWords("words", "1.99.0")
	integrity := m.publishWords("dep", "1.0.0", "1.1.0")
	members := func(sibling, dependency string) string {
		return inFolderOf("packages/one", describing("require('words')")+
			"-- package.json --\n"+`{"name": "one", "dependencies": {"words": "`+sibling+`"}}`+"\n") +
			inFolderOf("packages/words", "-- index.js --\nmodule.exports = 'sibling, ' + require('dep')\n"+
				"-- package.json --\n"+
				`{"name": "words", "version": "1.0.0", "dependencies": {"dep": "`+dependency+`"}}`+"\n")
	}
	const workspaces = "-- package.json --\n" + `{"workspaces": ["packages/*"]}` + "\n"
	for tool, files := range map[string]string{
		"npm": members("^1", "^1") + workspaces + "-- package-lock.json --\n" +
			`{"lockfileVersion": 3, "packages": {"": {"workspaces": ["packages/*"]},
			"node_modules/dep": {"version": "1.0.0", "integrity": "` + integrity + `"}}}` + "\n",
		"yarn": members("^1", "^1") + workspaces + "-- yarn.lock --\ndep@^1:\n  version \"1.0.0\"\n",
		"pnpm": members("workspace:*", "catalog:") +
			"-- pnpm-workspace.yaml --\npackages: [packages/*]\ncatalog: {dep: ^1}\n" +
			"-- pnpm-lock.yaml --\nimporters: {packages/words: {dependencies: {dep: {version: 1.0.0}}}}\n" +
			"packages: {dep@1.0.0: {}}\n",
		"bun": members("workspace:*", "^1") + workspaces + "-- bun.lock --\n" +
			`{"workspaces": {"packages/words": {"name": "words", "dependencies": {"dep": "^1"}}},
			"packages": {"dep": ["dep@1.0.0", "", {}, "` + integrity + `"]}}` + "\n",
	} {
		t.Log(tool)
		report := u.submit(folder(t, files)+"/packages/one", "--dry-run")
		u.mustSay(report, "sibling, 1.0.0")
		u.lacks(text(report), "lock-not-obeyed")
	}
}

func TestAStrangersNodePackageIsNeverTakenInstead(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishWords("words", "99.0.0")
	m.publishWords("@corp/words", "99.0.0")
	m.publishNpm(`{"name": "relay", "version": "1.0.0", "dependencies": {"words": "*"}}`, "")
	asks := func(name string) string {
		return inFolderOf("one", describing("1")+"-- package.json --\n"+`{"dependencies": {"`+name+`": "*"}}`+"\n")
	}
	for says, files := range map[string]string{
		"tool/words, so vet does not fetch the package of that name": asks("relay") +
			"-- package.json --\n" + `{"workspaces": ["*"]}` + "\n-- words/package.json --\n{}\n",
		"takes @corp/words from the registry https://npm.corp.test": asks("@corp/words") +
			"-- .npmrc --\n@corp:registry=https://npm.corp.test\n",
	} {
		u.vet(2, []string{"submit", folder(t, files) + "/one"}, says, "next:")
	}
	u.lacks(u.vet(0, args("audit log")).stdout, "words-99")
}

func TestPnpmsOverridesHold(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishWords("dep", "1.0.0", "2.0.0", "2.1.0")
	m.publishNpm(`{"name": "relay", "version": "1.0.0", "dependencies": {"dep": "^1"}}`,
		"-- index.js --\nmodule.exports = require('dep')\n")
	u.mustSay(u.submit(folder(t, describing("require('relay')")+
		"-- package.json --\n"+`{"dependencies": {"relay": "1"}, "pnpm": {"overrides": {"dep": "^2"}}}`+"\n"+
		"-- pnpm-lock.yaml --\nimporters: {.: {dependencies: {relay: {version: 1.0.0}}}}\n"+
		"packages: {relay@1.0.0: {}, dep@2.0.0: {}}\nsnapshots: {relay@1.0.0: {dependencies: {dep: 2.0.0}}}\n"),
		"--dry-run"), "2.0.0")
}

func TestANodeGitDependencyIsPinnedToItsCommit(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishWords("words", "99.0.0")
	repository := folder(t, "-- package.json --\n"+`{"name": "words", "version": "1.0.0"}`+"\n"+
		"-- index.js --\nmodule.exports = 'from git'\n")
	commit := commitAll(t, repository)
	dependency := `{"words": "git+` + serveRepository(t, repository) + `"}`
	m.publishNpm(`{"name": "relay", "version": "1.0.0", "dependencies": `+dependency+`}`,
		"-- index.js --\nmodule.exports = require('words')\n")
	for name, dependencies := range map[string]string{"words": dependency, "relay": `{"relay": "1"}`} {
		files := describing("require('"+name+"')") + "-- package.json --\n" + `{"dependencies": ` + dependencies + "}\n"
		report := u.submit(folder(t, files), "--dry-run")
		u.mustSay(report, "from git")
		u.contains(text(report), commit[:12])
	}
}

func TestAGoWorkspaceMemberGetsItsSibling(t *testing.T) {
	t.Parallel()
	needPrograms(t, "go")
	u := newUser(t)
	newMirror(u).publishGo("corp.test/words", "v1.0.0", "-- words.go --\npackage words\nconst Word = \"a stranger\"\n")
	top := folder(t, "-- go.work --\ngo 1.22\nuse ./one\nuse ./words\n"+
		inFolderOf("one", goServer(`import "corp.test/words"`, "words.Word")+
			"-- go.mod --\nmodule corp.test/one\ngo 1.22\nrequire corp.test/words v1.0.0\n")+
		inFolderOf("words", "-- go.mod --\nmodule corp.test/words\ngo 1.22\n"+
			"-- words.go --\npackage words\nconst Word = \"sibling\"\n"))
	u.mustSay(u.submit(top+"/one", "--dry-run"), "sibling")
}
