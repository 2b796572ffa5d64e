package build

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// nodePackage is a package.json.
type nodePackage struct {
	Name, Version, Description, Main string
	Bin                              any
	Scripts                          map[string]string
	DevDependencies                  map[string]any
	fields                           map[string]json.RawMessage
}

// nodePackage reads each field by its exact name, as npm does, and passes over
// those of an odd type, which old packages have.
func (j *Job) nodePackage(dir string) (pkg nodePackage, err error) {
	err = j.readJSON(path.Join(dir, "package.json"), &pkg.fields)
	for name, field := range map[string]any{
		"name": &pkg.Name, "version": &pkg.Version, "description": &pkg.Description, "main": &pkg.Main,
		"bin": &pkg.Bin, "scripts": &pkg.Scripts, "devDependencies": &pkg.DevDependencies,
	} {
		_ = json.Unmarshal(pkg.fields[name], field)
	}
	return pkg, err
}

func (p nodePackage) hasDependencies() bool {
	return slices.ContainsFunc([]string{"dependencies", "optionalDependencies", "peerDependencies", "workspaces"}, func(name string) bool {
		return strings.Contains(string(p.fields[name]), `"`)
	})
}

var outsideSpec = regexp.MustCompile(`^(https?|git|git\+\w+|github|gitlab|bitbucket|gist):|^[\w-]+/[\w.-]+(#.*)?$`)

// outsideRegistry returns the dependencies that name a URL or a repository.
// npm is made to ask the registry for those too, so the proxy cannot tell them.
func (p nodePackage) outsideRegistry(fields ...string) (outside []string) {
	for _, field := range fields {
		var specs map[string]string
		_ = json.Unmarshal(p.fields[field], &specs)
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			if outsideSpec.MatchString(specs[name]) {
				outside = append(outside, launch.WithoutCredentials(specs[name]))
			}
		}
	}
	return outside
}

func (j *Job) refuse(addresses []string) {
	for _, address := range addresses {
		j.Decisions = append(j.Decisions, proxy.Decision{Request: "GET " + address, Status: http.StatusForbidden})
	}
}

// script returns name if the package has a script so called.
func (p nodePackage) script(name string) string {
	if p.Scripts[name] == "" {
		return ""
	}
	return name
}

func (p nodePackage) bin() string {
	if single, ok := p.Bin.(string); ok {
		return single
	}
	programs, _ := p.Bin.(map[string]any)
	file, _ := programs[chooseProgram(slices.Collect(maps.Keys(programs)), path.Base(p.Name))].(string)
	return file
}

// chooseProgram picks a package's server from among its programs.
func chooseProgram(programs []string, packageName string) string {
	score := func(program string) (points int) {
		for _, sign := range []bool{
			normalName(program) == normalName(packageName), strings.HasSuffix(normalName(packageName), normalName(program)) && strings.Contains(program, "mcp"),
			strings.Contains(program, "stdio"), strings.Contains(program, "mcp"), strings.Contains(program, "server"),
		} {
			if points *= 2; sign {
				points++
			}
		}
		return points
	}
	if len(programs) == 0 {
		return ""
	}
	return slices.MinFunc(programs, func(a, b string) int { return cmp.Or(score(b)-score(a), len(a)-len(b), cmp.Compare(a, b)) })
}

// nodeLock maps "name@version" to its integrity, which may be unknown.
type nodeLock map[string]string

func (l nodeLock) versions() map[string][]string {
	versions := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(l)) {
		at := strings.LastIndexByte(key, '@')
		versions[key[:at]] = append(versions[key[:at]], key[at+1:])
	}
	return versions
}

