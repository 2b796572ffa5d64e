package build

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/mail"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/pyproject"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
)

const (
	venvFolder = ".venv"
	venvBin    = venvFolder + "/bin"
	venvPython = sandbox.App + "/" + venvBin + "/python"
)

// virtualEnv is the virtual environment in App.
type virtualEnv struct {
	app          App
	sitePackages string // relative to app
}

// virtualEnvIn returns where app's environment is, for a version of Python such as 3.12.4.
func virtualEnvIn(app App, version string) virtualEnv {
	majorAndMinor := version[:strings.LastIndexByte(version, '.')]
	return virtualEnv{app: app, sitePackages: venvFolder + "/lib/python" + majorAndMinor + "/site-packages"}
}

// newVirtualEnv makes an empty environment, in place of any that is there.
func newVirtualEnv(app App, version string) (virtualEnv, error) {
	venv := virtualEnvIn(app, version)
	if err := app.RemoveAll(venvFolder); err != nil {
		return virtualEnv{}, err
	}
	for _, dir := range []string{venvBin, venv.sitePackages} {
		if err := app.MkdirAll(dir, 0o755); err != nil {
			return virtualEnv{}, err
		}
	}
	if err := app.Symlink("lib", venvFolder+"/lib64"); err != nil {
		return virtualEnv{}, err
	}
	for _, name := range []string{"python", "python3"} {
		if err := app.Symlink("/usr/bin/python3", venvBin+"/"+name); err != nil {
			return virtualEnv{}, err
		}
	}
	const config = "home = /usr/bin\ninclude-system-site-packages = false\n"
	return venv, app.WriteFile(venvFolder+"/pyvenv.cfg", []byte(config), 0o644)
}

// installOnlyWheels is installWheels for an App that is to hold nothing else, and so may come from the cache.
func (b builder) installOnlyWheels(ctx context.Context, wheels wheelSet) (virtualEnv, error) {
	var inputs strings.Builder
	fmt.Fprintf(&inputs, "%q %q %q\n", pipInstall(), pipEnv, recompileCommand(venvFolder))
	for _, filename := range wheels.filenames {
		hash, err := tree.HashFile(filepath.Join(wheels.dir, filename))
		if err != nil {
			return virtualEnv{}, err
		}
		fmt.Fprintf(&inputs, "wheel %q %s\n", filename, hash)
	}
	install := func() error {
		_, err := b.installWheels(ctx, wheels)
		return err
	}
	if err := b.installOrReuse(ctx, wholeInstall{inputs: inputs.String(), run: install}); err != nil {
		return virtualEnv{}, err
	}
	return virtualEnvIn(b.App, b.runtime.Version), nil
}

// installWheels makes a virtual environment that holds exactly these wheels.
func (b builder) installWheels(ctx context.Context, wheels wheelSet) (virtualEnv, error) {
	venv, err := newVirtualEnv(b.App, b.runtime.Version)
	if err != nil || len(wheels.filenames) == 0 {
		return venv, err
	}
	if err := wheels.checkSize(); err != nil {
		return virtualEnv{}, err
	}
	install := pipInstall()
	for _, filename := range wheels.filenames {
		install = append(install, wheelsPath+"/"+filename)
	}
	_, err = b.run(ctx, step{
		task:    "install its dependencies",
		command: install,
		env:     pipEnv,
		mounts:  []sandbox.Mount{b.App.mount(), {Host: wheels.dir, Path: wheelsPath}},
	})
	if err != nil {
		return virtualEnv{}, err
	}
	_, err = b.run(ctx, step{task: "compile its dependencies", command: recompileCommand(inApp(venv.sitePackages))})
	return venv, err
}

// pipInstall still lacks its wheels. pip installs for the interpreter that runs it, which starts before any .pth file
// is there.
func pipInstall() []string {
	return pip(venvPython, "install", "--no-index", "--no-deps", "--no-compile", "--no-warn-script-location")
}

// recompileCommand replaces all byte code in a folder, since what came in a wheel need not match the source that
// is scanned. A file that does not compile is no error.
func recompileCommand(dir string) []string {
	const script = `find "$0" -name __pycache__ -prune -exec rm -rf {} + && { "$@"; true; }`
	return append([]string{"sh", "-c", script, dir}, snapshot.CompileCommand(dir)...)
}

// withProjectInPlace does what an editable install would, without running a build backend. It returns result with
// the project's console script as its command, unless it has one.
func (v virtualEnv) withProjectInPlace(result Result, project pyproject.Project, member string) (Result, error) {
	importPath := []string{inApp(member), inApp(path.Join(member, "src"))}
	scripts := slices.Sorted(maps.Keys(project.Scripts))
	for _, name := range scripts {
		match := entryPoint.FindStringSubmatch(project.Scripts[name])
		if match == nil || strings.Contains(name, "/") {
			const message = "pyproject.toml: the script %q must have the form name = \"module:function\""
			return Result{}, fmt.Errorf(message, name)
		}
		module := match[1]
		importPath = append(importPath, v.app.foldersWithModule(member, module)...)
		if err := v.writeConsoleScript(name, module, match[2]); err != nil {
			return Result{}, err
		}
	}
	lines := strings.Join(slices.Compact(importPath), "\n") + "\n"
	if err := v.app.WriteFile(v.sitePackages+"/_project.pth", []byte(lines), 0o644); err != nil {
		return Result{}, err
	}
	if err := v.writeMetadata(project); err != nil {
		return Result{}, err
	}
	if script := chooseProgram(scripts, project.Name); script != "" && len(result.Command) == 0 {
		result.Command = consoleScriptCommand(script)
	}
	return result, nil
}

