package pyproject

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"vet.invalid/vet/internal/files/textfile"
)

// uvSettings is [tool.uv], or a uv.toml.
type uvSettings struct {
	Sources     map[string]any // each is one uvSource, or a list of them
	Workspace   *workspace
	Overrides   []string `toml:"override-dependencies"`
	Constraints []string `toml:"constraint-dependencies"`
	Exclusions  []string `toml:"exclude-dependencies"`

	Index         []namedIndex
	IndexURL      string   `toml:"index-url"`
	ExtraIndexURL []string `toml:"extra-index-url"`
	FindLinks     []string `toml:"find-links"`
	NoIndex       bool     `toml:"no-index"`
	Pip           *uvSettings
}

// uvSource is an entry of [tool.uv.sources].
type uvSource struct {
	Workspace             any
	Path, URL, Index      string
	Git, Rev, Tag, Branch string
	Subdirectory          string
	Marker, Extra, Group  string
}

// addUV reads all of uv's settings. A source may name an index of these settings, or of those in fallback.
func (r *reader) addUV(at place, settings, fallback uvSettings) error {
	r.addUVIndexes(at, settings)
	r.addOverrides(at, settings.Overrides)
	r.addExclusions(settings.Exclusions)
	err := r.addUVSources(at, settings, fallback)
	r.Constraints = append(r.Constraints, r.withoutURLs(at, settings.Constraints)...)
	return err
}

func (r *reader) addUVIndexes(at place, settings uvSettings) {
	for _, index := range settings.Index {
		switch {
		case index.Explicit: // it serves only the packages whose source names it
		case index.Default:
			r.addDefaultIndex(at, index.URL)
		default:
			r.addIndex(at, index.URL)
		}
	}
	for _, address := range slices.Concat(settings.FindLinks, settings.ExtraIndexURL) {
		r.addIndex(at, address)
	}
	if settings.IndexURL != "" {
		r.addDefaultIndex(at, settings.IndexURL)
	}
	if settings.NoIndex {
		r.noIndex = true
	}
	if settings.Pip != nil {
		r.addUVIndexes(at, *settings.Pip)
	}
}

func (r *reader) addUVSources(at place, settings, fallback uvSettings) error {
	indexes := slices.Concat(settings.Index, fallback.Index)
	for _, name := range sortedKeys(settings.Sources) {
		entries, err := oneOrMore[uvSource](settings.Sources[name])
		if err != nil {
			return faultIn(at.file, fmt.Errorf("the source of %q: %w", name, err))
		}
		for _, entry := range entries {
			if entry.Group != "" {
				continue // groups are not installed
			}
			source := entry.source(at, indexes, r.Members[NormalName(name)])
			source.Marker = entry.Marker
			if entry.Extra != "" {
				source.Marker = joinMarkers("and", entry.Marker, `extra == "`+entry.Extra+`"`)
			}
			r.addSource(name, source)
		}
	}
	return nil
}

// source returns what the entry names. member is the folder of the workspace's package of that name, if it has one.
func (s uvSource) source(at place, indexes []namedIndex, member string) Source {
	switch {
	case s.Git != "":
		return at.gitSource(s.Git, cmp.Or(s.Rev, s.Tag, s.Branch), s.Subdirectory)
	case s.Path != "":
		return at.pathSource(s.Path)
	case s.URL != "":
		source, _ := at.reference(s.URL)
		source.Folder = cmp.Or(s.Subdirectory, source.Folder)
		return source
	case s.Index != "":
		return at.indexNamed(s.Index, indexes)
	case s.Workspace == true && member != "":
		return at.source(Path, member)
	case s.Workspace != nil:
		return at.source(Missing, "its workspace, but what was submitted holds no such member")
	}
	return at.source(Missing, "a kind of source that vet does not know")
}

var (
	// inlineMetadata matches the comment lines from "# /// script" to "# ///", and captures those between.
	inlineMetadata = regexp.MustCompile(`(?m)^# /// script[ \t]*\n((?:#.*\n)+?)# ///[ \t]*$`)
	commentStart   = regexp.MustCompile(`(?m)^# ?`)
)

// addScripts reads the "# /// script" block by which a lone file names its needs.
func (r *reader) addScripts() error {
	for _, script := range r.namesIn(r.folder, "*.py") {
		block := inlineMetadata.FindStringSubmatch(r.text(path.Join(r.folder, script)))
		if block == nil {
			continue
		}
		at := r.at(r.folder, script)
		var metadata struct {
			Dependencies   []string
			RequiresPython string `toml:"requires-python"`
			Tool           struct{ UV uvSettings }
		}
		if err := textfile.DecodeTOML([]byte(commentStart.ReplaceAllString(block[1], "")), &metadata); err != nil {
			return faultIn(at.file, err)
		}
		if r.Name == "" { // in a project, a script may be a mere tool of its authors
			r.RequiresPython = cmp.Or(r.RequiresPython, metadata.RequiresPython)
		}
		r.Requirements = append(r.Requirements, r.withoutURLs(at, metadata.Dependencies)...)
		if err := r.addUV(at, metadata.Tool.UV, uvSettings{}); err != nil {
			return err
		}
	}
	return nil
}
