package build

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/reports"
)

func TestReadPythonProject(t *testing.T) {
	project, err := appWith(t, pintest.Files{
		"pyproject.toml":   "[project]\nname = 'Notes'\nrequires-python = '>=3.10'\ndependencies = ['mcp']\n",
		"tool.py":          "# /// script\n# dependencies = ['inline']\n# ///\n",
		"requirements.txt": "--index-url https://other.test\n-e .\n-r more/base.txt # the rest\n",
		"more/base.txt":    "Py_Yaml==6 \\\n  --hash=sha256:aa\n",
		"uv.lock": `package = [{name = "notes", version = "1"},
			{name = "mcp", version = "1.10", wheels = [{hash = "sha256:bb"}]}, {name = "mcp", version = "1.9"},
			{name = "anyio", version = "4"}]`,
	}).readPythonProject()
	pintest.Must(t, err)
	pintest.Equal(t, "Python", project.requiresPython, ">=3.10")
	pintest.Equal(t, "requirements", project.requirements, []string{"mcp", "inline", "Py_Yaml==6"})
	pintest.Equal(t, "constraints", project.locked.constraints(), []string{"anyio==4", "mcp<=1.10"})
	pintest.Equal(t, "hashes of py-yaml", project.locked["py-yaml"].hashes, []string{"aa"})
	pintest.Equal(t, "hashes of mcp", project.locked["mcp"].hashes, []string{"bb"})
	pintest.Equal(t, "needsBuild", project.needsBuild, false)

	_, err = appWith(t, pintest.Files{"requirements.txt": "-r requirements.txt"}).readPythonProject()
	pintest.Fails(t, "a cycle", err, "include each other too deeply")
}

func TestPoetryDependencies(t *testing.T) {
	for dependency, want := range map[string]string{
		`'*'`:                                   "a",
		`'1.2.3'`:                               "a==1.2.3",
		`'^1.2.3'`:                              "a>=1.2.3,==1.*",
		`'^0.2.3'`:                              "a>=0.2.3,==0.2.*",
		`'~1.2.3'`:                              "a>=1.2.3,==1.2.*",
		`'~=1.2'`:                               "a~=1.2",
		`{version = '>1', extras = ['x', 'y']}`: "a[x,y]>1",
		`{version = '>1', optional = true}`:     "",
		`{path = '../a'}`:                       "a @ a path or URL",
	} {
		file := "[tool.poetry.dependencies]\npython = '^3.10'\na = " + dependency
		project, err := appWith(t, pintest.Files{"pyproject.toml": file}).readPythonProject()
		pintest.Must(t, err)
		pintest.Equal(t, dependency, strings.Join(project.requirements, "\n"), want)
	}
}

func TestOnlyPackagesOfTheIndexMayBeRequired(t *testing.T) {
	for _, requirement := range []string{"mcp", "zope.tarball", `mcp[cli] (>=1.2,<2) ; os_name == "posix"`} {
		pintest.Fails(t, requirement, checkRequirements([]string{requirement}), "")
	}
	for _, requirement := range []string{"a @ https://files.test/a", "./a", "-e a", "a-1.tar.gz", "a.whl[x]"} {
		pintest.Fails(t, requirement, checkRequirements([]string{requirement}), "is not a package of the index")
	}
}

func TestWithoutRunner(t *testing.T) {
	for command, want := range map[string]string{
		"uv run server.py":                   "python server.py",
		"uv --directory /app run notes":      "notes",
		"uv run --with mcp --quiet notes -v": "notes -v",
		"poetry run python -m notes":         "python -m notes",
		"uv --quiet run":                     "uv --quiet run",
		"python run server.py":               "python run server.py",
	} {
		pintest.Equal(t, command, strings.Join(withoutRunner(strings.Fields(command)), " "), want)
	}
}

func TestGuessPythonCommand(t *testing.T) {
	for want, files := range map[string]pintest.Files{
		"python /app/main.py":      {"main.py": "", "my_server.py": ""},
		"python /app/my_server.py": {"util.py": "", "my_server.py": ""},
		"python /app/notes.py":     {"notes.py": ""},
		"python -m notes":          {"setup.py": "", "src/notes/__main__.py": ""},
		"":                         {"a.py": "", "b.py": ""},
	} {
		pintest.Equal(t, fmt.Sprint(files), strings.Join(appWith(t, files).guessPythonCommand(), " "), want)
	}
}

func TestChooseSource(t *testing.T) {
	files := []proxy.Distribution{
		{Filename: "my-lib-1.9.tar.gz"},
		{Filename: "my-lib-1.10.zip"},
		{Filename: "my-lib-2.0.tar.gz", RequiresPython: ">=3.13"},
		{Filename: "my_lib-3.0-py3-none-any.whl"},
	}
	tests := []struct {
		requirement string
		locked      pythonLock
		want        string
	}{
		{"my-lib", nil, "my-lib-1.10.zip"},
		{"My_Lib[x] (<1.10)", nil, "my-lib-1.9.tar.gz"},
		{"My_Lib", pythonLock{"my-lib": {versions: []string{"1.9"}}}, "my-lib-1.9.tar.gz"},
		{"my-lib>=2", nil, ""},
	}
	for _, test := range tests {
		r := &resolver{locked: test.locked}
		r.runtime.Version = "3.12.4"
		name, specifiers := splitRequirement(test.requirement)
		chosen, _ := r.chooseSource(files, name, specifiers)
		pintest.Equal(t, test.requirement, chosen.Filename, test.want)
	}
}