// entryPoint matches notes.server:main.
var entryPoint = regexp.MustCompile(`^([\w.]+)\s*:\s*([\w.]+)`)

// foldersWithModule returns the folders in member from which a module can be imported, as the sandbox sees them.
func (a App) foldersWithModule(member, module string) []string {
	top, _, _ := strings.Cut(module, ".")
	var folders []string
	for _, file := range a.glob(path.Join(member, "*", top, "__init__.py"), path.Join(member, "*", top+".py")) {
		folders = append(folders, inApp(path.Dir(strings.TrimSuffix(file, "/__init__.py"))))
	}
	return folders
}

func (v virtualEnv) writeConsoleScript(name, module, function string) error {
	const template = "#!%s\nimport importlib, sys\nsys.exit(importlib.import_module(%q).%s())\n"
	return v.app.WriteFile(venvBin+"/"+name, fmt.Appendf(nil, template, venvPython, module, function), 0o755)
}

func consoleScriptCommand(name string) []string { return []string{inApp(venvBin + "/" + name)} }

// writeMetadata makes a project look installed, since servers ask importlib.metadata for their own version.
func (v virtualEnv) writeMetadata(project pyproject.Project) error {
	if !pyproject.IsName(project.Name) {
		return nil
	}
	distInfo := v.sitePackages + "/" + strings.ReplaceAll(normalName(project.Name), "-", "_") + "-0.dist-info"
	if err := v.app.MkdirAll(distInfo, 0o755); err != nil {
		return err
	}
	version := cmp.Or(project.Version, "0")
	metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", project.Name, version)
	return v.app.WriteFile(distInfo+"/METADATA", []byte(metadata), 0o644)
}

// withDistribution returns result with the name, version and files of an installed distribution, and with its
// command too, unless result has one.
func (v virtualEnv) withDistribution(result Result, name string) (Result, error) {
	distInfo, found := v.findDistInfo(name)
	if !found {
		return Result{}, fmt.Errorf("the install left no distribution called %s", name)
	}
	result.Name = normalName(name)
	text := v.app.text(distInfo + "/METADATA")
	if metadata, err := mail.ReadMessage(strings.NewReader(text + "\n")); err == nil {
		result.Version = metadata.Header.Get("Version")
		result.Description = metadata.Header.Get("Summary")
	}
	files := v.recordedFiles(distInfo)
	result.Own = append(result.Own, files...)
	if len(result.Command) > 0 {
		return result, nil
	}
	if scripts := v.consoleScripts(distInfo); len(scripts) > 0 {
		result.Command = consoleScriptCommand(chooseProgram(scripts, name))
	} else if module := v.runnableModule(files); module != "" {
		result.Command = []string{"python", "-m", module}
	}
	return result, nil
}

// findDistInfo returns the folder that describes a distribution, such as notes_mcp-1.0.dist-info.
func (v virtualEnv) findDistInfo(name string) (distInfo string, found bool) {
	for _, dir := range v.app.glob(v.sitePackages + "/*.dist-info") {
		distribution, _, _ := strings.Cut(path.Base(dir), "-")
		if normalName(distribution) == normalName(name) {
			return dir, true
		}
	}
	return "", false
}

// InstalledMetadata returns the METADATA of a distribution in App's virtual environment, or nothing.
func (a App) InstalledMetadata(name string) pyproject.Metadata {
	distInfo, found := virtualEnv{app: a, sitePackages: venvFolder + "/lib/python*/site-packages"}.findDistInfo(name)
	if !found {
		return ""
	}
	return pyproject.Metadata(a.text(distInfo + "/METADATA"))
}

// recordedFiles returns the files that a distribution has put in site-packages, relative to App.
func (v virtualEnv) recordedFiles(distInfo string) []string {
	var files []string
	for line := range strings.Lines(v.app.text(distInfo + "/RECORD")) {
		name, _, _ := strings.Cut(line, ",")
		if file := path.Join(v.sitePackages, name); strings.HasPrefix(file, v.sitePackages+"/") {
			files = append(files, file)
		}
	}
	return files
}

func (v virtualEnv) consoleScripts(distInfo string) []string {
	text := v.app.text(distInfo + "/entry_points.txt")
	entryPoints, err := ini.LoadSources(ini.LoadOptions{KeyValueDelimiters: "="}, []byte(text))
	if err != nil {
		return nil
	}
	return entryPoints.Section("console_scripts").KeyStrings()
}

// runnableModule returns the first package among files that "python -m" can run, if any.
func (v virtualEnv) runnableModule(files []string) string {
	for _, file := range files {
		relative := strings.TrimPrefix(file, v.sitePackages+"/")
		if dir, isMain := strings.CutSuffix(relative, "/__main__.py"); isMain {
			return strings.ReplaceAll(dir, "/", ".")
		}
	}
	return ""
}
