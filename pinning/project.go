package pinning

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/tree"
)

// project is a submitted folder, with what it needs of the folders around it. For a folder that stands alone, root
// is that folder and member is ".".
type project struct {
	root       string   // the deepest folder that holds all of it; it becomes /app
	member     string   // the submitted folder, relative to root
	others     []string // the folders and files outside member that it needs, relative to root
	manifest   *manifest.Manifest
	ownSources build.OwnSources
}

// Inputs returns the paths outside a folder on which its build depends, such as a workspace's lock file.
func Inputs(dir string) ([]string, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	found, err := findProject(topOf(dir, nil), dir, false)
	if err != nil {
		return nil, err
	}
	var inputs []string
	for _, name := range found.others {
		inputs = append(inputs, filepath.Join(found.root, name))
	}
	return inputs, nil
}

// topOf returns the highest folder that may be read for the sake of dir: the top of its git work tree or its upload.
// The search never enters the home folder, a private one, or one such as /tmp in which anyone can plant files.
func topOf(dir string, private []string) string {
	home, _ := os.UserHomeDir()
	closed := realPaths(append([]string{home}, private...))
	for !exists(filepath.Join(dir, ".git")) && !exists(filepath.Join(dir, uploadNotes)) && !closed[dir] {
		parent := filepath.Dir(dir)
		if parent == filepath.Dir(parent) || closed[parent] || !isOrdinaryFolder(parent) {
			break
		}
		dir = parent
	}
	return dir
}

// isOrdinaryFolder reports whether a folder can be read, and is not shared as /tmp is.
func isOrdinaryFolder(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	info, err := folder.Stat()
	return err == nil && info.Mode()&fs.ModeSticky == 0
}

// findProject works out what the folder dir needs of the tree top. With isPointedAt, another manifest named dir, so
// the source in dir's own manifest does not count.
func findProject(top, dir string, isPointedAt bool) (project, error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return project{}, err
	}
	defer root.Close()
	member, err := filepath.Rel(top, dir)
	if err != nil {
		return project{}, err
	}
	own, err := loadManifest(dir)
	if err != nil {
		return project{}, err
	}
	if own.Source != "" && !isPointedAt {
		return project{root: dir, member: ".", manifest: own}, nil
	}
	needs, err := build.App{Root: root}.NeedsOf(member, own.Command)
	if err != nil {
		return project{}, err
	}
	others, err := outsideMember(top, member, needs)
	if err != nil {
		return project{}, err
	}
	ownSources, err := withUploadNotes(root, needs.OwnSources)
	if err != nil {
		return project{}, err
	}
	common := commonFolder(member, others)
	for i := range others {
		others[i] = relativeTo(common, others[i])
	}
	return project{
		root:       filepath.Join(top, common),
		member:     relativeTo(common, member),
		others:     others,
		manifest:   own,
		ownSources: ownSources,
	}, nil
}

// loadManifest reads a folder's vet.yaml, unless that is a link that leads out of the folder.
func loadManifest(dir string) (*manifest.Manifest, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), "[vV][eE][tT].[yY]*")
	for _, name := range names {
		if err := tree.CheckLink(root, name); err != nil {
			return nil, fmt.Errorf("read %s: %w", dir, err)
		}
	}
	return manifest.Load(dir)
}

// outsideMember returns those of the needed folders and files that exist, and are not part of the member.
func outsideMember(top, member string, needs build.Needs) ([]string, error) {
	var others []string
	for _, name := range slices.Concat(needs.Folders, needs.Files) {
		name = path.Clean(name)
		file := filepath.Join(top, name)
		if !filepath.IsLocal(name) || build.Within(name, member) || !exists(file) {
			continue
		}
		if resolved, _ := filepath.EvalSymlinks(file); resolved != file {
			return nil, fmt.Errorf("the server needs %s, which is reached through a link\n"+
				"  next: replace the link with a copy", safetext.Line(name))
		}
		others = append(others, name)
	}
	slices.Sort(others)
	return slices.Compact(others), nil
}

// withUploadNotes adds what an uploader found in the parts of its project that it did not send.
func withUploadNotes(top *os.Root, found build.OwnSources) (build.OwnSources, error) {
	all := build.OwnSources{Names: map[string]string{}, Registries: map[string]string{}}
	text, err := textfile.ReadIn(top, uploadNotes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return build.OwnSources{}, err
	}
	var noted build.OwnSources
	if len(text) > 0 {
		if err := textfile.DecodeJSON(text, &noted); err != nil {
			return build.OwnSources{}, fmt.Errorf("%s: %w", uploadNotes, err)
		}
	}
	for _, sources := range []build.OwnSources{noted, found} {
		maps.Copy(all.Names, sources.Names)
		maps.Copy(all.Registries, sources.Registries)
	}
	return all, nil
}

// commonFolder returns the deepest folder that holds member and all others.
func commonFolder(member string, others []string) string {
	common := member
	for _, name := range others {
		for !build.Within(name, common) {
			common = path.Dir(common)
		}
	}
	return common
}

// relativeTo returns the path from dir to name, which lies within it.
func relativeTo(dir, name string) string {
	if name == dir {
		return "."
	}
	return strings.TrimPrefix(name, dir+"/")
}

// needs reports whether a path below root is, holds or lies in something that the member needs.
func (p project) needs(name string) bool {
	isRelated := func(needed string) bool { return build.Within(name, needed) || build.Within(needed, name) }
	return isRelated(p.member) || slices.ContainsFunc(p.others, isRelated)
}

// realPaths returns those of some paths that exist, with their links resolved.
func realPaths(paths []string) map[string]bool {
	resolved := map[string]bool{}
	for _, name := range paths {
		if target, err := realPath(name); err == nil && name != "" {
			resolved[target] = true
		}
	}
	return resolved
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
