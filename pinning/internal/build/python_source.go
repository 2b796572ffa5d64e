package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

// sourcePath is where a step sees the project whose wheel it builds.
const sourcePath = "/srv/source"

// maxBuildAttempts bounds how often a build backend can ask for further tools.
const maxBuildAttempts = 3

var (
	// sourceArchive matches notes-mcp-1.0.tar.gz, and captures the version.
	sourceArchive = regexp.MustCompile(`^.+-(\d[^-]*)\.(?:tar\.gz|zip)$`)
	// extrasAndParentheses matches what "[cli] (>=1.2)" has besides its specifiers.
	extrasAndParentheses = regexp.MustCompile(`\[.*?\]|[()]`)
)

// buildOwnWheel builds a copy of the submitted folder, and returns the name and version in its wheel.
func (r *resolver) buildOwnWheel(ctx context.Context) (distribution, version string, err error) {
	source, err := r.Work.Sub("source")
	if err != nil {
		return "", "", err
	}
	if err := tree.CopyAll(r.App.Name(), source); err != nil {
		return "", "", err
	}
	wheel, err := r.buildWheel(ctx, "the package", source)
	if err != nil {
		return "", "", err
	}
	distribution, version = splitWheelName(wheel)
	r.sources[normalName(distribution)] = "its own files" // which the source digest covers already
	return distribution, version, nil
}

// buildFromSource builds the best source distribution for a requirement. It builds nothing if there is none, or if
// that package has been built before.
func (r *resolver) buildFromSource(ctx context.Context, requirement string) (built bool, err error) {
	name, specifiers := splitRequirement(requirement)
	if _, tried := r.sources[name]; tried {
		return false, nil
	}
	files, err := r.index.List(ctx, name)
	if err != nil {
		return false, err
	}
	best, found := r.chooseSource(files, name, specifiers)
	if !found {
		return false, nil
	}
	source, hash, err := r.fetchSource(ctx, name, best)
	if err != nil {
		return false, fmt.Errorf("fetch %s: %w", best.Filename, err)
	}
	r.sources[name] = hash
	if _, err := r.buildWheel(ctx, name, source); err != nil {
		return false, err
	}
	return true, nil
}

// splitRequirement returns notes-mcp and >=1.2 for "Notes_MCP[cli] (>=1.2)".
func splitRequirement(requirement string) (name, specifiers string) {
	written := requirementName.FindString(requirement)
	specifiers = extrasAndParentheses.ReplaceAllString(requirement[len(written):], "")
	return normalName(written), strings.TrimSpace(specifiers)
}

// chooseSource returns the newest source archive among a package's files that suits the specifiers, the lock and
// this Python.
func (r *resolver) chooseSource(files []proxy.Distribution, name, specifiers string) (proxy.Distribution, bool) {
	var suitable []proxy.Distribution
	for _, file := range files {
		version := sourceVersion(file)
		isWanted := version != "" && satisfies(version, specifiers) && r.locked.allowsVersion(name, version)
		if isWanted && satisfies(r.runtime.Version, file.RequiresPython) {
			suitable = append(suitable, file)
		}
	}
	if len(suitable) == 0 {
		return proxy.Distribution{}, false
	}
	return slices.MaxFunc(suitable, func(a, b proxy.Distribution) int {
		return compareVersions(sourceVersion(a), sourceVersion(b))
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
	if err := tree.Unpack(archive, dir); err != nil {
		return "", "", err
	}
	if err := r.locked.checkHash(name, hash); err != nil {
		return "", "", err
	}
	if entries, _ := os.ReadDir(dir); len(entries) == 1 && entries[0].IsDir() {
		dir = filepath.Join(dir, entries[0].Name())
	}
	return dir, hash, nil
}

// buildWheel fetches the build requirements of the project in source, and then builds it with no proxy.
// It returns the wheel's file name. label names the project in messages.
func (r *resolver) buildWheel(ctx context.Context, label, source string) (string, error) {
	requirements, err := buildRequirements(label, source)
	if err != nil {
		return "", err
	}
	out, err := r.Work.Sub("out")
	if err != nil {
		return "", err
	}
	for attempt := 1; ; attempt++ {
		tools, err := r.resolve(ctx, "fetch the build tools of "+label, requirements, nil)
		if err != nil {
			return "", err
		}
		err = r.runBuildBackend(ctx, label, source, tools, out)
		if err == nil {
			return r.keepWheel(out)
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
func buildRequirements(label, source string) ([]string, error) {
	var file pyproject
	text, _ := textfile.Read(filepath.Join(source, "pyproject.toml"))
	if err := decodeTOML("pyproject.toml of "+label, string(text), &file); err != nil {
		return nil, err
	}
	if len(file.BuildSystem.Requires) == 0 {
		return []string{"wheel", "setuptools"}, nil
	}
	return append(file.BuildSystem.Requires, "wheel"), nil
}

// runBuildBackend builds a wheel into out. A build that works is noted as a script, so that vetting can watch it.
func (r *resolver) runBuildBackend(ctx context.Context, label, source string, tools wheelSet, out string) error {
	inputs := []sandbox.Mount{
		{Host: source, Path: sourcePath, Access: sandbox.Throwaway},
		{Host: tools.dir, Path: wheelsPath},
	}
	output := sandbox.Mount{Host: out, Path: builtPath, Access: sandbox.Writable}
	_, err := r.run(ctx, step{
		task:    "build " + label + " from source",
		command: pipWheel(builtPath),
		dir:     sourcePath,
		env:     pipEnv,
		mounts:  append(slices.Clone(inputs), output),
	})
	if err != nil {
		return err
	}
	r.scripts = append(r.scripts, sandbox.Script{
		Name:    "build of " + label,
		Dir:     sourcePath,
		Command: pipWheel("/tmp/dist"),
		Env:     pipEnv,
		Mounts:  inputs,
	})
	return nil
}

// pipWheel returns the command that builds the project at sourcePath into outDir.
func pipWheel(outDir string) []string {
	return pip("python3", "wheel", "--use-pep517", "--no-deps", "--no-index", "--find-links="+wheelsPath,
		sourcePath, "--wheel-dir", outDir)
}

// keepWheel moves the wheel that a build left in out to where later downloads find it, and returns its file name.
func (r *resolver) keepWheel(out string) (string, error) {
	entries, _ := os.ReadDir(out)
	if len(entries) != 1 || !entries[0].Type().IsRegular() || !isWheelName(entries[0].Name()) {
		return "", errors.New("the build did not make exactly one wheel")
	}
	filename := entries[0].Name()
	return filename, os.Rename(filepath.Join(out, filename), filepath.Join(r.builtDir, filename))
}

// isWheelName reports whether a name has the form NAME-VERSION-PYTHON-ABI-PLATFORM.whl.
func isWheelName(filename string) bool {
	return strings.Count(filename, "-") >= 4 && filepath.Ext(filename) == ".whl"
}
