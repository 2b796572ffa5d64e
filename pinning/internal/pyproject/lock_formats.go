package pyproject

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// tomlLockEntry is a [[package]] in the lock of uv, Poetry or PDM. Each fills in some of the fields.
type tomlLockEntry struct {
	Name, Version string
	Sdist         lockedFile
	Wheels, Files []lockedFile
	Dependencies  any            // each tool has its own form
	ByExtra       map[string]any `toml:"optional-dependencies"` // uv's

	ResolutionMarkers []string `toml:"resolution-markers"` // uv's
	Markers           any      // Poetry's: a text, or a table with one for each group
	Marker            string   // PDM's

	Source struct {
		Registry, Git, Path, Directory, Editable, Virtual string // uv's
		Type, Reference                                   string // Poetry's
		Resolved                                          string `toml:"resolved_reference"`
		URL, Subdirectory                                 string
	}
	Git, Ref, Revision, Path, URL, Subdirectory string // PDM's
}

type lockedFile struct{ Hash string }

// readTOMLLock reads the lock of uv, Poetry or PDM.
func readTOMLLock(at place, text []byte) (Lock, error) {
	var file struct {
		Package  []tomlLockEntry
		Metadata struct{ Files map[string][]lockedFile } // where Poetry kept the hashes before 1.3
	}
	if err := textfile.DecodeTOML(text, &file); err != nil {
		return Lock{}, err
	}
	lock := NewLock(at.file)
	for _, entry := range file.Package {
		locked := Locked{Version: entry.Version, Marker: entry.marker(), Source: entry.source(at)}
		files := slices.Concat(entry.Wheels, entry.Files, []lockedFile{entry.Sdist}, file.Metadata.Files[entry.Name])
		for _, distribution := range files {
			locked.Hashes = append(locked.Hashes, sha256Hashes(distribution.Hash)...)
		}
		locked.Needs = dependencyNames(entry.Dependencies)
		for _, extra := range sortedKeys(entry.ByExtra) {
			locked.Needs = append(locked.Needs, dependencyNames(entry.ByExtra[extra])...)
		}
		lock.Add(entry.Name, locked)
	}
	return lock, nil
}

// dependencyNames reads Poetry's table by name, PDM's list of requirements, or uv's list of { name = "mcp" }.
func dependencyNames(dependencies any) []string {
	var names []string
	if table, isTable := dependencies.(map[string]any); isTable {
		names = sortedKeys(table)
	} else if texts, err := oneOrMore[string](dependencies); err == nil {
		names = texts
	} else {
		entries, _ := oneOrMore[struct{ Name string }](dependencies)
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
	}
	var normal []string
	for _, name := range names {
		if requirement, isNamed := ParseRequirement(name); isNamed {
			normal = append(normal, requirement.Name)
		}
	}
	return normal
}

func (e tomlLockEntry) marker() string {
	poetry, _ := e.Markers.(string)
	if byGroup, isTable := e.Markers.(map[string]any); isTable {
		poetry, _ = byGroup["main"].(string)
	}
	return cmp.Or(joinMarkers("or", e.ResolutionMarkers...), poetry, e.Marker)
}

func (e tomlLockEntry) source(at place) Source {
	from := e.Source
	local := cmp.Or(from.Path, from.Directory, from.Editable, from.Virtual, e.Path)
	var source Source
	switch {
	case from.Registry != "":
		source = at.indexSource(from.Registry)
	case from.Type == "legacy":
		source = at.indexSource(from.URL)
	case from.Git != "":
		return uvGitSource(at, from.Git)
	case from.Type == "git" || e.Git != "":
		source = at.gitSource(cmp.Or(e.Git, from.URL), cmp.Or(e.Ref, from.Reference), "")
		source.Commit = cmp.Or(e.Revision, from.Resolved)
	case local != "" || from.URL != "" || e.URL != "":
		source, _ = at.reference(cmp.Or(local, from.URL, e.URL))
	}
	source.Folder = cmp.Or(from.Subdirectory, e.Subdirectory, source.Folder)
	return source
}

