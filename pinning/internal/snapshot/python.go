package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/tree"
)

// PipPath is the PYTHONPATH under which a Python runtime has pip.
const PipPath = "/usr/share/pip"

const describePython = `import importlib.util, json, os, sys, sysconfig
pip = importlib.util.find_spec("pip")
print(json.dumps({"Version": "%d.%d.%d" % sys.version_info[:3], "Name": "python%d.%d" % sys.version_info[:2],
  "Program": os.path.realpath(sys.executable), "Library": sysconfig.get_path("stdlib"),
  "LibFolder": getattr(sys, "platlibdir", "lib"), "Pip": os.path.dirname(pip.origin) if pip else ""}))`

type python struct{ Version, Name, Program, Library, LibFolder, Pip string }

// DefaultPython is the interpreter that is tried first.
func DefaultPython() string { return cmp.Or(os.Getenv("VET_PYTHON"), "python3") }

var minorVersion = regexp.MustCompile(`python3\.(\d+)$`)

// NewestPython returns the newest interpreter on the host, for packages that
// refuse the default one. It returns nothing if the user has chosen one.
func NewestPython() (program string) {
	if os.Getenv("VET_PYTHON") != "" {
		return ""
	}
	home, _ := os.UserHomeDir()
	folders := append([]string{
		cmp.Or(os.Getenv("PYENV_ROOT"), home+"/.pyenv") + "/versions/*/bin", home + "/.local/share/uv/python/*/bin",
	}, filepath.SplitList(os.Getenv("PATH"))...)
	newest := 0
	for _, folder := range folders {
		files, _ := filepath.Glob(folder + "/python3.*")
		for _, file := range files {
			if match := minorVersion.FindStringSubmatch(file); match != nil && filepath.IsAbs(file) {
				if minor, _ := strconv.Atoi(match[1]); minor > newest {
					newest, program = minor, file
				}
			}
		}
	}
	return program
}

// Python returns a runtime with one of the host's interpreters, its standard library and pip.
func (c Cache) Python(ctx context.Context, program string, programs []string) (Runtime, error) {
	var py python
	out, err := ask(ctx, program, "-I", "-c", describePython)
	if err == nil {
		err = json.Unmarshal(out, &py)
	}
	if err != nil {
		return Runtime{}, fmt.Errorf("this server needs Python: %w\n  next: install it, or set VET_PYTHON to its path", err)
	}
	library := filepath.Join("usr", py.LibFolder, py.Name)
	return c.runtime(ctx, interpreter{
		name: "python", version: py.Version, identity: []string{py.Program, py.Library, py.Pip},
		add: func(w *tree.Writer) ([]string, error) {
			modules, _ := filepath.Glob(py.Library + "/lib-dynload/*.so")
			return append(slices.DeleteFunc(modules, isTkModule), py.Program), errors.Join(
				w.CopyFile("usr/bin/"+py.Name, py.Program), w.Link("usr/bin/python3", py.Name), w.Link("usr/bin/python", py.Name),
				copyTree(w, library, py.Library, "site-packages", "dist-packages", "__pycache__", "test", "tests", "idlelib", "tkinter",
					"_tkinter*", "turtledemo", "ensurepip", "config-3*", "sitecustomize.py", "EXTERNALLY-MANAGED"),
				addPip(w, py))
		},
		finish: func(ctx context.Context, root string) error { return c.compileLibrary(ctx, root, "/"+library) },
	}, programs)
}

// isTkModule picks out the one module that would bring in the X libraries.
func isTkModule(file string) bool { return strings.HasPrefix(filepath.Base(file), "_tkinter") }

func addPip(w *tree.Writer, py python) error {
	if py.Pip == "" {
		return fmt.Errorf("%s has no pip\n  next: install it (python3-pip, or python3 -m ensurepip)", py.Program)
	}
	return copyTree(w, PipPath[1:]+"/pip", py.Pip, "__pycache__", "*.exe")
}

// CompileCommand makes byte code that stays valid without file times, which an image does not keep.
func CompileCommand(folders ...string) []string {
	return append([]string{"/usr/bin/python3", "-S", "-s", "-B", "-m", "compileall", "-qq", "-f", "--invalidation-mode", "unchecked-hash"}, folders...)
}

// compileLibrary spares every later start from compiling the standard library again.
func (c Cache) compileLibrary(ctx context.Context, root, library string) error {
	spec := sandbox.Spec{
		Task: "compile the Python runtime", Layers: []string{root}, Dir: "/", Limits: c.Limits,
		Command: CompileCommand(library, PipPath), Env: []string{"PYTHONHASHSEED=0"},
	}
	for _, folder := range []string{library, PipPath} {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: root + folder, Path: folder, Access: sandbox.Writable})
	}
	result, err := c.Sandbox.Run(ctx, spec)
	if err == nil && !fileExists(firstMatch(root+library+"/__pycache__/os.*.pyc")) {
		err = fmt.Errorf("the copy of Python does not work: it %s%s", result.Ending, safetext.Quote(result.Stderr, 5))
	}
	return err
}

func firstMatch(pattern string) string {
	matches, _ := filepath.Glob(pattern)
	return cmp.Or(matches...)
}
