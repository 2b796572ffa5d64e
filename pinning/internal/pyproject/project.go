// Package pyproject reads what a Python project says of its dependencies: which it needs, where each comes from,
// and what is locked. It knows the files of uv, Poetry, PDM, Pipenv and pip, and runs none of them.
package pyproject

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// Project is what a folder's files say. Each map of packages is by normal name, and the zero value needs nothing.
type Project struct {
	Name, Version, Description string
	RequiresPython             string
	Scripts                    map[string]string // each console script's "module:function"
	NeedsBuild                 bool              // only building its wheel can tell the dependencies
	BuildRequirements          []string

	Requirements []string            // with no URL: that is in Sources
	Extras       map[string][]string // the requirements of each extra
	OwnExtras    []string            // those that it asks for itself, as in "-e .[cli]"
	Constraints  []string
	Overrides    map[string][]string // what takes the place of every requirement for a package

	Sources map[string][]Source // the first whose marker holds is the one
	Unnamed []UnnamedRequirement
	Indexes []string // in the order in which they are asked; none means PublicIndex

	Locks  []Lock              // the first is the one to obey
	Unread []string            // lock files of a kind that cannot be obeyed
	Hashes map[string][]string // from --hash in requirements files

	Workspace        string            // the folder of its workspace's root, or else its own
	InheritsSettings bool              // that root has sources, indexes or bounds on versions
	Members          map[string]string // the folder of each package of that workspace
	Files            []string          // all that were read, but for those of other members
}

// UnnamedRequirement is a line such as "-e ../lib[cli]": only the source itself can tell the package's name.
type UnnamedRequirement struct {
	Source
	Extras []string
}

// reader gathers a Project from the files of a tree.
type reader struct {
	Project
	tree   *os.Root
	folder string

	defaultIndexes    []string // asked last; none means PublicIndex
	noIndex           bool
	wheelFolders      []Source
	requirementsFiles int // how many have been read
}

// Read reads the project in one folder of a tree. It looks for a workspace no further up than the tree's top.
// fromCommand is what the server's command adds, as lines of a requirements file.
func Read(tree *os.Root, folder string, fromCommand ...string) (Project, error) {
	r := newReader(tree, folder)
	command := requirementsFile{place: r.at(folder, "vet.yaml")}
	// All are read, so that the author hears of every faulty file at once.
	err := errors.Join(
		r.addPyproject(),
		r.addScripts(),
		r.addRequirementsTxt(),
		r.addPipfile(),
		r.addLocks(),
		r.addLines(command, fromCommand, nil),
	)
	r.settleIndexes()
	return r.Project, err
}

// ReadDependency is Read for a project that another depends on. As in an install, only its pyproject.toml counts,
// and that of its workspace.
func ReadDependency(tree *os.Root, folder string) (Project, error) {
	r := newReader(tree, folder)
	err := r.addPyproject()
	return r.Project, err
}

func newReader(tree *os.Root, folder string) *reader {
	project := Project{
		Scripts:   map[string]string{},
		Extras:    map[string][]string{},
		Overrides: map[string][]string{},
		Sources:   map[string][]Source{},
		Hashes:    map[string][]string{},
		Workspace: folder,
	}
	return &reader{Project: project, tree: tree, folder: folder}
}

// at returns the place of a file in some folder.
func (r *reader) at(dir, name string) place {
	return place{tree: r.tree, dir: dir, file: path.Join(dir, name)}
}

func (r *reader) has(name string) bool {
	info, err := r.tree.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// text returns a file's text, or nothing if it cannot be read.
func (r *reader) text(name string) string {
	text, _ := textfile.ReadIn(r.tree, name)
	return string(text)
}

// read returns a file's text, or nothing if there is no such file. Any other failure is an error, since the file
// may name a source.
func (r *reader) read(name string) ([]byte, error) {
	text, err := textfile.ReadIn(r.tree, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, faultIn(name, err)
	}
	r.Files = append(r.Files, name)
	return text, nil
}

// readTOML leaves into as it is if there is no such file.
func (r *reader) readTOML(name string, into any) error {
	text, err := r.read(name)
	if err != nil {
		return err
	}
	return faultIn(name, textfile.DecodeTOML(text, into))
}

// faultIn returns err, if there is one, as a fault in a file.
func faultIn(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w\n  next: correct the file, then submit again", file, err)
}

// namesIn returns the names in a folder that match a pattern.
func (r *reader) namesIn(dir, pattern string) []string {
	entries, _ := fs.ReadDir(r.tree.FS(), dir)
	var names []string
	for _, entry := range entries {
		if matches, _ := path.Match(pattern, entry.Name()); matches {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (r *reader) addSource(name string, source Source) {
	r.Sources[NormalName(name)] = append(r.Sources[NormalName(name)], source)
}

// withoutURLs returns requirements by name alone, and notes the source of each that was written as "name @ URL".
func (r *reader) withoutURLs(at place, requirements []string) []string {
	var plain []string
	for _, text := range requirements {
		if requirement, isNamed := ParseRequirement(text); isNamed && requirement.URL != "" {
			source, _ := at.reference(requirement.URL)
			source.Marker = requirement.Marker
			r.addSource(requirement.Name, source)
			text = requirement.String()
		}
		plain = append(plain, strings.TrimSpace(text))
	}
	return plain
}

// RequirementsWith returns what the project needs with some extras. An extra may ask for others, as in
// all = ["notes[pdf,ocr]"].
func (p Project) RequirementsWith(extras []string) []string {
	var requirements []string
	added := map[string]bool{}
	pending := slices.Clone(p.Requirements)
	addExtras := func(extras []string, marker string) {
		for _, written := range extras {
			if extra := NormalName(written); !added[extra] {
				added[extra] = true
				pending = append(pending, underMarker(p.Extras[extra], marker)...)
			}
		}
	}
	addExtras(extras, "")
	for i := 0; i < len(pending); i++ {
		requirement, _ := ParseRequirement(pending[i])
		if requirement.Name == NormalName(p.Name) && slices.ContainsFunc(requirement.Extras, p.HasExtra) {
			addExtras(requirement.Extras, requirement.Marker)
		} else {
			requirements = append(requirements, pending[i])
		}
	}
	return requirements
}

// HasExtra reports whether the project's files define an extra.
func (p Project) HasExtra(extra string) bool {
	_, isDefined := p.Extras[NormalName(extra)]
	return isDefined
}

// underMarker returns requirements that apply only where a marker holds.
func underMarker(requirements []string, marker string) []string {
	var marked []string
	for _, text := range requirements {
		if requirement, isNamed := ParseRequirement(text); isNamed && marker != "" {
			requirement.Marker = joinMarkers("and", requirement.Marker, marker)
			text = requirement.String()
		}
		marked = append(marked, text)
	}
	return marked
}

func sortedKeys[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }
