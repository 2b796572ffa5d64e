package build

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
	"vet.invalid/vet/pinning/internal/tree"
)

// fetchedTree is the submitted files, a commit or an unpacked archive.
type fetchedTree struct {
	dir    string // what builds see; it never changes
	origin wheelOrigin
}

// madeWheels is what a source gave: one wheel, or one for each version and platform that a folder holds.
type madeWheels struct {
	files  []string
	origin wheelOrigin
	tree   *os.Root // from which it was built, if it was
}

// errNoSource says why a package cannot be had from its own source. name is empty if only that source could tell it.
func errNoSource(name string, source pyproject.Source, problem, next string) error {
	dependency := "a dependency"
	if name != "" {
		dependency = "the dependency " + name
	}
	where := strings.TrimSuffix(launch.WithoutCredentials(source.Location)+", "+problem, ", ")
	return fmt.Errorf("%s; vet takes no package of the index in its place\n  next: %s",
		safetext.Clip(safetext.Line(source.File+" takes "+dependency+" from "+where), 500), next)
}

// wheelsFrom fetches a package from its own source, and builds it if need be.
func (r *resolver) wheelsFrom(ctx context.Context, name string, source pyproject.Source) (madeWheels, error) {
	if source.Folder != "" && !filepath.IsLocal(source.Folder) {
		return madeWheels{}, errNoSource(name, source, "but its subdirectory leads out", "correct the subdirectory")
	}
	switch source.Kind {
	case pyproject.Git:
		root, err := r.checkOut(ctx, name, source)
		if err != nil {
			return madeWheels{}, err
		}
		return r.buildIn(ctx, name, source, root, path.Clean(source.Folder))
	case pyproject.URL:
		return r.wheelsFromURL(ctx, name, source)
	case pyproject.Path, pyproject.Wheels:
		return r.wheelsFromPath(ctx, name, source)
	case pyproject.LeftOut:
		return madeWheels{}, errNoSource(name, source, "which only a package of the index asks for",
			"add it to the server's own dependencies, or lock the workspace")
	}
	return madeWheels{}, errNoSource(name, source, "",
		"submit the server from a whole copy of its project, with a path, git or index source for the dependency")
}

// checkOut fetches the whole of a repository, since the package may have siblings there.
func (r *resolver) checkOut(ctx context.Context, name string, source pyproject.Source) (*os.Root, error) {
	ref := cmp.Or(source.Commit, source.Ref)
	key := source.Location + " " + ref
	if root, isFetched := r.own.checkouts[key]; isFetched {
		return root, nil
	}
	dependency, err := r.fetchGitDependency(ctx, cmp.Or(name, path.Base(source.Location)), source.Location, ref, "")
	if err != nil {
		return nil, err
	}
	root, err := r.openTree(dependency.Dir, wheelOrigin{git: &dependency})
	r.own.checkouts[key] = root
	return root, err
}

func (r *resolver) openTree(dir string, origin wheelOrigin) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	r.own.trees[root] = fetchedTree{dir: dir, origin: origin}
	return root, nil
}

// fetched returns what is known of a tree. The submitted one is copied, since the install will change App.
func (r *resolver) fetched(root *os.Root) (fetchedTree, error) {
	if known, isKnown := r.own.trees[root]; isKnown {
		return known, nil
	}
	dir, err := r.Work.Sub("source")
	if err != nil {
		return fetchedTree{}, err
	}
	r.own.trees[root] = fetchedTree{dir: dir, origin: wheelOrigin{hash: ownFiles}}
	return r.own.trees[root], tree.CopyAll(root.Name(), dir)
}

// wheelsFromURL downloads an archive, but only one whose hash is stated: what a URL gives can change at any time.
func (r *resolver) wheelsFromURL(ctx context.Context, name string, source pyproject.Source) (madeWheels, error) {
	address, err := url.Parse(source.Location)
	if err != nil || len(source.Hashes) == 0 {
		return madeWheels{}, errNoSource(name, source, "but gives no hash for it",
			"lock the project, or end the URL with #sha256=HASH")
	}
	dir, err := r.Work.Sub("download")
	if err != nil {
		return madeWheels{}, err
	}
	archive := filepath.Join(dir, "archive")
	if filename := path.Base(address.Path); isWheelName(filename) {
		archive = filepath.Join(dir, filename)
	}
	hash, err := r.downloadArchive(ctx, source.Location, archive)
	if err != nil {
		return madeWheels{}, errNoSource(name, source, "but "+err.Error(), "check the URL and the network")
	}
	if !slices.Contains(source.Hashes, hash) {
		return madeWheels{}, errNoSource(name, source, "but the file there has another hash",
			"find out which of the two was changed")
	}
	return r.wheelsFromArchive(ctx, name, source, archive, wheelOrigin{hash: hash})
}

