package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
)

const (
	venv       = ".venv"
	venvPython = sandbox.App + "/" + venv + "/bin/python"
)

// PyPIPackage installs a package of the index; name may carry extras.
func (j *Job) PyPIPackage(ctx context.Context, name, version string, asReleased bool) error {
	requirement := name
	if version != "" && version != "latest" {
		requirement += "==" + version
	}
	project := pythonProject{requirements: []string{requirement}, locked: map[string]lockedPackage{}}
	for _, pin := range j.Pins {
		project.locked[pin.Name] = lockedPackage{versions: []string{pin.Version}}
	}
	if name, _, _ = strings.Cut(name, "["); asReleased {
		index, err := proxy.NewPyPI()
		if err != nil {
			return err
		}
		if project.cutOff, err = index.Released(ctx, normalName(name), strings.TrimPrefix(version, "latest")); err != nil {
			return err
		}
	}
	if err := j.installPython(ctx, project); err != nil {
		return err
	}
	j.Command = j.Manifest.Command
	return j.adoptDistribution(name)
}

func (j *Job) pythonFolder(ctx context.Context) error {
	project, err := j.readPythonProject()
	if err != nil {
		return err
	}
	j.Name, j.Version, j.Description = project.name, project.version, project.description
	j.Command = withoutRunner(j.Command)
	if err := j.installPython(ctx, project); err != nil {
		return err
	}
	if project.builtAs != nil && *project.builtAs != "" {
		if err := j.adoptDistribution(*project.builtAs); err != nil {
			return err
		}
	} else if err := j.installInPlace(project); err != nil {
		return err
	}
	if len(j.Command) > 0 {
		return nil
	}
	candidates := slices.Concat([]string{"server.py", "main.py", "src/server.py", "src/main.py", "app.py"}, j.glob("*server*.py"))
	if only := j.glob("*.py"); len(only) == 1 && only[0] != "setup.py" {
		candidates = append(candidates, only[0])
	}
	if script := j.firstOf(candidates...); script != "" {
		j.Command = []string{"python", inApp(script)}
	} else if mains := slices.Concat(j.glob("src/*/__main__.py"), j.glob("*/__main__.py")); len(mains) > 0 {
		j.Command = []string{"python", "-m", path.Base(path.Dir(mains[0]))}
	}
	return nil
}

// withoutRunner drops "uv run" and the like: the environment is already made.
func withoutRunner(command []string) []string {
	if len(command) < 3 || command[0] != "uv" && command[0] != "poetry" {
		return command
	}
	command = command[slices.Index(command, "run")+1:]
	for len(command) > 1 && strings.HasPrefix(command[0], "-") {
		if slices.Contains([]string{"--directory", "--project", "--with", "--python", "--extra"}, command[0]) && len(command) > 2 {
			command = command[1:]
		}
		command = command[1:]
	}
	if strings.HasSuffix(command[0], ".py") {
		return append([]string{"python"}, command...)
	}
	return command
}

var wrongPython = regexp.MustCompile(`(?i)requires? a different python|Requires-Python`)

func (j *Job) installPython(ctx context.Context, project pythonProject) error {
	wheels, err := j.gatherWheels(ctx, snapshot.DefaultPython(), project)
	if newest := snapshot.NewestPython(); newest != "" && (errors.Is(err, errWrongPython) || wrongPython.MatchString(failureOutput(err))) {
		wheels, err = j.gatherWheels(ctx, newest, project)
	}
	if err != nil {
		return err
	}
	if err := j.makeVenv(); err != nil || len(wheels.files) == 0 {
		return err
	}
	// pip installs for the interpreter that runs it, which starts before any .pth file is there.
	install := slices.Concat(pip(venvPython, "install", "--no-index", "--no-deps", "--no-compile", "--no-warn-script-location"), wheels.files)
	mounts := []sandbox.Mount{j.appMount(), {Host: wheels.dir, Path: wheelsPath}}
	if _, err := j.run(ctx, step{task: "install its dependencies", command: install, env: pipEnv, mounts: mounts}); err != nil {
		return err
	}
	// Byte code that came in a wheel need not match the source that is scanned.
	script := `find "$0" -name __pycache__ -prune -exec rm -rf {} + && { "$@"; true; }`
	_, err = j.run(ctx, step{task: "compile its dependencies", command: append([]string{"sh", "-c", script, inApp(j.sitePackages())}, snapshot.CompileCommand(inApp(j.sitePackages()))...)})
	return err
}

