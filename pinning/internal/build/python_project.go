package build

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"vet.invalid/vet/pinning/internal/pyproject"
)

// pythonProject is what is to be installed: a folder's project, or one package of the index.
type pythonProject struct {
	pyproject.Project
	extras []string  // of a folder's project
	cutOff time.Time // if set, nothing uploaded later is used
}

func normalName(name string) string { return pyproject.NormalName(name) }

// readPythonProject reads the project in App, with what its command adds.
func (j *Job) readPythonProject() (pythonProject, error) {
	run := readRunner(j.Manifest.Command)
	project, err := j.App.readWithRunner(path.Clean(j.Member), run)
	if err != nil {
		return pythonProject{}, err
	}
	// A sibling that the server was not seen to need has been left out, but its name is still taken.
	for name, where := range j.OwnSources.Names {
		if sources := project.Sources[name]; len(sources) == 0 || sources[0].Kind == pyproject.Missing {
			leftOut := pyproject.Source{Kind: pyproject.LeftOut, Location: where, File: "the workspace"}
			project.Sources[name] = []pyproject.Source{leftOut}
		}
	}
	for _, file := range project.Unread {
		j.lockNotObeyed(file, "vet installs no conda packages for a server")
	}
	extras := slices.Concat(project.OwnExtras, run.extras)
	if run.allExtras {
		extras = slices.AppendSeq(extras, maps.Keys(project.Extras))
	}
	for i, extra := range extras {
		extras[i] = normalName(extra)
	}
	slices.Sort(extras)
	return pythonProject{Project: project, extras: slices.Compact(extras)}, nil
}

// readWithRunner reads the project in the folder member, as a command such as "uv run --package notes" sees it.
func (a App) readWithRunner(member string, run pythonRunner) (pyproject.Project, error) {
	project, err := pyproject.Read(a.Root, member, run.lines...)
	if err != nil || run.member == "" || run.member == normalName(project.Name) {
		return project, err
	}
	if project.Members[run.member] == "" {
		return pyproject.Project{}, fmt.Errorf("the command runs the package %q, which is not in the workspace\n"+
			"  next: correct its --package, or submit that package's own folder", run.member)
	}
	project.Requirements = append(project.Requirements, run.member)
	return project, nil
}

// pythonNeeds returns what the Python project in the folder member needs of the tree around it.
func (a App) pythonNeeds(member string, command []string) (Needs, error) {
	project, err := a.readWithRunner(member, readRunner(command))
	if err != nil {
		return Needs{}, err
	}
	folders, files, err := pyproject.LocalNeeds(a.Root, project)
	if err != nil {
		return Needs{}, err
	}
	needs := Needs{Folders: folders, Files: slices.Concat(files, project.Files)}
	needs.Names = map[string]string{}
	for name, folder := range project.Members {
		if folder != member {
			needs.Names[name] = "the folder " + folder
		}
	}
	// A pyproject.toml further up is left out if all that it gives is those names, so the member stands alone.
	isAbove := func(file string) bool { return path.Base(file) == "pyproject.toml" && !Within(file, member) }
	rest := slices.DeleteFunc(slices.Concat(needs.Folders, needs.Files), isAbove)
	isOutside := func(name string) bool { return !Within(name, member) }
	if !slices.ContainsFunc(rest, isOutside) && !project.InheritsSettings {
		needs.Files = slices.DeleteFunc(needs.Files, isAbove)
	}
	return needs, nil
}
