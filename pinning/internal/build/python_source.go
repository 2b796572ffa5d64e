package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
	"vet.invalid/vet/pinning/internal/tree"
)

// sourcePath is where a step sees the project whose wheel it builds.
const sourcePath = "/srv/source"

// maxBuildAttempts bounds how often a build backend can ask for further tools.
const maxBuildAttempts = 3

// maxSourceBuilds bounds the index's source archives that are built here, since each costs a further resolution.
const maxSourceBuilds = 12

// sourceArchive matches notes-mcp-1.0.tar.gz, and captures the version.
var sourceArchive = regexp.MustCompile(`^.+-(\d[^-]*)\.(?:tar\.gz|zip)$`)

// sourceTree is a project whose wheel is to be built.
type sourceTree struct {
	label  string // names it in messages
	dir    string // on the host; a step sees it at sourcePath
	folder string // the project's, within dir
	env    []string
}

// buildFromSource builds the index's best source distribution for a requirement. It builds nothing if there is none,
// or if that package has been built before.
func (r *resolver) buildFromSource(ctx context.Context, requirement pyproject.Requirement) (built bool, err error) {
	name := requirement.Name
	if _, isTried := r.triedSources[name]; isTried || len(r.triedSources) >= maxSourceBuilds {
		return false, nil
	}
	files, err := r.routedIndex().List(ctx, name)
	if err != nil {
		return false, err
	}
	best, found := r.chooseSource(files, name, requirement.Specifiers)
	if !found {
		return false, nil
	}
	dir, hash, err := r.fetchSource(ctx, name, best)
	if err != nil {
		return false, fmt.Errorf("fetch %s: %w", best.Filename, err)
	}
	r.triedSources[name] = r.project.SourceOf(name, r.environment).Location
	wheel, err := r.buildWheel(ctx, sourceTree{label: name, dir: dir})
	if err != nil {
		return false, err
	}
	if actual := pyproject.PackageOfFile(filepath.Base(wheel)); actual != name {
		return false, fmt.Errorf("the source archive of %s builds another package, %q\n"+
			"  next: depend on a release of it that has a wheel", name, actual)
	}
	return true, r.offerWheel(wheel, wheelOrigin{hash: hash}, nil)
}

// checkSourceBuilds fails if a package was built from an index before a dependency turned out to give it another
// source. pip would find that wheel, whatever the index now withholds.
func (r *resolver) checkSourceBuilds() error {
	for _, name := range slices.Sorted(maps.Keys(r.triedSources)) {
		if source := r.project.SourceOf(name, r.environment); source.Location != r.triedSources[name] {
			return errNoSource(name, source, "but the server's project takes it from the index",
				"give it the same source in the server's own project")
		}
	}
	return nil
}

// chooseSource returns the newest source archive among a package's files that suits the specifiers, the lock and
// this Python.
func (r *resolver) chooseSource(files []proxy.Distribution, name, specifiers string) (proxy.Distribution, bool) {
	var suitable []proxy.Distribution
	locked := r.lock.Versions(name, r.environment)
	for _, file := range files {
		version := sourceVersion(file)
		suitsLock := len(locked) == 0 || slices.Contains(locked, version)
		isWanted := version != "" && pyproject.Satisfies(version, specifiers) && suitsLock
		if isWanted && pyproject.Satisfies(r.runtime.Version, file.RequiresPython) {
			suitable = append(suitable, file)
		}
	}
	if len(suitable) == 0 {
		return proxy.Distribution{}, false
	}
	return slices.MaxFunc(suitable, func(a, b proxy.Distribution) int {
		return pyproject.CompareVersions(sourceVersion(a), sourceVersion(b))
	}), true
}

// sourceVersion returns the version of a source archive, and nothing for any other file.
func sourceVersion(file proxy.Distribution) string {
	if match := sourceArchive.FindStringSubmatch(file.Filename); match != nil {
		return match[1]
	}
	return ""
}

// fetchSource downloads and unpacks a source archive, whose hash both the index and the lock must agree with.
func (r *resolver) fetchSource(ctx context.Context, name string, file proxy.Distribution) (dir, hash string, _ error) {
	dir, err := r.Work.Sub("source")
	if err != nil {
		return "", "", err
	}
	response, err := r.index.Download(ctx, file.URL) //nolint:bodyclose // Save closes it
	if err != nil {
		return "", "", err
	}
	decision := proxy.Decision{Request: "GET /files/" + file.Filename, Allowed: true, Status: response.StatusCode}
	r.Decisions = append(r.Decisions, decision)
	archive := dir + ".archive"
	hash, err = proxy.Save(response, archive, file.Hashes["sha256"])
	if err != nil {
		return "", "", err
	}
	if err := r.checkHash(name, hash); err != nil {
		return "", "", err
	}
	dir, err = unpackSource(archive, dir)
	return dir, hash, err
}

