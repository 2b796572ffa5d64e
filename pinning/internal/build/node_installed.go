package build

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/npmfile"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// npmLockEntry is what package-lock.json says of one folder: the root, a workspace, or one in node_modules.
type npmLockEntry struct {
	Name      string // in node_modules, set only if the folder's name is an alias
	Version   string
	Integrity string
	Resolved  string // set only if it does not come from the registry
	Link      bool   // the folder is a link to another, which has an entry of its own
	InBundle  bool   // it came inside another package, whose integrity covers it
}

// isFromRegistry reports whether npm asked the registry for an entry in node_modules.
func (e npmLockEntry) isFromRegistry() bool {
	return !e.Link && !e.InBundle && !strings.HasPrefix(e.Resolved, "file:")
}

// readInstalled returns what npm has locked, and the scripts that it was kept from running.
func (in *installer) readInstalled() (Installed, error) {
	var lock struct{ Packages map[string]npmLockEntry }
	file := cmp.Or(in.App.firstOf(path.Join(in.root, npmfile.Shrinkwrap)), path.Join(in.root, npmfile.PackageLock))
	if err := in.App.readJSON(file, &lock); err != nil {
		return Installed{}, err
	}
	var installed Installed
	var fetched []reports.Package
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(lock.Packages)) {
		dir := path.Join(in.root, key)
		if !Within(dir, in.root) || !filepath.IsLocal(dir) { // a linked folder that has an install of its own
			continue
		}
		entry := lock.Packages[key]
		pkg, err := in.App.nodePackage(dir)
		onDisk := err == nil && !entry.Link // npm also locks what it leaves out, such as other platforms' packages
		if err := in.checkOwnSources(lock.Packages, key, pkg); err != nil {
			return Installed{}, err
		}
		if onDisk && dir != in.home && (key != "" || slices.Contains(in.folders, dir)) {
			scripts := in.App.installScripts(dir, pkg, "preinstall", "install", "postinstall")
			installed.Scripts = append(installed.Scripts, scripts...)
		}
		name, inNodeModules := npmfile.NameInNodeModules(key)
		fromGit := in.git.namedIn(entry.Resolved)
		if fromGit != nil && onDisk {
			entry.Integrity = gitHashPrefix + fromGit.commit
			lines.WriteString(fromGit.buildLock)
		}
		if onDisk && inNodeModules && entry.Integrity == "" && !entry.InBundle {
			if entry.Integrity, err = in.App.hashFolder(dir); err != nil {
				return Installed{}, err
			}
		}
		fmt.Fprintf(&lines, "npm %q %q %q\n", lockedFolder(dir), entry.Version, entry.Integrity)
		if !inNodeModules || entry.Link {
			continue
		}
		dependency := entry.asPackage(name)
		if err := in.checkIntegrity(dependency); err != nil {
			return Installed{}, err
		}
		installed.Dependencies = append(installed.Dependencies, dependency)
		if onDisk && (entry.isFromRegistry() || fromGit != nil) {
			fetched = append(fetched, dependency)
		}
	}
	in.reportUnlocked(fetched)
	installed.Lock = lines.String()
	return installed, nil
}

// lockedFolder returns a folder of App as Installed.Lock names it.
func lockedFolder(dir string) string {
	if dir == "." {
		return ""
	}
	return dir
}

func (e npmLockEntry) asPackage(folderName string) reports.Package {
	return reports.Package{
		Ecosystem: reports.Npm,
		Name:      cmp.Or(e.Name, folderName),
		Version:   e.Version,
		Hash:      e.Integrity,
	}
}

// checkOwnSources looks at what an installed package takes from a URL or a repository. npm is made to ask the
// registry for any URL, so the proxy cannot tell those, and may have answered with a stranger's package.
func (in *installer) checkOwnSources(entries map[string]npmLockEntry, key string, pkg nodePackage) error {
	for _, dependency := range pkg.dependencies() {
		spec := dependency.spec
		if dependency.field == devDependencies || spec.Kind != npmfile.Git && spec.Kind != npmfile.URL {
			continue
		}
		found, _ := npmfile.FindInstalled(entries, key, dependency.name)
		isThere := in.App.has(path.Join(in.root, found, "package.json"))
		isOverridden := slices.ContainsFunc(in.allOverrides(), func(o npmfile.Override) bool {
			return o.Name == dependency.name
		})
		if isOverridden || isThere && !entries[found].isFromRegistry() {
			continue
		}
		address := launch.WithoutCredentials(spec.Text)
		in.refuse([]string{address})
		isServed := spec.Kind == npmfile.URL && in.registry.Serves(dependency.name, spec.Location)
		if isThere && !isServed {
			return fmt.Errorf("%s, which is not a registry package; "+
				"vet takes no package of the registry in its place\n"+
				"  next: use a version of it that depends only on the registry and on git repositories",
				safetext.Clip(safetext.Line(pkg.name+" takes "+dependency.name+" from "+address), 500))
		}
	}
	return nil
}

// hashFolder returns a hash of a package's files, in place of the integrity that some lock files leave out.
func (a App) hashFolder(dir string) (string, error) {
	listing, err := tree.Listing(filepath.Join(a.Name(), dir))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("files-%x", sha256.Sum256([]byte(listing))), nil
}