func (j *Job) sitePackages() string {
	minor := j.Runtime.Version[:strings.LastIndexByte(j.Runtime.Version, '.')]
	return venv + "/lib/python" + minor + "/site-packages"
}

func (j *Job) makeVenv() error {
	return errors.Join(
		j.App.RemoveAll(venv), j.App.MkdirAll(venv+"/bin", 0o755), j.App.MkdirAll(j.sitePackages(), 0o755),
		j.App.WriteFile(venv+"/pyvenv.cfg", []byte("home = /usr/bin\ninclude-system-site-packages = false\n"), 0o644),
		j.App.Symlink("lib", venv+"/lib64"),
		j.App.Symlink("/usr/bin/python3", venv+"/bin/python"), j.App.Symlink("/usr/bin/python3", venv+"/bin/python3"))
}

var entryPoint = regexp.MustCompile(`^([\w.]+)\s*:\s*([\w.]+)`)

// installInPlace does what an editable install would, without running a build backend.
func (j *Job) installInPlace(project pythonProject) error {
	folders := []string{sandbox.App, inApp("src")}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(project.scripts)) {
		target := entryPoint.FindStringSubmatch(project.scripts[name])
		if target == nil || strings.Contains(name, "/") {
			return fmt.Errorf("pyproject.toml: the script %q must have the form name = \"module:function\"", name)
		}
		top, _, _ := strings.Cut(target[1], ".")
		for _, found := range slices.Concat(j.glob("*/"+top+"/__init__.py"), j.glob("*/"+top+".py")) {
			parent, _, _ := strings.Cut(found, "/")
			folders = append(folders, inApp(parent))
		}
		script := fmt.Sprintf("#!%s\nimport importlib, sys\nsys.exit(importlib.import_module(%q).%s())\n", venvPython, target[1], target[2])
		errs = append(errs, j.App.WriteFile(venv+"/bin/"+name, []byte(script), 0o755))
	}
	if script := chooseProgram(slices.Collect(maps.Keys(project.scripts)), project.name); script != "" && len(j.Command) == 0 {
		j.Command = []string{inApp(venv + "/bin/" + script)}
	}
	errs = append(errs, j.App.WriteFile(j.sitePackages()+"/_project.pth", []byte(strings.Join(slices.Compact(folders), "\n")+"\n"), 0o644))
	if requirementName.FindString(project.name) == project.name && project.name != "" {
		// Servers ask importlib.metadata for their own version.
		info := j.sitePackages() + "/" + strings.ReplaceAll(normalName(project.name), "-", "_") + "-0.dist-info"
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", project.name, cmp.Or(project.version, "0"))
		errs = append(errs, j.App.MkdirAll(info, 0o755), j.App.WriteFile(info+"/METADATA", []byte(metadata), 0o644))
	}
	return errors.Join(errs...)
}

// adoptDistribution takes the server's name, code and command from an installed distribution.
func (j *Job) adoptDistribution(name string) error {
	infos := j.glob(j.sitePackages() + "/*.dist-info")
	at := slices.IndexFunc(infos, func(info string) bool {
		distribution, _, _ := strings.Cut(path.Base(info), "-")
		return normalName(distribution) == normalName(name)
	})
	if at < 0 {
		return fmt.Errorf("the install left no distribution called %s", name)
	}
	j.Name = normalName(name)
	if metadata, err := mail.ReadMessage(strings.NewReader(j.text(infos[at]+"/METADATA") + "\n")); err == nil {
		j.Version, j.Description = metadata.Header.Get("Version"), metadata.Header.Get("Summary")
	}
	var runnable string
	for line := range strings.Lines(j.text(infos[at] + "/RECORD")) {
		file, _, _ := strings.Cut(line, ",")
		if file = path.Join(j.sitePackages(), file); strings.HasPrefix(file, j.sitePackages()+"/") {
			j.Own = append(j.Own, file)
			if module, ok := strings.CutSuffix(file[len(j.sitePackages())+1:], "/__main__.py"); ok && runnable == "" {
				runnable = strings.ReplaceAll(module, "/", ".")
			}
		}
	}
	var scripts []string
	if points, err := ini.LoadSources(ini.LoadOptions{KeyValueDelimiters: "="}, []byte(j.text(infos[at]+"/entry_points.txt"))); err == nil {
		scripts = points.Section("console_scripts").KeyStrings()
	}
	switch {
	case len(j.Command) > 0:
	case len(scripts) > 0:
		j.Command = []string{inApp(venv + "/bin/" + chooseProgram(scripts, name))}
	case runnable != "":
		j.Command = []string{"python", "-m", runnable}
	}
	return nil
}
