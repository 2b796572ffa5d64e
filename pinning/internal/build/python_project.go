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

// pythonProject is what a folder's files say, read without running any of them.
type pythonProject struct {
	name, version, description string
	requiresPython             string
	requirements               []string
	scripts                    map[string]string
	locked                     map[string]lockedPackage // by normal name
	cutOff                     time.Time                // if set, nothing uploaded later is used
	// builtAs is set if only a build can tell the dependencies, and then receives the distribution's name.
	builtAs *string
}

type lockedPackage struct{ versions, hashes []string }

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
	separators      = regexp.MustCompile(`[-_.]+`)
	requirementName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)
	// A name, extras, versions and markers. No URL, path or option: those would make pip run code.
	plainRequirement = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*\s*(\[[\w\s,.-]*\])?\s*(\(?\s*[<>=!~][\w\s<>=!~,.*+-]*\)?)?\s*(;[\w\s<>=!~.,'"()*+-]*)?$`)
	archiveName      = regexp.MustCompile(`(?i)^[^<>=;]*\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)\s*($|[\[;])`)
	hashOption       = regexp.MustCompile(`\s*--hash[= ]sha256:(\w+)`)
	inlineMetadata   = regexp.MustCompile(`(?m)^# /// script\n((?:#.*\n)+?)# ///$`)
	commentStart     = regexp.MustCompile(`(?m)^# ?`)
	trailingComment  = regexp.MustCompile(`(^|\s)#.*`)
)

func normalName(name string) string { return strings.ToLower(separators.ReplaceAllString(name, "-")) }

func checkRequirements(requirements []string) error {
	for _, requirement := range requirements {
		if !plainRequirement.MatchString(requirement) || archiveName.MatchString(requirement) {
			return fmt.Errorf("the requirement %q is not a package of the index\n  next: name a released package, not a URL or a path", requirement)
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

func (j *Job) readPythonProject() (pythonProject, error) {
	var file pyproject
	if err := decodeTOML("pyproject.toml", j.text("pyproject.toml"), &file); err != nil {
		return pythonProject{}, err
	}
	standard, poetry := file.Project, file.Tool.Poetry
	project := pythonProject{
		name: cmp.Or(standard.Name, poetry.Name), version: cmp.Or(standard.Version, poetry.Version),
		description: cmp.Or(standard.Description, poetry.Description), requiresPython: standard.RequiresPython,
		requirements: standard.Dependencies, scripts: map[string]string{}, locked: map[string]lockedPackage{},
	}
	maps.Copy(project.scripts, standard.Scripts)
	for name, target := range poetry.Scripts {
		if text, ok := target.(string); ok {
			project.scripts[name] = text
		}
	}
	if len(project.requirements) == 0 {
		project.requirements = poetryRequirements(poetry.Dependencies)
	}
	if j.has("setup.py") || slices.Contains(standard.Dynamic, "dependencies") && poetry.Dependencies == nil || strings.Contains(j.text("setup.cfg"), "[options]") {
		project.builtAs = new(string)
	}
	return project, errors.Join(j.readInlineMetadata(&project), j.readRequirements(&project, "requirements.txt", 0), j.readPythonLocks(&project))
}

// readInlineMetadata reads the "# /// script" block by which a lone file names its needs.
func (j *Job) readInlineMetadata(project *pythonProject) error {
	for _, script := range j.glob("*.py") {
		if block := inlineMetadata.FindStringSubmatch(j.text(script)); block != nil {
			var metadata struct{ Dependencies []string }
			if err := decodeTOML(script, commentStart.ReplaceAllString(block[1], ""), &metadata); err != nil {
				return err
			}
			project.requirements = append(project.requirements, metadata.Dependencies...)
		}
	}
	return nil
}

func (j *Job) readRequirements(project *pythonProject, file string, depth int) error {
	if depth > 4 {
		return fmt.Errorf("%s: requirements files include each other too deeply", file)
	}
	for line := range strings.Lines(strings.ReplaceAll(j.text(file), "\\\n", " ")) {
		line = strings.TrimSpace(trailingComment.ReplaceAllString(line, ""))
		switch words := strings.Fields(line); {
		case len(words) == 2 && (words[0] == "-r" || words[0] == "--requirement"):
			if err := j.readRequirements(project, path.Join(path.Dir(file), words[1]), depth+1); err != nil {
				return err
			}
		case line == "" || line == "." || line == "-e .":
		case strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "-e") && !strings.HasPrefix(line, "--editable"):
			// An option such as --index-url is the host's to set, not the submission's.
		default:
			name := normalName(requirementName.FindString(line))
			entry := project.locked[name]
			for _, hash := range hashOption.FindAllStringSubmatch(line, -1) {
				entry.hashes = append(entry.hashes, hash[1])
			}
			project.locked[name] = entry
			project.requirements = append(project.requirements, hashOption.ReplaceAllString(line, ""))
		}
	}
	return nil
}

func (j *Job) readPythonLocks(project *pythonProject) error {
	type file struct{ Hash string }
	var lock struct {
		Package []struct {
			Name, Version string
			Sdist         file
			Wheels, Files []file
		}
	}
	name := j.firstOf("uv.lock", "poetry.lock", "pdm.lock")
	if err := decodeTOML(name, j.text(name), &lock); err != nil {
		return err
	}
	for _, pkg := range lock.Package {
		entry := project.locked[normalName(pkg.Name)]
		for _, f := range slices.Concat(pkg.Wheels, pkg.Files, []file{pkg.Sdist}) {
			if hash, ok := strings.CutPrefix(f.Hash, "sha256:"); ok {
				entry.hashes = append(entry.hashes, hash)
			}
		}
		if normalName(pkg.Name) != normalName(project.name) && pkg.Version != "" {
			entry.versions = append(entry.versions, pkg.Version)
		}
		project.locked[normalName(pkg.Name)] = entry
	}
	return nil
}

// constraints holds pip to the locked versions. Where a lock has several for one
// package, the choice is pip's and the hashes bound it.
func (p pythonProject) constraints() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(p.locked)) {
		if versions := p.locked[name].versions; len(versions) == 1 {
			lines = append(lines, name+"=="+versions[0])
		} else if len(versions) > 1 {
			lines = append(lines, name+"<="+slices.MaxFunc(versions, compareVersions))
		}
	}
	return lines
}

func poetryRequirements(dependencies map[string]any) (requirements []string) {
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		constraint, _ := dependencies[name].(string)
		requirement := name
		if table, ok := dependencies[name].(map[string]any); ok {
			if table["optional"] == true {
				continue
			}
			if constraint, ok = table["version"].(string); !ok {
				constraint = " @ a path or URL"
			}
			if extras, ok := table["extras"].([]any); ok {
				requirement += strings.ReplaceAll(fmt.Sprint(extras), " ", ",")
			}
		}
		if name != "python" {
			requirements = append(requirements, requirement+fromPoetry(constraint))
		}
	}
	return requirements
}

// fromPoetry rewrites ^1.2.3 as >=1.2.3,==1.* and ~1.2.3 as >=1.2.3,==1.2.*.
func fromPoetry(constraint string) string {
	if constraint == "" || constraint == "*" {
		return ""
	}
	parts := strings.Split(constraint[1:], ".")
	fixed := min(2, len(parts))
	switch first := constraint[0]; {
	case first >= '0' && first <= '9':
		return "==" + constraint
	case first == '^':
		fixed = max(1, slices.IndexFunc(parts, func(part string) bool { return part != "0" })+1)
	case first != '~' || strings.HasPrefix(constraint, "~="):
		return constraint
	}
	return fmt.Sprintf(">=%s,==%s.*", constraint[1:], strings.Join(parts[:fixed], "."))
}