// unpackSource unpacks a source archive into dir, and returns the folder that is its top.
func unpackSource(archive, dir string) (string, error) {
	if err := tree.Unpack(archive, dir); err != nil {
		return "", err
	}
	if entries, _ := os.ReadDir(dir); len(entries) == 1 && entries[0].IsDir() {
		return filepath.Join(dir, entries[0].Name()), nil
	}
	return dir, nil
}

// buildWheel fetches the build requirements of the project in source, and then builds it with no proxy.
// It returns the wheel's path.
func (r *resolver) buildWheel(ctx context.Context, source sourceTree) (string, error) {
	requirements, err := buildRequirements(source)
	if err != nil {
		return "", err
	}
	out, err := r.Work.Sub("out")
	if err != nil {
		return "", err
	}
	for attempt := 1; ; attempt++ {
		tools, err := r.resolve(ctx, wheelRequest{
			task:         "fetch the build tools of " + source.label,
			requirements: requirements,
		})
		if err != nil {
			return "", err
		}
		err = r.runBuildBackend(ctx, source, tools, out)
		if err == nil {
			return builtWheel(out)
		}
		// A backend may ask for more once it runs.
		missing := missingRequirement(err)
		if missing == "" || attempt == maxBuildAttempts {
			return "", err
		}
		requirements = append(requirements, missing)
	}
}

// buildRequirements returns what it takes to build the project in source: setuptools, unless it says otherwise.
func buildRequirements(source sourceTree) ([]string, error) {
	var file struct {
		BuildSystem struct{ Requires []string } `toml:"build-system"`
	}
	text, _ := textfile.Read(filepath.Join(source.dir, source.folder, "pyproject.toml"))
	if err := textfile.DecodeTOML(text, &file); err != nil {
		return nil, fmt.Errorf("pyproject.toml of %s: %w", source.label, err)
	}
	if len(file.BuildSystem.Requires) == 0 {
		return []string{"wheel", "setuptools"}, nil
	}
	return append(file.BuildSystem.Requires, "wheel"), nil
}

// runBuildBackend builds a wheel into out. A build that works is noted as a script, so that vetting can watch it.
func (r *resolver) runBuildBackend(ctx context.Context, source sourceTree, tools wheelSet, out string) error {
	dir := path.Join(sourcePath, source.folder)
	env := slices.Concat(pipEnv, source.env)
	inputs := []sandbox.Mount{
		{Host: source.dir, Path: sourcePath, Access: sandbox.Throwaway},
		{Host: tools.dir, Path: wheelsPath},
	}
	output := sandbox.Mount{Host: out, Path: builtPath, Access: sandbox.Writable}
	err := r.runSourceBuild(ctx, source, step{
		task:    "build " + source.label + " from source",
		command: pipWheel(dir, builtPath),
		dir:     dir,
		env:     env,
		mounts:  append(slices.Clone(inputs), output),
	})
	if err != nil {
		return err
	}
	r.scripts = append(r.scripts, sandbox.Script{
		Name:    "build of " + source.label,
		Dir:     dir,
		Command: pipWheel(dir, "/tmp/dist"),
		Env:     env,
		Mounts:  inputs,
	})
	return nil
}

// pipWheel returns the command that builds the project in dir into outDir.
func pipWheel(dir, outDir string) []string {
	return pip("python3", "wheel", "--use-pep517", "--no-deps", "--no-index", "--find-links="+wheelsPath,
		dir, "--wheel-dir", outDir)
}

// builtWheel returns the path of the wheel that a build left in out.
func builtWheel(out string) (string, error) {
	entries, _ := os.ReadDir(out)
	if len(entries) != 1 || !entries[0].Type().IsRegular() || !isWheelName(entries[0].Name()) {
		return "", errors.New("the build did not make exactly one wheel")
	}
	return filepath.Join(out, entries[0].Name()), nil
}

// isWheelName reports whether a name has the form NAME-VERSION-PYTHON-ABI-PLATFORM.whl.
func isWheelName(filename string) bool {
	return strings.Count(filename, "-") >= 4 && filepath.Ext(filename) == ".whl"
}
