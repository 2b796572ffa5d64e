package build

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/files/textfile"
)

const maxIncludeDepth = 4

// pythonProject is what a folder's files say, read without running any of them.
type pythonProject struct {
	name, version, description string
	requiresPython             string
	requirements               []string
	scripts                    map[string]string // each console script's "module:function"
	locked                     pythonLock
	cutOff                     time.Time // if set, nothing uploaded later is used
	needsBuild                 bool      // only building its wheel can tell the dependencies
}

// pyproject is a pyproject.toml.
type pyproject struct {
	BuildSystem struct{ Requires []string } `toml:"build-system"`
	Project     struct {
		Name, Version, Description string
		RequiresPython             string `toml:"requires-python"`
		Dependencies, Dynamic      []string
		Scripts                    map[string]string
	}
	Tool struct {
		Poetry struct {
			Name, Version, Description string
			Dependencies, Scripts      map[string]any
		}
	}
}

var (
	// inlineMetadata matches the comment lines from "# /// script" to "# ///", and captures those between.
	inlineMetadata = regexp.MustCompile(`(?m)^# /// script\n((?:#.*\n)+?)# ///$`)
	commentStart   = regexp.MustCompile(`(?m)^# ?`)
	// hashOption matches " --hash=sha256:ab12".
	hashOption      = regexp.MustCompile(`\s*--hash[= ]sha256:(\w+)`)
	trailingComment = regexp.MustCompile(`(^|\s)#.*`)
)

// readPythonProject gathers requirements from pyproject.toml, from scripts' own metadata and from requirements.txt,
// in that order, and what is locked from requirements.txt and a lock file.
func (a App) readPythonProject() (pythonProject, error) {
	var file pyproject
	if err := decodeTOML("pyproject.toml", a.text("pyproject.toml"), &file); err != nil {
		return pythonProject{}, err
	}
	project := file.describe()
	if a.has("setup.py") || strings.Contains(a.text("setup.cfg"), "[options]") {
		project.needsBuild = true
	}
	// All three are read, so that the author hears of every faulty file at once.
	err := errors.Join(
		project.addInlineMetadata(a),
		project.addRequirementsFile(a, "requirements.txt", 0),
		project.addLockFile(a),
	)
	return project, err
}

// describe returns what the standard [project] table says, with Poetry's own table filling the gaps.
func (f pyproject) describe() pythonProject {
	standard := f.Project
	poetry := f.Tool.Poetry
	project := pythonProject{
		name:           cmp.Or(standard.Name, poetry.Name),
		version:        cmp.Or(standard.Version, poetry.Version),
		description:    cmp.Or(standard.Description, poetry.Description),
		requiresPython: standard.RequiresPython,
		requirements:   standard.Dependencies,
		scripts:        map[string]string{},
		locked:         pythonLock{},
		needsBuild:     slices.Contains(standard.Dynamic, "dependencies") && poetry.Dependencies == nil,
	}
	maps.Copy(project.scripts, standard.Scripts)
	for name, target := range poetry.Scripts {
		if text, isText := target.(string); isText {
			project.scripts[name] = text
		}
	}
	if len(project.requirements) == 0 {
		project.requirements = poetryRequirements(poetry.Dependencies)
	}
	return project
}

// addInlineMetadata reads the "# /// script" block by which a lone file names its needs.
func (p *pythonProject) addInlineMetadata(app App) error {
	for _, script := range app.glob("*.py") {
		block := inlineMetadata.FindStringSubmatch(app.text(script))
		if block == nil {
			continue
		}
		var metadata struct{ Dependencies []string }
		if err := decodeTOML(script, commentStart.ReplaceAllString(block[1], ""), &metadata); err != nil {
			return err
		}
		p.requirements = append(p.requirements, metadata.Dependencies...)
	}
	return nil
}

// addRequirementsFile reads a file in pip's format, and those that it includes. depth counts the files above it.
func (p *pythonProject) addRequirementsFile(app App, file string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: requirements files include each other too deeply", file)
	}
	unwrapped := strings.ReplaceAll(app.text(file), "\\\n", " ")
	for line := range strings.Lines(unwrapped) {
		line = strings.TrimSpace(trailingComment.ReplaceAllString(line, ""))
		words := strings.Fields(line)
		isInclude := len(words) == 2 && (words[0] == "-r" || words[0] == "--requirement")
		if isInclude {
			if err := p.addRequirementsFile(app, path.Join(path.Dir(file), words[1]), depth+1); err != nil {
				return err
			}
		} else if namesDependency(line) {
			p.addRequirementLine(line)
		}
	}
	return nil
}

// namesDependency reports whether a line of a requirements file asks for something other than the project itself.
// An option such as --index-url does not: that is the host's to set, not the submission's.
func namesDependency(line string) bool {
	if line == "" || line == "." || line == "-e ." {
		return false
	}
	isEditable := strings.HasPrefix(line, "-e") || strings.HasPrefix(line, "--editable")
	return isEditable || !strings.HasPrefix(line, "-")
}

// addRequirementLine takes a line such as "mcp==1.2 --hash=sha256:ab12".
func (p *pythonProject) addRequirementLine(line string) {
	for _, match := range hashOption.FindAllStringSubmatch(line, -1) {
		p.locked.addHash(requirementName.FindString(line), match[1])
	}
	p.requirements = append(p.requirements, hashOption.ReplaceAllString(line, ""))
}

// addLockFile reads the lock of uv, Poetry or PDM, which are alike in all that matters here.
func (p *pythonProject) addLockFile(app App) error {
	type file struct{ Hash string }
	var lock struct {
		Package []struct {
			Name, Version string
			Sdist         file
			Wheels, Files []file
		}
	}
	name := app.firstOf("uv.lock", "poetry.lock", "pdm.lock")
	if err := decodeTOML(name, app.text(name), &lock); err != nil {
		return err
	}
	for _, pkg := range lock.Package {
		for _, distribution := range slices.Concat(pkg.Wheels, pkg.Files, []file{pkg.Sdist}) {
			if hash, isSHA256 := strings.CutPrefix(distribution.Hash, "sha256:"); isSHA256 {
				p.locked.addHash(pkg.Name, hash)
			}
		}
		isTheProject := normalName(pkg.Name) == normalName(p.name)
		if !isTheProject && pkg.Version != "" {
			p.locked.addVersion(pkg.Name, pkg.Version)
		}
	}
	return nil
}

func decodeTOML(file, text string, into any) error {
	if err := textfile.DecodeTOML([]byte(text), into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}
