package pyproject

import (
	"os"
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

var linux = Environment{Python: "3.12.4", Machine: "x86_64"}

func treeWith(t *testing.T, files pintest.Files) *os.Root {
	t.Helper()
	tree, err := os.OpenRoot(pintest.Folder(t, files))
	pintest.Must(t, err)
	t.Cleanup(func() { _ = tree.Close() })
	return tree
}

// readApp reads the project in the folder app.
func readApp(t *testing.T, files pintest.Files) Project {
	t.Helper()
	project, err := Read(treeWith(t, files), "app")
	pintest.Must(t, err)
	return project
}

// named returns the start of a pyproject.toml.
func named(name string, dependencies ...string) string {
	text := "[project]\nname = '" + name + "'\ndependencies = ["
	for _, dependency := range dependencies {
		text += "'" + dependency + "', "
	}
	return text + "]\n"
}

func describe(s Source) string {
	return strings.Join(strings.Fields(string(s.Kind)+" "+s.Location+" "+s.Ref+" "+s.Commit+" "+s.Folder), " ")
}

func TestRequirementsAreGatheredFromEveryFile(t *testing.T) {
	project := readApp(t, pintest.Files{
		"app/pyproject.toml":   named("Notes", "mcp") + "requires-python = '>=3.10'\n",
		"app/tool.py":          "# /// script\n# dependencies = ['inline']\n# ///\n",
		"app/requirements.txt": "\ufeff-e .[cli]\r\n-r more/base.txt # the rest\r\n-c ../bounds.txt\r\n",
		"app/more/base.txt":    "Py_Yaml==6 \\\n  --hash=sha256:aa\n",
		"bounds.txt":           "anyio<5",
	})
	pintest.Equal(t, "Python", project.RequiresPython, ">=3.10")
	pintest.Equal(t, "requirements", project.Requirements, []string{"mcp", "inline", "Py_Yaml==6"})
	pintest.Equal(t, "constraints", project.Constraints, []string{"anyio<5"})
	pintest.Equal(t, "extras", project.OwnExtras, []string{"cli"})
	pintest.Equal(t, "hashes", project.Hashes, map[string][]string{"py-yaml": {"aa"}})
	pintest.Equal(t, "needs a build", project.NeedsBuild, false)
}

func TestAFileThatMayNameASourceIsNeverPassedOver(t *testing.T) {
	for want, files := range map[string]pintest.Files{
		"include each other too deeply": {"app/requirements.txt": "-r requirements.txt"},
		"not among the submitted files": {"app/requirements.txt": "-r ../../private.txt"},
		`the source of "lib"`:           {"app/pyproject.toml": "[tool.uv.sources]\nlib = 1"},
		"app/uv.lock":                   {"app/uv.lock": "<<<<<<< HEAD"},
		"app/Pipfile":                   {"app/Pipfile": "[packages"},
		"pyproject.toml":                {"app/pyproject.toml": "", "pyproject.toml": "[tool.uv.workspace"},
	} {
		_, err := Read(treeWith(t, files), "app")
		pintest.Fails(t, want, err, want)
	}
}

func TestEachWayToGiveADependencyItsOwnSource(t *testing.T) {
	const (
		uv      = "[tool.uv.sources]\n"
		poetry  = "[tool.poetry.dependencies]\n"
		repo    = "https://git.test/lib"
		private = "name = 'corp'\nurl = 'https://me:pw@corp.test/simple'\n"
		index   = "index https://corp.test/simple"
	)
	tests := []struct{ file, text, want string }{
		{"pyproject.toml", named("app", "My_Lib"), ""},
		{"pyproject.toml", named("app", "My_Lib @ git+"+repo+"@v1#subdirectory=src"), "git " + repo + " v1 src"},
		{"pyproject.toml", named("app", "my-lib @ file:///${PROJECT_ROOT}/../lib"), "path lib"},
		{"pyproject.toml", named("app", "my-lib @ {root:uri}/../lib"), "path lib"},
		{"pyproject.toml", uv + "'My.Lib' = {path = '../lib', editable = true}", "path lib"},
		{"pyproject.toml", uv + "my-lib = {path = '../../out'}", "path ../out"},
		{"pyproject.toml", uv + "my-lib = {git = 'git@git.test:lib', tag = 'v1'}", "git ssh://git@git.test/lib v1"},
		{"pyproject.toml", uv + "my-lib = {url = 'https://files.test/a.whl'}", "url https://files.test/a.whl"},
		{"pyproject.toml", uv + "my-lib = {index = 'corp'}\n[[tool.uv.index]]\n" + private, index},
		{
			"pyproject.toml",
			uv + "my-lib = {index = 'corp'}",
			`missing the index "corp", whose address it does not give`,
		},
		{"pyproject.toml", uv + "my-lib = {svn = 'a'}", "missing a kind of source that vet does not know"},
		{
			"pyproject.toml", uv + "my-lib = {workspace = true}",
			"missing its workspace, but what was submitted holds no such member",
		},
		{
			"pyproject.toml", uv + `my-lib = [{path = 'win', marker = "os_name == 'nt'"}, {path = '../lib'}]`,
			"path lib",
		},
		{"pyproject.toml", poetry + "my-lib = {path = '../lib', develop = true}", "path lib"},
		{"pyproject.toml", poetry + "my-lib = {git = '" + repo + "', branch = 'b'}", "git " + repo + " b"},
		{
			"pyproject.toml",
			poetry + "my-lib = {version = '1', source = 'corp'}\n[[tool.poetry.source]]\n" + private,
			index,
		},
		{"pyproject.toml", named("app", "my-lib") + poetry + "my-lib = {path = '../lib'}", "path lib"},
		{"pyproject.toml", "[tool.pdm.dev-dependencies]\ndev = ['-e file:///${PROJECT_ROOT}/../lib']", "path lib"},
		{"server.py", "# /// script\n# [tool.uv.sources]\n# my-lib = {path = '../lib'}\n# ///\n", "path lib"},
		{"Pipfile", "[packages]\nmy-lib = {path = '../lib', editable = true}", "path lib"},
		{"Pipfile", "[packages]\nmy-lib = {version = '*', index = 'corp'}\n[[source]]\n" + private, index},
		{"requirements.txt", "-e ../lib\nmy-lib", "path lib"},
		{"requirements.txt", `..\lib[cli] ; os_name == "posix"`, "path lib"},
		{"requirements.txt", "-e git+" + repo + "@v1#egg=my_lib", "git " + repo + " v1"},
		{
			"requirements.txt",
			"https://files.test/my_lib-1-py3-none-any.whl",
			"url https://files.test/my_lib-1-py3-none-any.whl",
		},
		{
			"requirements.txt",
			"my-lib @ hg+https://hg.test/a",
			"missing hg+https://hg.test/a, a kind of address that vet cannot fetch",
		},
		{"requirements.txt", "--find-links ../wheels\nmy-lib", "wheels wheels"},
		{"uv.lock", "package = [{name = 'my-lib', source = {editable = '../lib'}}]", "path lib"},
		{"uv.lock", "package = [{name = 'my-lib', source = {registry = 'https://corp.test/simple'}}]", index},
		{
			"uv.lock",
			"package = [{name = 'my-lib', source = {git = '" + repo + "?tag=v1#ab'}}]",
			"git " + repo + " v1 ab",
		},
		{"poetry.lock", "package = [{name = 'my-lib', source = {type = 'directory', url = '../lib'}}]", "path lib"},
		{
			"poetry.lock",
			"package = [{name = 'my-lib', source = {type = 'legacy', url = 'https://corp.test/simple'}}]",
			index,
		},
		{"pdm.lock", "package = [{name = 'my-lib', git = '" + repo + "', revision = 'ab'}]", "git " + repo + " ab"},
		{"pylock.toml", "packages = [{name = 'my-lib', directory = {path = '../lib'}}]", "path lib"},
		{"Pipfile.lock", `{"default": {"my-lib": {"git": "` + repo + `", "ref": "ab"}}}`, "git " + repo + " ab"},
		{"requirements.lock", "-e file:../lib\nmcp==1", "path lib"},
	}
	for _, test := range tests {
		project := readApp(t, pintest.Files{
			"app/" + test.file:                 test.text,
			"lib/pyproject.toml":               named("my_lib"),
			"wheels/my_lib-1-py3-none-any.whl": "",
		})
		pintest.Equal(t, test.file+": "+test.text, describe(project.SourceOf("my-lib", linux)), test.want)
	}
}

func TestAProjectsOwnIndexesComeBeforeThePublicOne(t *testing.T) {
	const corp = "https://corp.test"
	const entry = "\nname = 'corp'\nurl = '" + corp + "'\n"
	tests := []struct {
		file, text string
		want       []string
	}{
		{"requirements.txt", "mcp", nil},
		{"requirements.txt", "-i " + corp, []string{corp}},
		{"requirements.txt", "--index-url=https://me:pw@corp.test", []string{corp}},
		{"requirements.txt", "--extra-index " + corp, []string{corp, PublicIndex}},
		{"requirements.txt", "--extra-index-url ${CORP}", []string{"${CORP}", PublicIndex}},
		{"requirements.txt", "--no-index -f gone", []string{"app/gone", NoIndex}},
		{"pyproject.toml", "[[tool.uv.index]]" + entry, []string{corp, PublicIndex}},
		{"pyproject.toml", "[[tool.uv.index]]" + entry + "default = true", []string{corp}},
		{"pyproject.toml", "[[tool.uv.index]]" + entry + "explicit = true", nil},
		{"uv.toml", "index-url = '" + corp + "'", []string{corp}},
		{"pyproject.toml", "[[tool.poetry.source]]" + entry, []string{corp, NoIndex}},
		{"pyproject.toml", "[[tool.poetry.source]]" + entry + "priority = 'supplemental'", []string{corp, PublicIndex}},
		{"pyproject.toml", "[[tool.pdm.source]]" + entry, []string{corp, PublicIndex}},
		{"Pipfile", "[[source]]" + entry, []string{corp}},
	}
	for _, test := range tests {
		pintest.Equal(t, test.text, readApp(t, pintest.Files{"app/" + test.file: test.text}).Indexes, test.want)
	}
}

func TestAMemberHasTheSiblingsAndTheLockOfItsRoot(t *testing.T) {
	const byPath = "[tool.poetry.dependencies]\napp = {path = 'app'}\nlib = {path = 'libs/lib'}\n"
	tests := []struct{ root, ownLock, source, lock string }{
		{"[tool.uv.workspace]\nmembers = ['app', 'libs/*']", "", "path libs/lib", "uv.lock"},
		{"[tool.uv.workspace]\nmembers = ['app', 'libs/*']", "app/uv.lock", "path libs/lib", "uv.lock"},
		{"[tool.uv.workspace]\nmembers = ['*', 'libs/*']\nexclude = ['app']", "", "", ""},
		{byPath, "", "path libs/lib", "uv.lock"},
		{byPath, "app/poetry.lock", "", "app/poetry.lock"},
		{named("unrelated"), "", "", ""},
	}
	for _, test := range tests {
		files := pintest.Files{
			"pyproject.toml":          test.root,
			"uv.lock":                 "",
			"app/pyproject.toml":      named("app", "lib"),
			"libs/lib/pyproject.toml": named("Lib"),
		}
		if test.ownLock != "" {
			files[test.ownLock] = ""
		}
		project := readApp(t, files)
		pintest.Equal(t, test.root, describe(project.SourceOf("lib", linux)), test.source)
		pintest.Equal(t, test.root, append(project.Locks, Lock{})[0].File, test.lock)
	}
}

func TestLocalNeedsFollowsSiblingsAndTheLock(t *testing.T) {
	tree := treeWith(t, pintest.Files{
		"pyproject.toml":        "[tool.uv.workspace]\nmembers = ['*']",
		"uv.lock":               "package = [{name = 'public', dependencies = [{name = 'behind'}]}]",
		"app/pyproject.toml":    named("app", "lib", "public", "keys @ file:../keys"),
		"lib/pyproject.toml":    named("lib", "base"),
		"base/pyproject.toml":   named("base"),
		"behind/pyproject.toml": named("behind"),
		"unused/pyproject.toml": named("unused"),
		"keys/id_ed25519":       "",
	})
	project, err := Read(tree, "app")
	pintest.Must(t, err)
	folders, _, err := LocalNeeds(tree, project)
	pintest.Must(t, err)
	pintest.Equal(t, "folders", folders, []string{"lib", "base", "behind"})
}

func TestAnExtraMayAskForOthers(t *testing.T) {
	project := readApp(t, pintest.Files{"app/pyproject.toml": named("app", "mcp") +
		"[project.optional-dependencies]\nall = ['app[PDF_export,all]; os_name == \"posix\"']\npdf-export = ['pypdf']"})
	pintest.Equal(t, "none", project.RequirementsWith(nil), []string{"mcp"})
	pintest.Equal(t, "all", project.RequirementsWith([]string{"all"}), []string{"mcp", `pypdf; os_name == "posix"`})
}

func TestPoetryDependencies(t *testing.T) {
	for dependency, want := range map[string]string{
		`'*'`:                                   "a",
		`'1.2.3'`:                               "a==1.2.3",
		`'^1.2.3'`:                              "a>=1.2.3,==1.*",
		`'^0.2.3'`:                              "a>=0.2.3,==0.2.*",
		`'~1.2.3'`:                              "a>=1.2.3,==1.2.*",
		`'~=1.2'`:                               "a~=1.2",
		`'>= 1.2 <2'`:                           "a>=1.2,<2",
		`'^1.2 || ^2'`:                          "a>=1.2,<3",
		`{version = '>1', extras = ['x', 'y']}`: "a[x,y]>1",
		`{version = '>1', optional = true}`:     "",
		`{version = '*', platform = 'win32'}`:   `a; sys_platform == "win32"`,
		`{version = '*', markers = "os_name == 'nt'", python = '<3.11'}`: `a; ` +
			`(os_name == 'nt') and (python_version < "3.11")`,
		`[{version = '1', python = '<3.9'}, {version = '2', python = '>=3.9.1'}]`: `a==1; ` +
			`python_version < "3.9"` + "\n" +
			`a==2; python_full_version >= "3.9.1"`,
	} {
		file := "[tool.poetry.dependencies]\npython = '^3.10'\na = " + dependency
		project := readApp(t, pintest.Files{"app/pyproject.toml": file})
		pintest.Equal(t, dependency, strings.Join(project.Requirements, "\n"), want)
		pintest.Fails(t, dependency, CheckRequirements(project.Requirements), "")
	}
}
