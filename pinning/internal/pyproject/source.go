package pyproject

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// PublicIndex is where a package comes from if its project does not say otherwise.
const PublicIndex = "https://pypi.org/simple"

// SourceKind says how a dependency is fetched.
type SourceKind string

// The kinds of source. The zero value is none: the dependency comes from the project's indexes.
const (
	Path    SourceKind = "path"     // a folder, a wheel or a source archive
	Wheels  SourceKind = "wheels"   // a folder that holds its wheels among others
	Git     SourceKind = "git"      // a git repository
	URL     SourceKind = "url"      // a wheel or a source archive to download
	Index   SourceKind = "index"    // one index, and no other
	LeftOut SourceKind = "left out" // a sibling that was not copied with the server; Location says where it is
	Missing SourceKind = "missing"  // something that is not there, or that vet cannot fetch; Location says what
)

// Source is where one dependency comes from.
type Source struct {
	Kind     SourceKind
	Tree     *os.Root // in which a Location that is a path lies, unless it leads out
	Location string
	Ref      string   // the branch, tag or commit that was asked for
	Commit   string   // what a lock found Ref to be
	Folder   string   // within the repository or the archive
	Hashes   []string // the SHA-256 hashes that a file may have
	Marker   string
	File     string // that says so
}

// IsOwn reports whether the package must not come from any index.
func (s Source) IsOwn() bool { return s.Kind != "" && s.Kind != Index }

// ProjectFolder returns where in its tree a Path source has its project.
func (s Source) ProjectFolder() string { return path.Join(s.Location, s.Folder) }

// HoldsProject reports whether a Path source is a folder that pip could build. No other folder is ever read for a
// dependency, whatever path a submission gives.
func (s Source) HoldsProject() bool {
	return slices.ContainsFunc([]string{"pyproject.toml", "setup.py"}, func(name string) bool {
		_, err := s.Tree.Stat(path.Join(s.ProjectFolder(), name))
		return err == nil
	})
}

// Archives returns the wheels and source archives that a local source is or holds: those of one package, or with no
// name, of all.
func (s Source) Archives(name string) []string {
	if info, err := s.Tree.Stat(s.Location); err == nil && info.Mode().IsRegular() {
		if !archiveName.MatchString(path.Base(s.Location)) {
			return nil
		}
		return []string{s.Location}
	}
	if s.Kind != Wheels {
		return nil
	}
	entries, _ := fs.ReadDir(s.Tree.FS(), s.Location)
	var files []string
	for _, entry := range entries {
		if owner := PackageOfFile(entry.Name()); owner != "" && (owner == name || name == "") {
			files = append(files, path.Join(s.Location, entry.Name()))
		}
	}
	return files
}

var (
	urlLogin  = regexp.MustCompile(`(https?://)[^/\s]*@`)
	urlScheme = regexp.MustCompile(`^[A-Za-z][\w+.-]+://`)
	// scpAddress matches git@git.test:team/notes.git, and captures what stands on each side of the colon.
	scpAddress = regexp.MustCompile(`^(\w+@[\w.-]+):([^/].*)$`)
	commitID   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// projectRoot matches the ways in which PDM and Hatch write the project's own folder.
	projectRoot = regexp.MustCompile(`^(?:file:/*\$\{PROJECT_ROOT\}|\{root:uri\})`)
	// fragmentField matches one field of "#egg=notes&subdirectory=src".
	fragmentField = regexp.MustCompile(`(?:^|&)(\w+)=([^&]*)`)
)

func withoutLogin(text string) string { return urlLogin.ReplaceAllString(text, "$1") }

// place is a file of a tree, from whose folder the paths in it start.
type place struct {
	tree *os.Root
	dir  string
	file string
}

func (p place) source(kind SourceKind, location string) Source {
	return Source{Kind: kind, Tree: p.tree, Location: location, File: p.file}
}

// pathSource returns the source for a path that is relative to the place.
func (p place) pathSource(name string) Source { return p.source(Path, p.resolve(name)) }

// resolve returns a path from the top of the tree. An absolute one is left as it is, and so leads out.
func (p place) resolve(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if path.IsAbs(name) {
		return name
	}
	return path.Join(p.dir, name)
}

// gitSource takes a repository's address with or without "git+", and in scp's form too.
func (p place) gitSource(address, ref, folder string) Source {
	address = scpAddress.ReplaceAllString(strings.TrimPrefix(address, "git+"), "ssh://$1/$2")
	source := p.source(Git, address)
	source.Ref = ref
	source.Folder = folder
	return source
}

// indexSource returns the source for an index, which may be a folder.
func (p place) indexSource(address string) Source {
	if urlScheme.MatchString(address) || strings.HasPrefix(address, "$") {
		return p.source(Index, withoutLogin(address))
	}
	return p.source(Wheels, p.resolve(address))
}

// reference reads a path or a URL as pip takes it, such as git+https://git.test/notes@v1#egg=notes. It also returns
// what follows "egg=".
func (p place) reference(text string) (source Source, egg string) {
	address, fragment, _ := strings.Cut(text, "#")
	fields := map[string]string{}
	for _, match := range fragmentField.FindAllStringSubmatch(fragment, -1) {
		fields[match[1]] = match[2]
	}
	address = projectRoot.ReplaceAllString(address, ".")
	switch {
	case strings.HasPrefix(address, "git+"):
		repository, ref := cutRef(address)
		source = p.gitSource(repository, ref, "")
	case strings.HasPrefix(address, "https://"), strings.HasPrefix(address, "http://"):
		source = p.source(URL, address)
	case strings.HasPrefix(address, "file:"):
		source = p.pathSource(filePath(address))
	case urlScheme.MatchString(address):
		source = p.source(Missing, withoutLogin(address)+", a kind of address that vet cannot fetch")
	default:
		source = p.pathSource(address)
	}
	source.Folder = fields["subdirectory"]
	if hash := fields["sha256"]; hash != "" {
		source.Hashes = []string{hash}
	}
	return source, fields["egg"]
}

// ReferenceIn reads a URL from the metadata of a wheel that was built from tree, which the build saw at mountPath.
func ReferenceIn(tree *os.Root, mountPath, file, address string) Source {
	if inTree, isInTree := strings.CutPrefix(address, "file://"+mountPath+"/"); isInTree {
		address = "file:" + inTree
	}
	source, _ := place{tree: tree, dir: ".", file: file}.reference(address)
	return source
}

// cutRef parts git+ssh://git@git.test/notes@v1 at the @ that follows the host.
func cutRef(address string) (repository, ref string) {
	_, afterScheme, _ := strings.Cut(address, "://")
	_, afterHost, _ := strings.Cut(cmp.Or(afterScheme, address), "/")
	_, ref, hasRef := strings.Cut(afterHost, "@")
	if !hasRef {
		return address, ""
	}
	return strings.TrimSuffix(address, "@"+ref), ref
}

// filePath returns the path in file:///a/b, file:../b or file://../b.
func filePath(address string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(address, "file:"), "//")
	if unescaped, err := url.PathUnescape(name); err == nil {
		return unescaped
	}
	return name
}

// isSameAddress compares two addresses but for a login and the ending ".git".
func isSameAddress(a, b string) bool {
	plain := func(address string) string {
		return strings.TrimSuffix(strings.TrimSuffix(withoutLogin(address), "/"), ".git")
	}
	return strings.EqualFold(plain(a), plain(b))
}
