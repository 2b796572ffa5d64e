package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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

const sourcePath = "/srv/source"

var (
	sourceArchive = regexp.MustCompile(`^.+-(\d[^-]*)\.(?:tar\.gz|zip)$`)
	extras        = regexp.MustCompile(`\[.*?\]|[()]`)
)

// buildOwnWheel builds the submitted folder, and returns a requirement that names the result.
func (r *resolver) buildOwnWheel(ctx context.Context) (string, error) {
	source, err := r.Work.Sub("source")
	if err != nil {
		return "", err
	}
	w, err := tree.NewWriter(source)
	if err != nil {
		return "", err
	}
	defer w.Close()
	if err := tree.Copy(w, "", r.App.Name(), func(string, fs.DirEntry) bool { return false }); err != nil {
		return "", err
	}
	wheel, err := r.buildWheel(ctx, "the package", source)
	if err != nil {
		return "", err
	}
	parts := strings.Split(wheel, "-")
	*r.project.builtAs, r.sources[normalName(parts[0])] = parts[0], "its own files"
	return parts[0] + "==" + parts[1], nil
}

// buildFromSource builds the best source distribution for a requirement, if there is one.
func (r *resolver) buildFromSource(ctx context.Context, requirement string) (built bool, err error) {
	written := requirementName.FindString(requirement)
	name, specifiers := normalName(written), strings.TrimSpace(extras.ReplaceAllString(requirement[len(written):], ""))
	if _, tried := r.sources[name]; tried {
		return false, nil
	}
	files, err := r.index.List(ctx, name)
	if err != nil {
		return false, err
	}
	versionOf := func(file proxy.Distribution) string { return sourceArchive.ReplaceAllString(file.Filename, "$1") }
	files = slices.DeleteFunc(files, func(file proxy.Distribution) bool {
		locked := r.project.locked[name].versions
		return !sourceArchive.MatchString(file.Filename) || !satisfies(versionOf(file), specifiers) ||
			!satisfies(r.Runtime.Version, file.RequiresPython) || len(locked) > 0 && !slices.Contains(locked, versionOf(file))
	})
	if len(files) == 0 {
		return false, nil
	}
	best := slices.MaxFunc(files, func(a, b proxy.Distribution) int { return compareVersions(versionOf(a), versionOf(b)) })
	source, hash, err := r.fetchSource(ctx, best)
	if err == nil {
		err = r.checkLockedHash(name, hash)
	}
	if err != nil {
		return false, fmt.Errorf("fetch %s: %w", best.Filename, err)
	}
	r.sources[name] = hash
	_, err = r.buildWheel(ctx, name, source)
	return true, err
}

func (r *resolver) fetchSource(ctx context.Context, file proxy.Distribution) (dir, hash string, err error) {
	if dir, err = r.Work.Sub("source"); err != nil {
		return "", "", err
	}
	response, err := r.index.Download(ctx, file.URL) //nolint:bodyclose // Save closes it
	if err != nil {
		return "", "", err
	}
	r.Decisions = append(r.Decisions, proxy.Decision{Request: "GET /files/" + file.Filename, Allowed: true, Status: response.StatusCode})
	archive := dir + ".archive"
	if hash, err = proxy.Save(response, archive, file.Hashes["sha256"]); err != nil {
		return "", "", err
	}
	if err := tree.Unpack(archive, dir); err != nil {
		return "", "", err
	}
	if inner, _ := os.ReadDir(dir); len(inner) == 1 && inner[0].IsDir() {
		dir = filepath.Join(dir, inner[0].Name())
	}
	return dir, hash, nil
}

// buildWheel fetches a project's build requirements, and then builds it with no proxy.
func (r *resolver) buildWheel(ctx context.Context, label, source string) (wheel string, err error) {
	var file pyproject
	text, _ := textfile.Read(filepath.Join(source, "pyproject.toml"))
	if err := decodeTOML("pyproject.toml of "+label, string(text), &file); err != nil {
		return "", err
	}
	requires := append(slices.Clone(file.BuildSystem.Requires), "wheel")
	if len(requires) == 1 {
		requires = append(requires, "setuptools")
	}
	out, err := r.Work.Sub("out")
	if err != nil {
		return "", err
	}
	build := step{task: "build " + label + " from source", dir: sourcePath, env: pipEnv}
	command := pip("python3", "wheel", "--use-pep517", "--no-deps", "--no-index", "--find-links="+wheelsPath, sourcePath, "--wheel-dir")
	// A backend may ask for more once it runs.
	for range 3 {
		tools, resolveErr := r.resolve(ctx, "fetch the build tools of "+label, requires, nil)
		if resolveErr != nil {
			return "", resolveErr
		}
		build.command = append(slices.Clone(command), builtPath)
		build.mounts = []sandbox.Mount{
			{Host: source, Path: sourcePath, Access: sandbox.Throwaway}, {Host: tools.dir, Path: wheelsPath},
			{Host: out, Path: builtPath, Access: sandbox.Writable},
		}
		_, err = r.run(ctx, build)
		missing := noWheelFor.FindStringSubmatch(failureOutput(err))
		if missing == nil {
			break
		}
		requires = append(requires, missing[1])
	}
	if err != nil {
		return "", err
	}
	r.Scripts = append(r.Scripts, sandbox.Script{
		Name: "build of " + label, Dir: sourcePath, Command: append(command, "/tmp/dist"), Env: pipEnv, Mounts: build.mounts[:2],
	})
	return r.keepWheel(out)
}

func (r *resolver) keepWheel(out string) (string, error) {
	entries, _ := os.ReadDir(out)
	if len(entries) != 1 || !entries[0].Type().IsRegular() || strings.Count(entries[0].Name(), "-") < 4 || filepath.Ext(entries[0].Name()) != ".whl" {
		return "", errors.New("the build did not make exactly one wheel")
	}
	return entries[0].Name(), os.Rename(filepath.Join(out, entries[0].Name()), filepath.Join(r.built, entries[0].Name()))
}
