package build

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// foreignLock holds versions that were locked by something other than npm: pnpm, yarn or vet.lock. npm installs
// them because the proxy shows it no others, which spares running a second package manager.
// It maps "name@version" to its integrity, which may be unknown.
type foreignLock map[string]string

// Each of these captures a package's name, version and integrity.
var (
	// pnpmEntry matches the lines below. Older files write /name/1.2.3.
	//
	//	  '@scope/name@1.2.3(peer@4.0.0)':
	//	    resolution: {integrity: sha512-…}
	pnpmEntry = regexp.MustCompile(`(?m)^  ['"]?/?((?:@[\w.~-]+/)?[\w.~-]+)` +
		`[@/](\d+\.\d+\.\d+[\w.+-]*?)(?:[(_].*)?['"]?:\n` +
		`\s+resolution:\s*\{?\s*integrity: ([\w+/=-]+)`)

	// yarnEntry matches the lines below, of which the last two may be missing.
	//
	//	"name@^1", name@^1.2:
	//	  version "1.2.3"
	//	  resolved "…"
	//	  integrity sha512-…
	yarnEntry = regexp.MustCompile(`(?m)^"?(?:[^\s@]+@npm:|@[^\s@]+@npm:)??` +
		`((?:@[\w.~-]+/)?[A-Za-z_][\w.~-]*)@(?:npm:)?[\d^~<>=*lx].*:\n` +
		`  version:? "?(\d[\w.+-]*)"?\n` +
		`(?:  resolved .*\n  integrity "?(sha512-[\w+/=]+))?`)
)

// takeForeignLock returns the pins, and unless the folder has a lock of npm's own, what pnpm and yarn have locked.
// It then removes yarn.lock, which npm would rewrite.
func (a App) takeForeignLock(pins []reports.Package) (foreignLock, error) {
	lock := foreignLock{}
	for _, pin := range pins {
		lock[pin.Name+"@"+pin.Version] = ""
	}
	if a.firstOf("package-lock.json", "npm-shrinkwrap.json") != "" {
		return lock, nil
	}
	lock.addEntries(pnpmEntry, a.text("pnpm-lock.yaml"))
	lock.addEntries(yarnEntry, a.text("yarn.lock"))
	return lock, a.RemoveAll("yarn.lock")
}

func (l foreignLock) addEntries(entry *regexp.Regexp, text string) {
	for _, match := range entry.FindAllStringSubmatch(text, -1) {
		key := match[1] + "@" + match[2]
		l[key] = cmp.Or(match[3], l[key])
	}
}

// versions returns the locked versions of each package.
func (l foreignLock) versions() map[string][]string {
	versions := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(l)) {
		at := strings.LastIndexByte(key, '@')
		name := key[:at]
		versions[name] = append(versions[name], key[at+1:])
	}
	return versions
}

// checkIntegrity fails if a package was locked with another hash. Only two SHA-512 hashes can be compared.
func (l foreignLock) checkIntegrity(name, version, integrity string) error {
	locked := l[name+"@"+version]
	if strings.HasPrefix(locked, "sha512-") && strings.HasPrefix(integrity, "sha512-") && locked != integrity {
		return fmt.Errorf("%s@%s from the registry does not have the hash that the lock file gives\n"+
			"  next: find out which of the two was changed", name, version)
	}
	return nil
}

// npmLockEntry is what package-lock.json says of one folder: the root, a workspace, or one in node_modules.
type npmLockEntry struct {
	Name      string // in node_modules, set only if the folder's name is an alias
	Version   string
	Integrity string
	Link      bool // the folder is a link to another, which has an entry of its own
	InBundle  bool // it came inside another package, whose integrity covers it
}

// readNpmLock returns what npm has locked, and the scripts that it was kept from running.
func (j *Job) readNpmLock(foreign foreignLock) (Installed, error) {
	var lock struct{ Packages map[string]npmLockEntry }
	file := cmp.Or(j.App.firstOf("npm-shrinkwrap.json"), "package-lock.json")
	if err := j.App.readJSON(file, &lock); err != nil {
		return Installed{}, err
	}
	var installed Installed
	var lines strings.Builder
	for _, dir := range slices.Sorted(maps.Keys(lock.Packages)) {
		entry := lock.Packages[dir]
		pkg, err := j.App.nodePackage(dir)
		onDisk := err == nil && !entry.Link // npm also locks what it leaves out, such as other platforms' packages
		j.refuse(pkg.outsideRegistry("dependencies", "optionalDependencies"))
		if onDisk && dir != "" {
			scripts := j.App.installScripts(dir, pkg, "preinstall", "install", "postinstall")
			installed.Scripts = append(installed.Scripts, scripts...)
		}
		name, inNodeModules := nameInNodeModules(dir)
		if onDisk && inNodeModules && entry.Integrity == "" && !entry.InBundle {
			if entry.Integrity, err = j.App.hashFolder(dir); err != nil {
				return Installed{}, err
			}
		}
		if inNodeModules && !entry.Link {
			installed.Dependencies = append(installed.Dependencies, reports.Package{
				Ecosystem: reports.Npm,
				Name:      cmp.Or(entry.Name, name),
				Version:   entry.Version,
				Hash:      entry.Integrity,
			})
		}
		if err := foreign.checkIntegrity(pkg.name, entry.Version, entry.Integrity); err != nil {
			return Installed{}, err
		}
		fmt.Fprintf(&lines, "npm %q %q %q\n", dir, entry.Version, entry.Integrity)
	}
	installed.Lock = lines.String()
	return installed, nil
}

// nameInNodeModules returns @acme/b for node_modules/a/node_modules/@acme/b.
func nameInNodeModules(dir string) (name string, found bool) {
	const folder = "node_modules/"
	at := strings.LastIndex(dir, folder)
	if at < 0 {
		return "", false
	}
	return dir[at+len(folder):], true
}

// hashFolder returns a hash of a package's files, in place of the integrity that some lock files leave out.
func (a App) hashFolder(dir string) (string, error) {
	listing, err := tree.Listing(filepath.Join(a.Name(), dir))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("files-%x", sha256.Sum256([]byte(listing))), nil
}
