package build

import (
	"context"
	"strings"
	"time"

	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
)

// PyPIPackage installs a package of the index; name may carry extras, as in notes[cli]. With asReleased it gets
// only dependencies that had been published by the time that it was.
func (j *Job) PyPIPackage(ctx context.Context, name, version string, asReleased bool) (Result, error) {
	distribution, _, _ := strings.Cut(name, "[")
	release, err := j.chooseRelease(ctx, name, version)
	if err != nil {
		return Result{}, err
	}
	pins := pyproject.NewLock("")
	for _, pin := range j.Pins {
		pins.Add(pin.Name, pyproject.Locked{Version: pin.Version})
	}
	var project pythonProject
	project.Requirements = []string{name + exactly(release.Version)}
	project.RequiresPython = release.Python
	project.Locks = []pyproject.Lock{pins}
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
	venv, err := b.installOnlyWheels(ctx, resolved.wheels)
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
	project, err := j.readPythonProject()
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
		Name:        project.Name,
		Version:     project.Version,
		Description: project.Description,
		Runtime:     b.runtime,
		Command:     readRunner(j.Manifest.Command).command,
		Own:         []string{"."},
		Installed:   resolved.Installed,
	}
	member, err := j.App.sub(j.Member)
	if err != nil {
		return Result{}, err
	}
	defer member.Close()
	if resolved.ownDistribution != "" {
		result, err = venv.withDistribution(result, resolved.ownDistribution)
	} else {
		result, err = venv.withProjectInPlace(result, project.Project, j.Member)
	}
	if err != nil {
		return Result{}, err
	}
	if len(result.Command) == 0 {
		result.Command = member.guessPythonCommand(j.Member)
	}
	return result, nil
}
