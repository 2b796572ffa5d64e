package build

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/pinning/internal/proxy"
)

// PyPIPackage installs a package of the index; name may carry extras, as in notes[cli]. With asReleased it gets
// only dependencies that had been published by the time that it was.
func (j *Job) PyPIPackage(ctx context.Context, name, version string, asReleased bool) (Result, error) {
	requirement := name
	if version != "" && version != "latest" {
		requirement += "==" + version
	}
	project := pythonProject{requirements: []string{requirement}, locked: pythonLock{}}
	for _, pin := range j.Pins {
		project.locked[pin.Name] = lockedPackage{versions: []string{pin.Version}}
	}
	distribution, _, _ := strings.Cut(name, "[")
	if asReleased {
		released, err := releaseTime(ctx, distribution, version)
		if err != nil {
			return Result{}, err
		}
		project.cutOff = released
	}
	b, resolved, err := j.resolveOnSuitablePython(ctx, project)
	if err != nil {
		return Result{}, err
	}
	venv, err := b.installWheels(ctx, resolved.wheels)
	if err != nil {
		return Result{}, err
	}
	result := Result{Runtime: b.runtime, Command: j.Manifest.Command, Installed: resolved.Installed}
	return venv.withDistribution(result, distribution)
}

func releaseTime(ctx context.Context, distribution, version string) (time.Time, error) {
	index, err := proxy.NewPyPI()
	if err != nil {
		return time.Time{}, err
	}
	return index.Released(ctx, normalName(distribution), strings.TrimPrefix(version, "latest"))
}

// pythonFolder builds the Python project, or the lone script, that is in App.
func (j *Job) pythonFolder(ctx context.Context) (Result, error) {
	project, err := j.App.readPythonProject()
	if err != nil {
		return Result{}, err
	}
	b, resolved, err := j.resolveOnSuitablePython(ctx, project)
	if err != nil {
		return Result{}, err
	}
	venv, err := b.installWheels(ctx, resolved.wheels)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Name:        project.name,
		Version:     project.version,
		Description: project.description,
		Runtime:     b.runtime,
		Command:     withoutRunner(j.Manifest.Command),
		Own:         []string{"."},
		Installed:   resolved.Installed,
	}
	if project.needsBuild {
		result, err = venv.withDistribution(result, resolved.ownDistribution)
	} else {
		result, err = venv.withProjectInPlace(result, project)
	}
	if err != nil {
		return Result{}, err
	}
	if len(result.Command) == 0 {
		result.Command = j.App.guessPythonCommand()
	}
	return result, nil
}

// guessPythonCommand finds the server of a folder that declares none by the names of its files.
func (a App) guessPythonCommand() []string {
	candidates := []string{"server.py", "main.py", "src/server.py", "src/main.py", "app.py"}
	candidates = append(candidates, a.glob("*server*.py")...)
	if scripts := a.glob("*.py"); len(scripts) == 1 && scripts[0] != "setup.py" {
		candidates = append(candidates, scripts[0])
	}
	if script := a.firstOf(candidates...); script != "" {
		return []string{"python", inApp(script)}
	}
	if mains := a.glob("src/*/__main__.py", "*/__main__.py"); len(mains) > 0 {
		return []string{"python", "-m", path.Base(path.Dir(mains[0]))}
	}
	return nil
}

// runnerOptionsWithValue are the options of "uv run" that take the next word as their value.
var runnerOptionsWithValue = []string{"--directory", "--project", "--with", "--python", "--extra"}

// withoutRunner drops "uv run" or "poetry run" and their options from a command: the environment is already made.
func withoutRunner(command []string) []string {
	if len(command) < 3 || command[0] != "uv" && command[0] != "poetry" {
		return command
	}
	runAt := slices.Index(command, "run")
	if runAt == len(command)-1 {
		return command // it runs nothing, and will fail to start
	}
	command = command[runAt+1:]
	for len(command) > 1 && strings.HasPrefix(command[0], "-") {
		if slices.Contains(runnerOptionsWithValue, command[0]) && len(command) > 2 {
			command = command[2:]
		} else {
			command = command[1:]
		}
	}
	if strings.HasSuffix(command[0], ".py") {
		return append([]string{"python"}, command...)
	}
	return command
}
