package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/tree"
)

// PipPath is the PYTHONPATH under which a Python runtime has pip.
const PipPath = "/usr/share/pip"

// describePython is a program that prints a hostPython as JSON.
const describePython = `import importlib.util, json, os, sys, sysconfig
pip = importlib.util.find_spec("pip")
print(json.dumps({"Version": "%d.%d.%d" % sys.version_info[:3], "Name": "python%d.%d" % sys.version_info[:2],
  "Program": os.path.realpath(sys.executable), "Library": sysconfig.get_path("stdlib"),
  "LibFolder": getattr(sys, "platlibdir", "lib"), "Pip": os.path.dirname(pip.origin) if pip else ""}))`

// hostPython is a Python that is installed on the host.
type hostPython struct {
	Version   string // such as 3.12.4
	Name      string // such as python3.12
	Program   string // the executable's real path
	Library   string // the standard library's folder
	LibFolder string // lib or lib64, whichever it looks for that library in
	Pip       string // pip's folder, if it has pip
}

// notInLibrary are the parts of the standard library's folder that a runtime goes without: the host's own packages
// and settings, byte code, tests and the graphical toolkit.
var notInLibrary = []string{
	"site-packages", "dist-packages", "__pycache__", "test", "tests", "idlelib", "tkinter",
	"_tkinter*", "turtledemo", "ensurepip", "config-3*", "sitecustomize.py", "EXTERNALLY-MANAGED",
}

// DefaultPython returns the interpreter that the user has chosen, or else the one on the PATH.
func DefaultPython() string { return cmp.Or(os.Getenv("VET_PYTHON"), "python3") }

// MachinePython returns a runtime with the host's default Python.
func (c Cache) MachinePython(ctx context.Context) (Runtime, error) {
	language, err := c.hostPython(ctx, DefaultPython())
	if err != nil {
		return Runtime{}, err
	}
	return c.runtime(ctx, language, nil)
}

// hostPython describes one of the host's interpreters, its standard library and pip.
func (c Cache) hostPython(ctx context.Context, executable string) (interpreter, error) {
	var python hostPython
	if err := hostJSON(ctx, &python, executable, "-I", "-c", describePython); err != nil {
		return interpreter{}, fmt.Errorf("this server needs Python: %w\n"+
			"  next: install it, or set VET_PYTHON to its path", err)
	}
	return interpreter{
		name:      "python",
		version:   python.Version,
		identity:  []string{python.Program, python.Library, python.Pip},
		binaries:  append(python.nativeModules(), python.Program),
		copyFiles: python.copyFiles,
		finish: func(ctx context.Context, root string) error {
			return c.compileLibrary(ctx, root, python.libraryInRuntime())
		},
	}, nil
}

// libraryInRuntime returns the absolute path that the standard library has in the runtime.
func (p hostPython) libraryInRuntime() string { return filepath.Join("/usr", p.LibFolder, p.Name) }

// nativeModules returns the standard library's compiled modules, but for Tk's, which would bring in the X libraries.
func (p hostPython) nativeModules() []string {
	modules, _ := filepath.Glob(p.Library + "/lib-dynload/*.so")
	return slices.DeleteFunc(modules, func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), "_tkinter")
	})
}

func (p hostPython) copyFiles(w *tree.Writer) error {
	if err := w.CopyFile("usr/bin/"+p.Name, p.Program); err != nil {
		return err
	}
	for _, alias := range []string{"usr/bin/python3", "usr/bin/python"} {
		if err := w.Link(alias, p.Name); err != nil {
			return err
		}
	}
	if err := copyHostFolder(w, inLayer(p.libraryInRuntime()), p.Library, notInLibrary...); err != nil {
		return err
	}
	if p.Pip == "" {
		return fmt.Errorf("%s has no pip\n  next: install it (python3-pip, or python3 -m ensurepip)", p.Program)
	}
	return copyHostFolder(w, inLayer(PipPath)+"/pip", p.Pip, "__pycache__", "*.exe")
}

// CompileCommand returns the command that compiles the Python files in folders. Its byte code stays valid without
// file times, which an image does not keep.
func CompileCommand(folders ...string) []string {
	command := []string{
		"/usr/bin/python3", "-S", "-s", "-B", "-m", "compileall", "-qq", "-f", "--invalidation-mode", "unchecked-hash",
	}
	return append(command, folders...)
}

// compileLibrary compiles the standard library and pip in root, which spares every later start from doing so.
func (c Cache) compileLibrary(ctx context.Context, root, library string) error {
	result, err := c.Sandbox.Run(ctx, sandbox.Spec{
		Task:   "compile the Python runtime",
		Layers: []string{root},
		Mounts: []sandbox.Mount{
			{Host: root + library, Path: library, Access: sandbox.Writable},
			{Host: root + PipPath, Path: PipPath, Access: sandbox.Writable},
		},
		Command: CompileCommand(library, PipPath),
		Env:     []string{"PYTHONHASHSEED=0"},
		Dir:     "/",
		Limits:  c.Limits,
	})
	if err != nil {
		return err
	}
	// compileall fails if any one file does not compile, so its output is what tells that Python ran.
	compiled, _ := filepath.Glob(root + library + "/__pycache__/os.*.pyc")
	if len(compiled) == 0 || !isFile(compiled[0]) {
		return fmt.Errorf("the copy of Python does not work: it %s%s", result.Ending, safetext.Quote(result.Stderr, 5))
	}
	return nil
}