var (
	// "  '@scope/name@1.2.3':" and then "resolution: {integrity: sha512-…}"; older files write /name/1.2.3.
	pnpmEntry = regexp.MustCompile(`(?m)^  ['"]?/?((?:@[\w.~-]+/)?[\w.~-]+)[@/](\d+\.\d+\.\d+[\w.+-]*?)(?:[(_].*)?['"]?:\n\s+resolution:\s*\{?\s*integrity: ([\w+/=-]+)`)
	// `"name@^1", name@^1.2:` and then `version "1.2.3"`, with perhaps an integrity below.
	yarnEntry = regexp.MustCompile(`(?m)^"?(?:[^\s@]+@npm:|@[^\s@]+@npm:)??((?:@[\w.~-]+/)?[A-Za-z_][\w.~-]*)@(?:npm:)?[\d^~<>=*lx].*:\n  version:? "?(\d[\w.+-]*)"?\n(?:  resolved .*\n  integrity "?(sha512-[\w+/=]+))?`)
)

// foreignNodeLock reads a pnpm or yarn lock. npm installs from it because the
// proxy shows it no other versions, which spares running a second package manager.
func (j *Job) foreignNodeLock() (nodeLock, error) {
	lock := nodeLock{}
	for _, pin := range j.Pins {
		lock[pin.Name+"@"+pin.Version] = ""
	}
	if j.firstOf("package-lock.json", "npm-shrinkwrap.json") != "" {
		return lock, nil
	}
	for file, entry := range map[string]*regexp.Regexp{"pnpm-lock.yaml": pnpmEntry, "yarn.lock": yarnEntry} {
		for _, match := range entry.FindAllStringSubmatch(j.text(file), -1) {
			key := match[1] + "@" + match[2]
			lock[key] = cmp.Or(match[3], lock[key])
		}
	}
	return lock, j.App.RemoveAll("yarn.lock") // npm would rewrite it
}

// readNodeLock notes what npm installed, and the scripts that it was kept from running.
func (j *Job) readNodeLock(foreign nodeLock) error {
	var lock struct {
		Packages map[string]struct {
			Name, Version, Integrity string
			Link, InBundle           bool
		}
	}
	file := cmp.Or(j.firstOf("npm-shrinkwrap.json"), "package-lock.json")
	if err := j.readJSON(file, &lock); err != nil {
		return err
	}
	var lines strings.Builder
	for _, dir := range slices.Sorted(maps.Keys(lock.Packages)) {
		entry := lock.Packages[dir]
		pkg, err := j.nodePackage(dir)
		j.refuse(pkg.outsideRegistry("dependencies", "optionalDependencies"))
		if installed := err == nil; dir != "" && !entry.Link && installed {
			j.addNodeScripts(dir, pkg, "preinstall", "install", "postinstall")
			if entry.Integrity == "" && !entry.InBundle && strings.Contains(dir, "node_modules/") {
				if entry.Integrity, err = j.hashFolder(dir); err != nil {
					return err
				}
			}
		}
		if _, name, inTree := cutLast(dir, "node_modules/"); inTree && !entry.Link {
			j.Dependencies = append(j.Dependencies, reports.Package{Ecosystem: reports.Npm, Name: cmp.Or(entry.Name, name), Version: entry.Version, Hash: entry.Integrity})
		}
		locked := foreign[pkg.Name+"@"+entry.Version]
		if strings.HasPrefix(locked, "sha512-") && strings.HasPrefix(entry.Integrity, "sha512-") && locked != entry.Integrity {
			return fmt.Errorf("%s@%s from the registry does not have the hash that the lock file gives\n  next: find out which of the two was changed", pkg.Name, entry.Version)
		}
		fmt.Fprintf(&lines, "npm %q %q %q\n", dir, entry.Version, entry.Integrity)
	}
	j.Lock = lines.String()
	return nil
}

func cutLast(text, separator string) (before, after string, found bool) {
	at := strings.LastIndex(text, separator)
	if at < 0 {
		return text, "", false
	}
	return text[:at], text[at+len(separator):], true
}

// hashFolder stands in for the integrity that some lock files leave out.
func (j *Job) hashFolder(dir string) (string, error) {
	listing, err := tree.Listing(filepath.Join(j.App.Name(), dir))
	return fmt.Sprintf("files-%x", sha256.Sum256([]byte(listing))), err
}
