package pyproject

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// poetrySettings is [tool.poetry].
type poetrySettings struct {
	Name, Version, Description string
	Dependencies, Scripts      map[string]any
	DevDependencies            map[string]any `toml:"dev-dependencies"`
	Group                      map[string]struct{ Dependencies map[string]any }
	Extras                     map[string][]string
	Source                     []namedIndex
}

// tableDependency is a dependency as Poetry and Pipenv write it: "^1.2", or { version = "^1.2", extras = ["cli"] }.
type tableDependency struct {
	Version                    string
	Extras                     []string
	Optional                   bool
	Markers, Python, Platform  string
	SysPlatform                string `json:"sys_platform"`
	Path, File, URL            string
	Git, Rev, Ref, Tag, Branch string
	Subdirectory               string
	Source, Index              string
	Hashes                     []string
}

// UnmarshalJSON takes a text for a table with only a version.
func (d *tableDependency) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &d.Version) == nil {
		return nil
	}
	type fields tableDependency
	return json.Unmarshal(data, (*fields)(d))
}

// source returns where the dependency comes from, or the zero Source if it does not say.
func (d tableDependency) source(at place, indexes []namedIndex) Source {
	var source Source
	switch {
	case d.Git != "":
		repository, ref := cutRef(d.Git)
		source = at.gitSource(repository, cmp.Or(d.Rev, d.Ref, d.Tag, d.Branch, ref), "")
	case d.Path != "" || d.File != "" || d.URL != "":
		source, _ = at.reference(cmp.Or(d.Path, d.File, d.URL))
	case d.Source != "" || d.Index != "":
		source = at.indexNamed(cmp.Or(d.Source, d.Index), indexes)
	default:
		return Source{}
	}
	source.Folder = cmp.Or(d.Subdirectory, source.Folder)
	source.Marker = d.marker()
	return source
}

func (d tableDependency) marker() string {
	markers := []string{d.Markers, pythonMarker(d.Python)}
	if d.Platform != "" {
		markers = append(markers, `sys_platform == "`+d.Platform+`"`)
	}
	if d.SysPlatform != "" {
		markers = append(markers, "sys_platform "+d.SysPlatform)
	}
	return joinMarkers("and", markers...)
}

// requirement rewrites the dependency for pip. pip knows no "||", so of "^1 || ^2" it is given the whole span.
func (d tableDependency) requirement(name string) Requirement {
	return Requirement{
		Name:       NormalName(name),
		Extras:     d.Extras,
		Specifiers: span(poetryAlternatives(d.Version)),
		Marker:     d.marker(),
	}
}

// addTable notes the sources in a table of dependencies. It returns their requirements, with the optional ones apart.
func (r *reader) addTable(
	at place, table map[string]any, indexes []namedIndex,
) (required, optional []Requirement, err error) {
	for _, name := range sortedKeys(table) {
		if name == "python" {
			continue
		}
		alternatives, err := oneOrMore[tableDependency](table[name])
		if err != nil {
			return nil, nil, fmt.Errorf("the dependency %q: %w", name, err)
		}
		for _, dependency := range alternatives {
			if source := dependency.source(at, indexes); source.Kind != "" {
				r.addSource(name, source)
			}
			if dependency.Optional {
				optional = append(optional, dependency.requirement(name))
			} else {
				required = append(required, dependency.requirement(name))
			}
		}
	}
	return required, optional, nil
}

// addPoetry fills the gaps that the standard tables leave. Its sources count even where those list the dependencies.
func (r *reader) addPoetry(at place, poetry poetrySettings) error {
	r.Name = cmp.Or(r.Name, poetry.Name)
	r.Version = cmp.Or(r.Version, poetry.Version)
	r.Description = cmp.Or(r.Description, poetry.Description)
	if python, isText := poetry.Dependencies["python"].(string); isText {
		r.RequiresPython = cmp.Or(r.RequiresPython, span(poetryAlternatives(python)))
	}
	for name, target := range poetry.Scripts {
		if text, isText := target.(string); isText {
			r.Scripts[name] = text
		}
	}
	r.addPoetryIndexes(at, poetry.Source)
	required, optional, err := r.addTable(at, poetry.Dependencies, poetry.Source)
	if err != nil {
		return err
	}
	if len(r.Requirements) == 0 {
		r.Requirements = asText(required)
	}
	for extra, names := range poetry.Extras {
		for _, requirement := range optional {
			if slices.ContainsFunc(names, func(name string) bool { return NormalName(name) == requirement.Name }) {
				r.Extras[NormalName(extra)] = append(r.Extras[NormalName(extra)], requirement.String())
			}
		}
	}
	groups := []map[string]any{poetry.DevDependencies}
	for _, name := range sortedKeys(poetry.Group) {
		groups = append(groups, poetry.Group[name].Dependencies)
	}
	for _, group := range groups {
		if _, _, err := r.addTable(at, group, poetry.Source); err != nil {
			return err
		}
	}
	return nil
}

// addPoetryIndexes reads [[tool.poetry.source]], where a primary index turns off the public one.
func (r *reader) addPoetryIndexes(at place, indexes []namedIndex) {
	for _, index := range indexes {
		switch {
		case index.Priority == "explicit":
		case index.URL == "":
			r.addDefaultIndex(at, PublicIndex)
		case index.Priority == "supplemental" || index.Priority == "secondary" || index.Secondary:
			r.addIndex(at, index.URL)
		default:
			r.addIndex(at, index.URL)
			r.noIndex = true
		}
	}
}

func asText(requirements []Requirement) []string {
	var texts []string
	for _, requirement := range requirements {
		texts = append(texts, requirement.String())
	}
	return texts
}
