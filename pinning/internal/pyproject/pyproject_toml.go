package pyproject

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// pyprojectFile is a pyproject.toml.
type pyprojectFile struct {
	BuildSystem struct{ Requires []string } `toml:"build-system"`
	Project     struct {
		Name, Version, Description string
		RequiresPython             string `toml:"requires-python"`
		Dependencies, Dynamic      []string
		Extras                     map[string][]string `toml:"optional-dependencies"`
		Scripts                    map[string]string
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		UV     uvSettings
		Poetry poetrySettings
		PDM    pdmSettings
		Rye    struct {
			Workspace *workspace
			Sources   []namedIndex
		}
	}
}

// pdmSettings is [tool.pdm].
type pdmSettings struct {
	Source          []namedIndex
	Workspace       *workspace
	DevDependencies map[string][]string `toml:"dev-dependencies"`
	Resolution      struct {
		Overrides map[string]string
		Excludes  []string
	}
}

func (f pyprojectFile) name() string { return cmp.Or(f.Project.Name, f.Tool.Poetry.Name) }

// addPyproject reads the project's pyproject.toml, and that of its workspace.
func (r *reader) addPyproject() error {
	at := r.at(r.folder, "pyproject.toml")
	var file pyprojectFile
	if err := r.readTOML(at.file, &file); err != nil {
		return err
	}
	r.addStandardTables(at, file)
	if err := r.addPoetry(at, file.Tool.Poetry); err != nil {
		return faultIn(at.file, err)
	}
	rootAt, root, err := r.findWorkspace(at, file)
	if err != nil {
		return err
	}
	r.Workspace = rootAt.dir
	r.Members = r.membersOf(rootAt, root)
	if rootAt == at {
		return r.addRootSettings(at, file)
	}
	// A member's own sources come first. Of its other settings, only its indexes count.
	r.addDevelopmentSources(at, file)
	if err := r.addUVSources(at, file.Tool.UV, root.Tool.UV); err != nil {
		return err
	}
	r.addUVIndexes(at, file.Tool.UV)
	r.addNamedIndexes(at, file.Tool.PDM.Source)
	return r.inherit(rootAt, root)
}

// inherit reads what the root of a workspace says to its members.
func (r *reader) inherit(at place, root pyprojectFile) error {
	if err := r.addRootSettings(at, root); err != nil {
		return err
	}
	r.addPoetryIndexes(at, root.Tool.Poetry.Source)
	alone := root.readAlone(at)
	for name, sources := range alone.Sources {
		if len(r.Sources[name]) == 0 {
			r.Sources[name] = sources
		}
	}
	r.InheritsSettings = len(alone.Sources)+len(alone.Indexes)+len(alone.Overrides)+len(alone.Constraints) > 0
	return nil
}

// addStandardTables reads what does not depend on the author's tool.
func (r *reader) addStandardTables(at place, file pyprojectFile) {
	standard := file.Project
	r.Name = standard.Name
	r.Version = standard.Version
	r.Description = standard.Description
	r.RequiresPython = standard.RequiresPython
	isDynamic := slices.Contains(standard.Dynamic, "dependencies") && file.Tool.Poetry.Dependencies == nil
	usesSetuptools := r.has(at.resolve("setup.py")) || strings.Contains(r.text(at.resolve("setup.cfg")), "[options]")
	r.NeedsBuild = isDynamic || usesSetuptools
	maps.Copy(r.Scripts, standard.Scripts)
	r.Requirements = r.withoutURLs(at, standard.Dependencies)
	r.BuildRequirements = r.withoutURLs(at, file.BuildSystem.Requires)
	for _, extra := range sortedKeys(standard.Extras) {
		r.Extras[NormalName(extra)] = r.withoutURLs(at, standard.Extras[extra])
	}
}

// addRootSettings reads the settings that hold for a whole workspace. A lone project is its own root.
func (r *reader) addRootSettings(at place, root pyprojectFile) error {
	ownFile := r.at(at.dir, "uv.toml")
	var ownSettings uvSettings
	if err := r.readTOML(ownFile.file, &ownSettings); err != nil {
		return err
	}
	err := errors.Join(r.addUV(at, root.Tool.UV, ownSettings), r.addUV(ownFile, ownSettings, ownSettings))
	r.addPDM(at, root.Tool.PDM)
	r.addNamedIndexes(at, root.Tool.Rye.Sources)
	r.addDevelopmentSources(at, root)
	// A sibling is never the index's package of that name, whether or not a source says so.
	for name, folder := range r.Members {
		r.addSource(name, at.source(Path, folder))
	}
	return err
}

func (r *reader) addPDM(at place, settings pdmSettings) {
	r.addNamedIndexes(at, settings.Source)
	for _, name := range sortedKeys(settings.Resolution.Overrides) {
		override := settings.Resolution.Overrides[name]
		if strings.Contains(override, "://") {
			r.addOverrides(at, []string{name + " @ " + override})
		} else {
			r.addOverrides(at, []string{name + span(poetryAlternatives(override))})
		}
	}
	r.addExclusions(settings.Resolution.Excludes)
}

// addDevelopmentSources notes the sources in groups that are not installed. That is where PDM names siblings.
func (r *reader) addDevelopmentSources(at place, file pyprojectFile) {
	var lines []string
	for _, group := range sortedKeys(file.Tool.PDM.DevDependencies) {
		lines = append(lines, file.Tool.PDM.DevDependencies[group]...)
	}
	for _, group := range sortedKeys(file.Groups) {
		for _, entry := range file.Groups[group] {
			if line, isText := entry.(string); isText { // else it includes another group
				lines = append(lines, line)
			}
		}
	}
	for _, line := range lines {
		reference, isReference := at.parseReferenceLine(withoutEditable(line))
		if name := cmp.Or(reference.name, nameAt(reference.source)); isReference && name != "" {
			r.addSource(name, reference.source)
		}
	}
}

// addOverrides takes requirements that replace all others for the same packages.
func (r *reader) addOverrides(at place, overrides []string) {
	for _, text := range r.withoutURLs(at, overrides) {
		requirement, _ := ParseRequirement(text)
		r.Overrides[requirement.Name] = append(r.Overrides[requirement.Name], text)
	}
}

// addExclusions takes packages that are never installed, whoever asks for them.
func (r *reader) addExclusions(names []string) {
	for _, name := range names {
		r.Overrides[NormalName(name)] = nil
	}
}

// Overridden returns what takes the place of a requirement, and whether anything does.
func (p Project) Overridden(requirement Requirement) ([]string, bool) {
	overrides, isOverridden := p.Overrides[requirement.Name]
	// As in uv, what only an extra asked for stays with that extra, and the rest of the marker goes.
	var extras []string
	for _, extra := range ExtrasIn(requirement.Marker) {
		extras = append(extras, `extra == "`+extra+`"`)
	}
	return underMarker(overrides, joinMarkers("or", extras...)), isOverridden
}

// oneOrMore decodes a value that a file may give as one T or as a list of them.
func oneOrMore[T any](value any) ([]T, error) {
	if _, isList := value.([]any); !isList {
		value = []any{value}
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var values []T
	if err := json.Unmarshal(encoded, &values); err != nil {
		return nil, errors.New("one of its values is of the wrong type")
	}
	return values, nil
}