func (r *resolver) downloadArchive(ctx context.Context, address, file string) (hash string, err error) {
	limited, cancel := context.WithTimeout(ctx, r.Limits.Time)
	defer cancel()
	response, err := proxy.Download(limited, address) //nolint:bodyclose // Save closes it
	if err != nil {
		return "", err
	}
	request := "GET " + launch.WithoutCredentials(address)
	r.Decisions = append(r.Decisions, proxy.Decision{Request: request, Allowed: true, Status: response.StatusCode})
	return proxy.Save(response, file, "")
}

func (r *resolver) wheelsFromPath(ctx context.Context, name string, source pyproject.Source) (madeWheels, error) {
	if source.Tree == nil || !fs.ValidPath(source.Location) {
		return madeWheels{}, errNoSource(name, source, "which lies outside the project",
			"put both in one git repository, and name the dependency by a relative path")
	}
	if source.Kind == pyproject.Path && (source.HoldsProject() || r.isOwnFolder(source)) {
		return r.buildIn(ctx, name, source, source.Tree, source.ProjectFolder())
	}
	archives := source.Archives(name)
	if len(archives) == 0 {
		return madeWheels{}, errNoSource(name, source, "where there is no such package",
			"submit the server from a whole copy of its project")
	}
	fetched, err := r.fetched(source.Tree)
	if err != nil {
		return madeWheels{}, err
	}
	copies, err := r.copyOut(source.Tree, archives)
	if err != nil {
		return madeWheels{}, err
	}
	isSource := func(file string) bool { return !isWheelName(filepath.Base(file)) }
	if wheels := slices.DeleteFunc(slices.Clone(copies), isSource); len(wheels) > 0 {
		return madeWheels{files: wheels, origin: fetched.origin}, nil
	}
	return r.wheelsFromArchive(ctx, name, source, copies[len(copies)-1], fetched.origin)
}

// copyOut copies some files of a tree into a new folder, and returns their paths there.
func (r *resolver) copyOut(root *os.Root, names []string) ([]string, error) {
	dir, err := r.Work.Sub("archives")
	if err != nil {
		return nil, err
	}
	var copies []string
	for _, name := range names {
		content, err := root.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file := filepath.Join(dir, path.Base(name))
		if err := os.WriteFile(file, content, 0o644); err != nil {
			return nil, err
		}
		copies = append(copies, file)
	}
	return copies, nil
}

// wheelsFromArchive takes a wheel as it is, and builds a source archive.
func (r *resolver) wheelsFromArchive(
	ctx context.Context, name string, source pyproject.Source, archive string, origin wheelOrigin,
) (madeWheels, error) {
	if isWheelName(filepath.Base(archive)) {
		return madeWheels{files: []string{archive}, origin: origin}, nil
	}
	dir, err := r.Work.Sub("source")
	if err != nil {
		return madeWheels{}, err
	}
	if dir, err = unpackSource(archive, dir); err != nil {
		return madeWheels{}, errNoSource(name, source, "but "+err.Error(), "name a wheel or a source archive")
	}
	root, err := r.openTree(dir, origin)
	if err != nil {
		return madeWheels{}, err
	}
	return r.buildIn(ctx, name, source, root, path.Clean(source.Folder))
}

// buildIn builds the project in one folder of a tree. The sources that it gives its own dependencies count from then
// on, unless the server's project has others for them.
func (r *resolver) buildIn(
	ctx context.Context, name string, source pyproject.Source, root *os.Root, folder string,
) (madeWheels, error) {
	label := cmp.Or(name, safetext.Line(path.Base(source.Location)))
	if r.isOwnFolder(source) {
		label = "the package"
	}
	project, err := pyproject.ReadDependency(root, folder)
	if err != nil {
		return madeWheels{}, fmt.Errorf("in %s, %w", label, err)
	}
	if !r.isOwnFolder(source) {
		r.adoptSources(project)
	}
	fetched, err := r.fetched(root)
	if err != nil {
		return madeWheels{}, err
	}
	built := sourceTree{label: label, dir: fetched.dir, folder: folder}
	isSourceArchive := App{Root: root}.has(path.Join(folder, "PKG-INFO")) // which states its version
	if project.Version == "" && !isSourceArchive && !r.isOwnFolder(source) {
		built.env = versionInPlaceOfGit(r.lock.Versions(name, r.environment))
	}
	wheel, err := r.buildWheel(ctx, built)
	return madeWheels{files: []string{wheel}, origin: fetched.origin, tree: root}, err
}

// versionInPlaceOfGit returns the variables that give a version to the build tools which would ask git for one: the
// tree has no history. It is the locked version, if there is one.
func versionInPlaceOfGit(locked []string) []string {
	version := "0.0.0"
	if len(locked) > 0 {
		version = locked[0]
	}
	return []string{
		"SETUPTOOLS_SCM_PRETEND_VERSION=" + version,
		"PDM_BUILD_SCM_VERSION=" + version,
		"UV_DYNAMIC_VERSIONING_BYPASS=" + version,
		"POETRY_DYNAMIC_VERSIONING_BYPASS=" + version,
	}
}