func TestResolveProjectLocksEachWheel(t *testing.T) {
	const ownWheel = "my_notes-1.0-py3-none-any.whl"
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("mcp")))
	b, fake := builderWith(t, nil)
	fake.act = func(spec sandbox.Spec) string {
		switch spec.Task {
		case "build the package from source":
			pintest.Write(t, spec.Mounts[2].Host, pintest.Files{ownWheel: ""})
		case "resolve its dependencies":
			pintest.Write(t, spec.Mounts[0].Host, pintest.Files{ownWheel: "", "MCP-2.0-py3-none-any.whl": "mcp"})
		}
		return ""
	}
	resolved, err := b.resolveProject(t.Context(), pythonProject{needsBuild: true})
	pintest.Must(t, err)
	pintest.Equal(t, "steps", fake.tasks, []string{
		"fetch the build tools of the package (online)",
		"build the package from source",
		"resolve its dependencies (online)",
	})
	pintest.Equal(t, "lock", resolved.Lock, `pypi "mcp" "2.0" "`+hash+`"
pypi "my-notes" "1.0" "its own files"
`)
	want := []reports.Package{{Ecosystem: reports.PyPI, Name: "mcp", Version: "2.0", Hash: "sha256:" + hash}}
	pintest.Equal(t, "dependencies", resolved.Dependencies, want)

	otherHash := pythonLock{"mcp": {hashes: []string{"aa"}}}
	_, err = b.resolveProject(t.Context(), pythonProject{requirements: []string{"mcp"}, locked: otherHash})
	pintest.Fails(t, "another hash", err, "mcp from the index has a hash that the lock file does not list")
	pintest.Equal(t, "a hash calls for another Python", needsOtherPython(err), false)
	_, err = b.resolveProject(t.Context(), pythonProject{requiresPython: ">=3.13"})
	pintest.Equal(t, "requires-python calls for another Python", needsOtherPython(err), true)
}

func TestAProjectIsInstalledInPlace(t *testing.T) {
	app := appWith(t, pintest.Files{"lib/notes/__init__.py": "", ".venv/stale": ""})
	venv, err := newVirtualEnv(app, "3.12.4")
	pintest.Must(t, err)
	project := pythonProject{name: "My.Notes", scripts: map[string]string{"serve": "notes.cli:main"}}
	result, err := venv.withProjectInPlace(Result{}, project)
	pintest.Must(t, err)
	pintest.Equal(t, "command", result.Command, []string{"/app/.venv/bin/serve"})
	const site = "lib/python3.12/site-packages/"
	pintest.Equal(t, "files", pintest.Read(t, app.Name()+"/.venv"), pintest.Files{
		"pyvenv.cfg":  "home = /usr/bin\ninclude-system-site-packages = false\n",
		"lib64":       "-> lib",
		"bin/python":  "-> /usr/bin/python3",
		"bin/python3": "-> /usr/bin/python3",
		"bin/serve": "#!/app/.venv/bin/python\nimport importlib, sys\n" +
			"sys.exit(importlib.import_module(\"notes.cli\").main())\n",
		site + "_project.pth":                  "/app\n/app/src\n/app/lib\n",
		site + "my_notes-0.dist-info/METADATA": "Metadata-Version: 2.1\nName: My.Notes\nVersion: 0\n",
	})
}

func TestADistributionDescribesTheServer(t *testing.T) {
	const info = "site/my_notes-1.2.dist-info/"
	venv := virtualEnv{sitePackages: "site", app: appWith(t, pintest.Files{
		info + "METADATA": "Version: 1.2\nSummary: Takes notes\n",
		info + "RECORD":   "../bin/notes,,\nnotes/cli/__main__.py,sha256=x,1\n",
	})}
	result, err := venv.withDistribution(Result{}, "My.Notes")
	pintest.Must(t, err)
	pintest.Equal(t, "result", result, Result{
		Name:        "my-notes",
		Version:     "1.2",
		Description: "Takes notes",
		Command:     []string{"python", "-m", "notes.cli"},
		Own:         []string{"site/notes/cli/__main__.py"},
	})
	pintest.Write(t, venv.app.Name(), pintest.Files{info + "entry_points.txt": "[console_scripts]\nnotes = a:b\n"})
	result, err = venv.withDistribution(Result{}, "my-notes")
	pintest.Must(t, err)
	pintest.Equal(t, "a console script", result.Command, []string{"/app/.venv/bin/notes"})
}
