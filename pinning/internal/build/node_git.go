package build

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"sync"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/npmfile"
	"vet.invalid/vet/pinning/internal/tree"
)

// gitArchives is where npm finds the packages that vet has made of git repositories.
const gitArchives = "/var/cache/git-packages"

// gitArchive captures the ID in the path of such a package.
var gitArchive = regexp.MustCompile(gitArchives + `/([0-9a-f]+)\.tar`)

// gitPackages are the git dependencies that npm may come to need. It is told of an archive in place of each, which
// is made only once npm has missed it: most are those of versions that it will not choose.
type gitPackages struct {
	lock npmfile.Lock
	dir  string // on the host; empty until there is an archive

	guard sync.Mutex // the proxy adds to byID
	byID  map[string]*gitPackage
}

type gitPackage struct {
	id, name string
	spec     npmfile.Spec

	// These are set once the archive is made.
	commit    string
	buildLock string // the dependencies with which it was built
}

// request returns the package for a git dependency, at the commit that is locked.
func (g *gitPackages) request(name string, spec npmfile.Spec) *gitPackage {
	spec = g.lock.Pin(spec)
	id := fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", spec.Location, spec.Ref, spec.Folder)))
	g.guard.Lock()
	defer g.guard.Unlock()
	if g.byID[id] == nil {
		g.byID[id] = &gitPackage{id: id, name: name, spec: spec}
	}
	return g.byID[id]
}

// namedIn returns the package whose archive a text names, if there is one.
func (g *gitPackages) namedIn(text string) *gitPackage {
	match := gitArchive.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	g.guard.Lock()
	defer g.guard.Unlock()
	return g.byID[match[1]]
}

// missingIn returns a package that npm's output names, and that has no archive yet.
func (g *gitPackages) missingIn(output string) *gitPackage {
	for _, archive := range gitArchive.FindAllString(output, -1) {
		if named := g.namedIn(archive); named != nil && named.commit == "" {
			return named
		}
	}
	return nil
}

func (g *gitPackages) mounts() []sandbox.Mount {
	if g.dir == "" {
		return nil
	}
	return []sandbox.Mount{{Host: g.dir, Path: gitArchives}}
}

func (p *gitPackage) specForNpm() string { return "file:" + gitArchives + "/" + p.id + ".tar" }

// supply fetches a git dependency, builds it if its entry file is missing, and makes its archive.
func (in *installer) supply(ctx context.Context, wanted *gitPackage) error {
	if wanted.commit != "" {
		return nil
	}
	spec := wanted.spec
	fetched, err := in.fetchGitDependency(ctx, wanted.name, spec.Location, spec.Ref, "")
	if err != nil && spec.SSH != "" {
		fetched, err = in.fetchGitDependency(ctx, wanted.name, spec.SSH, spec.Ref, "")
	}
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(fetched.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	folder := path.Clean(spec.Folder)
	if wanted.buildLock, err = in.prepareGitPackage(ctx, App{Root: root}, folder); err != nil {
		return fmt.Errorf("in the dependency %s, %w", safetext.Line(wanted.name), err)
	}
	if in.git.dir == "" {
		if in.git.dir, err = in.Work.Sub("git-packages"); err != nil {
			return err
		}
	}
	wanted.commit = fetched.Commit
	return writeNpmArchive(filepath.Join(in.git.dir, wanted.id+".tar"), filepath.Join(fetched.Dir, folder))
}

// prepareGitPackage makes one folder of a repository what its author would publish. It returns what a build locked.
func (in *installer) prepareGitPackage(ctx context.Context, repository App, folder string) (lock string, err error) {
	pkg, err := repository.nodePackage(folder)
	if err != nil {
		return "", err
	}
	project, err := repository.readNodeProject(folder, repository.missingExport(folder, pkg))
	if err != nil {
		return "", err
	}
	// Its dependencies are installed with the server's, and must not come from a stranger either.
	OwnSources{Names: in.registry.Withheld, Registries: in.registry.Origins}.add(project.sources)
	fields := pkg.withoutDependencies()
	for _, dependency := range pkg.dependencies() {
		spec := project.installs[0].expand(dependency.name, dependency.spec)
		if dependency.field == devDependencies {
			continue
		}
		if spec.Kind != npmfile.Registry && spec.Kind != npmfile.Git {
			return "", badDependency(dependency.name, spec, "which vet cannot install for a git dependency",
				"depend on a release of the package in the registry")
		}
		listDependency(fields, dependency, in.specForNpm(dependency.name, spec))
	}
	if len(project.builds) > 0 {
		if lock, err = in.buildGitPackage(ctx, repository, project); err != nil {
			return "", err
		}
	}
	return lock, repository.writeJSON(path.Join(folder, "package.json"), fields)
}

// buildGitPackage builds a repository as if it had been submitted, and then removes what was installed for that.
func (in *installer) buildGitPackage(ctx context.Context, repository App, project *nodeProject) (string, error) {
	app := in.App
	in.App = repository
	defer func() { in.App = app }()
	installed, err := in.installAndBuild(ctx, project)
	if err != nil {
		return "", err
	}
	return installed.Lock, repository.RemoveAll(path.Join(project.home, "node_modules"))
}

// writeNpmArchive packs dir as npm expects a package. No part of dir's path may be a link, which a build could make.
func writeNpmArchive(archive, dir string) error {
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return errors.New("the folder of a git dependency is a link\n  next: name the folder itself")
	}
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(tree.WriteTar(buffered, dir, "package"), buffered.Flush(), file.Close())
}

// redirectLockedGit points the entries of a package-lock.json at vet's archives in place of repositories.
func (in *installer) redirectLockedGit(entries map[string]any) {
	archives := map[string]string{} // by key
	for key, value := range entries {
		entry, _ := value.(map[string]any)
		resolved, _ := entry["resolved"].(string)
		name, _ := npmfile.NameInNodeModules(key)
		spec := npmfile.ParseSpec(resolved)
		if spec.Kind != npmfile.Git || entry["link"] == true || entry["dev"] == true && !in.needsBuild {
			continue
		}
		archives[key] = in.git.request(name, spec).specForNpm()
		entry["resolved"] = archives[key]
		delete(entry, "integrity")
	}
	for key, value := range entries {
		entry, _ := value.(map[string]any)
		for _, field := range dependencyFields {
			specs, _ := entry[field].(map[string]any)
			for name, spec := range specs {
				found, _ := npmfile.FindInstalled(entries, key, name)
				if archives[found] != "" && npmfile.ParseSpec(fmt.Sprint(spec)).Kind == npmfile.Git {
					specs[name] = archives[found]
				}
			}
		}
	}
}
