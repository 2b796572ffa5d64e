package build

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/npmfile"
)

const pnpmWorkspaceFile = "pnpm-workspace.yaml"

// nodeWorkspace is the packages that share one install. A package that stands alone is a workspace with no members.
type nodeWorkspace struct {
	root     string
	pkg      nodePackage       // the root's
	members  []string          // their folders
	siblings map[string]string // the folder of each member, and of a root that has members, by name
	catalogs map[string]map[string]string
	written  map[string]string // pnpm's and Yarn's overrides

	lock     npmfile.Lock
	lockFile string // empty if there is none that can be read
}

// workspaceSettings are pnpm-workspace.yaml, and the "workspaces" of a package.json if that is a map.
type workspaceSettings struct {
	Packages  []string
	Catalog   map[string]string
	Catalogs  map[string]map[string]string
	Overrides map[string]string
}

// findNodeWorkspace returns the nearest workspace above dir that has it as a member, or else dir's own.
func (a App) findNodeWorkspace(dir string) (nodeWorkspace, error) {
	for _, root := range ancestors(dir)[1:] {
		workspace, err := a.readNodeWorkspace(root)
		if err != nil {
			return nodeWorkspace{}, err
		}
		if slices.Contains(workspace.members, dir) {
			return workspace, workspace.readLock(a, root, dir)
		}
	}
	workspace, err := a.readNodeWorkspace(dir)
	if err != nil {
		return nodeWorkspace{}, err
	}
	return workspace, workspace.readLock(a, dir)
}

func (a App) readNodeWorkspace(root string) (nodeWorkspace, error) {
	pkg, err := a.nodePackage(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nodeWorkspace{}, err
	}
	all, err := a.readWorkspaceSettings(root, pkg)
	if err != nil {
		return nodeWorkspace{}, err
	}
	w := nodeWorkspace{
		root:     root,
		pkg:      pkg,
		siblings: map[string]string{},
		catalogs: map[string]map[string]string{},
		written:  map[string]string{},
	}
	var patterns []string
	for _, settings := range all {
		patterns = append(patterns, settings.Packages...)
		maps.Copy(w.catalogs, settings.Catalogs)
		maps.Copy(w.written, settings.Overrides)
		if settings.Catalog != nil {
			w.catalogs["default"] = settings.Catalog
		}
	}
	return w, w.readMembers(a, patterns)
}

// readWorkspaceSettings returns what each package manager would read, the weakest first.
func (a App) readWorkspaceSettings(root string, pkg nodePackage) ([]workspaceSettings, error) {
	var top, workspaces, pnpmField, lerna, yarn, pnpm workspaceSettings
	pkg.decodeField("resolutions", &top.Overrides)
	pkg.decodeField("catalog", &top.Catalog)
	pkg.decodeField("catalogs", &top.Catalogs)
	pkg.decodeField("workspaces", &top.Packages)
	pkg.decodeField("workspaces", &workspaces)
	pkg.decodeField("pnpm", &pnpmField)
	if err := a.readJSON(path.Join(root, "lerna.json"), &lerna); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := a.readYAML(path.Join(root, ".yarnrc.yml"), &yarn); err != nil {
		return nil, err
	}
	if err := a.readYAML(path.Join(root, pnpmWorkspaceFile), &pnpm); err != nil {
		return nil, err
	}
	return []workspaceSettings{top, workspaces, pnpmField, lerna, yarn, pnpm}, nil
}

// readYAML decodes a file, if it is there.
func (a App) readYAML(name string, into any) error {
	text, err := a.optionalText(name)
	if err != nil {
		return err
	}
	if err := textfile.DecodeYAML(text, into); err != nil {
		return unreadable(name, err)
	}
	return nil
}

// optionalText returns a file's text, or nothing if there is no such file.
func (a App) optionalText(name string) ([]byte, error) {
	text, err := textfile.ReadIn(a.Root, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(name, err)
	}
	return text, nil
}

// unreadable is the error for a file that could say where a dependency comes from.
func unreadable(name string, err error) error {
	return fmt.Errorf("%s\n  next: correct the file; without it vet cannot tell where the dependencies come from",
		safetext.Clip(safetext.Line(name+": "+err.Error()), 500))
}

func (w *nodeWorkspace) readMembers(a App, patterns []string) error {
	folders := a.matchFolders(w.root, patterns)
	for _, pattern := range patterns {
		if !strings.HasPrefix(path.Clean(pattern), "../") {
			continue
		}
		beside := path.Join(w.root, pattern)
		if !filepath.IsLocal(beside) {
			return fmt.Errorf("the workspace has members in %s, which lies outside the project\n"+
				"  next: put them all in one git repository", safetext.Line(pattern))
		}
		folders = append(folders, a.matchFolders(".", []string{beside})...)
	}
	for _, dir := range folders {
		pkg, err := a.nodePackage(dir)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || dir == w.root {
			continue
		}
		if err != nil {
			return err
		}
		w.members = append(w.members, dir)
		w.addSibling(memberName(pkg, dir), dir)
	}
	if len(w.members) > 0 && w.pkg.name != "" {
		w.addSibling(w.pkg.name, w.root)
	}
	return nil
}

func (w *nodeWorkspace) addSibling(name, dir string) {
	if _, isTaken := w.siblings[name]; !isTaken {
		w.siblings[name] = dir
	}
}

// memberName returns a member's name. npm calls one that gives none after its folder.
func memberName(pkg nodePackage, dir string) string {
	if pkg.name != "" {
		return pkg.name
	}
	if scope := path.Base(path.Dir(dir)); strings.HasPrefix(scope, "@") {
		return scope + "/" + path.Base(dir)
	}
	return path.Base(dir)
}

// readLock reads the first lock file in the first of some folders that has one.
func (w *nodeWorkspace) readLock(a App, folders ...string) error {
	for _, dir := range folders {
		if w.lockFile = a.firstOf(inFolder(dir, npmfile.LockFiles...)...); w.lockFile == "" {
			continue
		}
		text, err := a.optionalText(w.lockFile)
		if err != nil {
			return err
		}
		if w.lock, err = npmfile.ParseLock(path.Base(w.lockFile), text); err != nil {
			return unreadable(w.lockFile, err)
		}
		break
	}
	return nil
}

// hasNpmLock reports whether npm will find the lock file and obey it by itself.
func (w nodeWorkspace) hasNpmLock() bool {
	return slices.Contains(inFolder(w.root, npmfile.Shrinkwrap, npmfile.PackageLock), w.lockFile)
}

// inFolder returns the paths that some names have in dir.
func inFolder(dir string, names ...string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, path.Join(dir, name))
	}
	return paths
}