// uvGitSource reads https://git.test/notes?subdirectory=src&tag=v1#COMMIT.
func uvGitSource(at place, text string) Source {
	withQuery, commit, _ := strings.Cut(text, "#")
	address, rawQuery, _ := strings.Cut(withQuery, "?")
	query, _ := url.ParseQuery(rawQuery)
	ref := cmp.Or(query.Get("rev"), query.Get("tag"), query.Get("branch"))
	source := at.gitSource(address, ref, query.Get("subdirectory"))
	source.Commit = commit
	return source
}

// pylockEntry is a [[packages]] in a pylock.toml.
type pylockEntry struct {
	Name, Version, Marker, Index string
	Sdist, Archive, Directory    pylockFile
	Wheels                       []pylockFile
	VCS                          struct {
		Type, URL, Path, Subdirectory string
		Ref                           string `toml:"requested-revision"`
		Commit                        string `toml:"commit-id"`
	}
}

type pylockFile struct {
	URL, Path, Subdirectory string
	Hashes                  map[string]string
}

// readPylock reads a lock in the standard format, that of PEP 751.
func readPylock(at place, text []byte) (Lock, error) {
	var file struct{ Packages []pylockEntry }
	if err := textfile.DecodeTOML(text, &file); err != nil {
		return Lock{}, err
	}
	lock := NewLock(at.file)
	for _, entry := range file.Packages {
		locked := Locked{Version: entry.Version, Marker: entry.Marker, Source: entry.source(at)}
		for _, distribution := range append(entry.Wheels, entry.Sdist, entry.Archive) {
			if hash := distribution.Hashes["sha256"]; hash != "" {
				locked.Hashes = append(locked.Hashes, hash)
			}
		}
		lock.Add(entry.Name, locked)
	}
	return lock, nil
}

func (e pylockEntry) source(at place) Source {
	direct := cmp.Or(e.Directory.Path, e.Archive.Path, e.Archive.URL)
	switch {
	case e.VCS.Type == "git":
		source := at.gitSource(cmp.Or(e.VCS.URL, e.VCS.Path), e.VCS.Ref, e.VCS.Subdirectory)
		source.Commit = e.VCS.Commit
		return source
	case e.VCS.Type != "":
		return at.source(Missing, "a repository that is not git's")
	case direct != "":
		source, _ := at.reference(direct)
		source.Folder = cmp.Or(e.Directory.Subdirectory, e.Archive.Subdirectory)
		return source
	case e.Index != "":
		return at.indexSource(e.Index)
	}
	for _, file := range append(e.Wheels, e.Sdist) {
		if file.Path != "" {
			return at.indexSource(path.Dir(file.Path))
		}
	}
	return Source{} // its hashes still hold it to the files that were locked
}

// readRequirementsLock reads Rye's lock, which is in pip's format.
func readRequirementsLock(at place, text []byte) (Lock, error) {
	lock := NewLock(at.file)
	for _, line := range logicalLines(string(text)) {
		var locked Locked
		for _, match := range hashOption.FindAllStringSubmatch(line, -1) {
			locked.Hashes = append(locked.Hashes, match[1])
		}
		line = withoutEditable(hashOption.ReplaceAllString(line, ""))
		if reference, isReference := at.parseReferenceLine(line); isReference {
			locked.Source = reference.source
			locked.Marker = reference.source.Marker
			if name := cmp.Or(reference.name, nameAt(reference.source)); name != "" {
				lock.Add(name, locked)
			}
			continue
		}
		requirement, isNamed := ParseRequirement(line)
		if !isNamed {
			continue
		}
		if version, isExact := strings.CutPrefix(requirement.Specifiers, "=="); isExact {
			locked.Version = version
		}
		locked.Marker = requirement.Marker
		lock.Add(requirement.Name, locked)
	}
	return lock, nil
}
