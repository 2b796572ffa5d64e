package build

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
	"vet.invalid/vet/reports"
)

func projectOf(project pyproject.Project) pythonProject { return pythonProject{Project: project} }

// wheelWith returns a wheel that has nothing but some metadata.
func wheelWith(t *testing.T, metadata string) string {
	t.Helper()
	var wheel strings.Builder
	archive := zip.NewWriter(&wheel)
	pintest.Must(t, archive.AddFS(fstest.MapFS{"a-1.dist-info/METADATA": {Data: []byte(metadata)}}))
	pintest.Must(t, archive.Close())
	return wheel.String()
}

func TestReadRunner(t *testing.T) {
	for command, want := range map[string]string{
		"uv run server.py":                            "python server.py",
		"uv --directory /app run notes":               "notes",
		"uv run --with mcp --quiet notes -v":          "notes -v | mcp",
		"uv run --with mcp[a,b]>=1,<2,httpx -m notes": "python -m notes | mcp[a,b]>=1,<2 | httpx",
		"uv run --index=corp=https://a.test notes":    "notes | --extra-index-url https://a.test",
		"uv run --with-requirements /app/r.txt a.py":  "python a.py | --requirement r.txt",
		"poetry run python -m notes":                  "python -m notes",
		"uv --quiet run":                              "uv --quiet run",
		"python run server.py":                        "python run server.py",
	} {
		run := readRunner(strings.Fields(command))
		got := append([]string{strings.Join(run.command, " ")}, run.lines...)
		pintest.Equal(t, command, strings.Join(got, " | "), want)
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
		pintest.Equal(t, fmt.Sprint(files), strings.Join(appWith(t, files).guessPythonCommand("."), " "), want)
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
		locked      string
		want        string
	}{
		{"my-lib", "", "my-lib-1.10.zip"},
		{"My_Lib[x] (<1.10)", "", "my-lib-1.9.tar.gz"},
		{"My_Lib", "1.9", "my-lib-1.9.tar.gz"},
		{"my-lib>=2", "", ""},
	}
	for _, test := range tests {
		r := &resolver{lock: pyproject.NewLock("")}
		r.lock.Add("my-lib", pyproject.Locked{Version: test.locked})
		r.runtime.Version = "3.12.4"
		requirement, _ := pyproject.ParseRequirement(test.requirement)
		chosen, _ := r.chooseSource(files, requirement.Name, requirement.Specifiers)
		pintest.Equal(t, test.requirement, chosen.Filename, test.want)
	}
}

func TestResolveProjectLocksEachWheel(t *testing.T) {
	const ownWheel = "my_notes-1.0-py3-none-any.whl"
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("mcp")))
	b, fake := builderWith(t, nil)
	fake.act = func(spec sandbox.Spec) string {
		switch spec.Task {
		case "run the build of the package":
			pintest.Write(t, spec.Mounts[2].Host, pintest.Files{ownWheel: wheelWith(t, "")})
		case "resolve its dependencies":
			pintest.Write(t, spec.Mounts[0].Host, pintest.Files{ownWheel: "", "MCP-2.0-py3-none-any.whl": "mcp"})
		}
		return ""
	}
	resolved, err := b.resolveProject(t.Context(), projectOf(pyproject.Project{NeedsBuild: true}))
	pintest.Must(t, err)
	pintest.Equal(t, "steps", fake.tasks, []string{
		"fetch the build tools of the package (online)",
		"run the build of the package",
		"resolve its dependencies (online)",
	})
	pintest.Equal(t, "lock", resolved.Lock, `pypi "mcp" "2.0" "`+hash+`"
pypi "my-notes" "1.0" "its own files"
`)
	want := []reports.Package{{Ecosystem: reports.PyPI, Name: "mcp", Version: "2.0", Hash: "sha256:" + hash}}
	pintest.Equal(t, "dependencies", resolved.Dependencies, want)

	otherHash := pyproject.Project{Requirements: []string{"mcp"}, Hashes: map[string][]string{"mcp": {"aa"}}}
	_, err = b.resolveProject(t.Context(), projectOf(otherHash))
	pintest.Fails(t, "another hash", err, "mcp from the index has a hash that the lock file does not list")
	_, err = b.resolveProject(t.Context(), projectOf(pyproject.Project{RequiresPython: ">=3.13"}))
	pintest.Equal(t, "requires-python calls for another Python", errors.Is(err, errWrongPython), true)
}

func TestAProjectIsInstalledInPlace(t *testing.T) {
	app := appWith(t, pintest.Files{"lib/notes/__init__.py": "", ".venv/stale": ""})
	venv, err := newVirtualEnv(app, "3.12.4")
	pintest.Must(t, err)
	project := pyproject.Project{Name: "My.Notes", Scripts: map[string]string{"serve": "notes.cli:main"}}
	result, err := venv.withProjectInPlace(Result{}, project, ".")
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
