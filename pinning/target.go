package pinning

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/mod/module"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/pinning/internal/dockerfile"
)

type targetKind string

const (
	folderTarget     targetKind = "folder"
	npmTarget        targetKind = "npm"
	pypiTarget       targetKind = "pypi"
	goTarget         targetKind = "go"
	gitTarget        targetKind = "git"
	imageTarget      targetKind = "oci"
	bundleTarget     targetKind = "mcpb"
	serverJSONTarget targetKind = "server.json"
	wasmTarget       targetKind = "wasm"
	dockerfileTarget targetKind = "dockerfile"
	remoteTarget     targetKind = "remote"
)

// target is what the user asked to have vetted.
type target struct {
	kind    targetKind
	name    string // an absolute path if it is local
	version string // or a git reference, an image's tag, a bundle's hash
	folder  string // within a git repository
	local   bool   // it is read from this machine
}

// isURL reports whether the target is fetched from, or is, a URL whose host the submitter chose.
func (t target) isURL() bool {
	return !t.local && (t.kind == gitTarget || t.kind == bundleTarget || t.kind == remoteTarget)
}

// origin names where the code comes from, whatever its version. It holds no credential.
func (t target) origin() string {
	name := t.name
	if address, err := url.Parse(name); err == nil && address.Host != "" {
		name = address.Scheme + "://" + address.Host + address.Path
	}
	if t.kind == pypiTarget {
		withoutExtras, _, _ := strings.Cut(name, "[")
		name = strings.ToLower(strings.NewReplacer("_", "-", ".", "-").Replace(withoutExtras))
	}
	return strings.TrimSuffix(string(t.kind)+":"+name+"#"+t.folder, "#")
}

// sameAndLatest returns two targets as text: one for the version that t resolved to, and if its source has releases,
// one for the newest.
func (t target) sameAndLatest(version string) (same, latest string) {
	if _, isPackage := packagePatterns[t.kind]; isPackage {
		latest = string(t.kind) + ":" + t.name
		return latest + "@" + version, latest
	}
	switch {
	case t.kind == gitTarget:
		withFolder := strings.TrimSuffix("git+"+t.name+"#"+t.version+":"+t.folder, ":")
		return strings.TrimSuffix(withFolder, "#"), ""
	case t.kind == imageTarget && strings.HasPrefix(t.version, "sha256:"):
		return "oci:" + t.name + "@" + t.version, ""
	case t.kind == imageTarget:
		return strings.TrimSuffix("oci:"+t.name+":"+t.version, ":"), ""
	case t.kind == bundleTarget && !t.local:
		return "mcpb+" + t.name + "#sha256=" + t.version, ""
	}
	return t.name, ""
}

// packagePatterns has a row for each kind of target that is written KIND:NAME@VERSION. Each pattern captures the
// name and the version, and admits no URL, path, alias or option where a package manager expects a name.
var packagePatterns = map[targetKind]*regexp.Regexp{
	// @acme/notes@^1.2
	npmTarget: regexp.MustCompile(`^((?:@[\w~][\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@([\w^~<>=*][\w.^~<>=*+| -]*))?$`),
	// notes[cli]==1.2
	pypiTarget: regexp.MustCompile(`^([A-Za-z0-9][\w.-]*(?:\[[\w,.-]+\])?)(?:(?:@|==)(\w[\w.!+-]*))?$`),
	// example.test/notes/cmd/server@v1.2.0
	goTarget: regexp.MustCompile(`^(\w[\w.~/-]*)(?:@(\w[\w.+-]*))?$`),
}

// parseTarget reads a target. Even with an error, the result says whether the text was found to be local.
func parseTarget(text string) (target, error) {
	prefix, rest, hasPrefix := strings.Cut(text, ":")
	_, isPackage := packagePatterns[targetKind(prefix)]
	switch {
	case !hasPrefix:
		return parseLocalTarget(text)
	case isPackage:
		return parsePackageTarget(targetKind(prefix), rest)
	case strings.HasPrefix(prefix, "git+"):
		return parseGitTarget(strings.TrimPrefix(text, "git+"))
	case prefix == string(imageTarget):
		return parseImageTarget(rest), nil
	case prefix == "mcpb+https" || prefix == "mcpb+http":
		return parseBundleURL(strings.TrimPrefix(text, "mcpb+"))
	case prefix == "https" || prefix == "http":
		return target{kind: remoteTarget, name: text}, nil
	}
	return parseLocalTarget(text)
}

// namesHostPath reports whether text, which parseTarget read as t, is meant as a path of this machine, whether or not
// anything is there.
func namesHostPath(text string, t target) bool { return t.local || !strings.Contains(text, ":") }

// parseReference reads a target that a file of the submission names. It must not be local, or a submission could
// have vet read any folder of the host.
func parseReference(source string) (target, error) {
	t, err := parseTarget(source)
	if err != nil && strings.Contains(source, ":") {
		return target{}, err
	}
	if namesHostPath(source, t) {
		return target{}, fmt.Errorf("source %q must name a package or a URL, such as npm:NAME@VERSION", source)
	}
	return t, nil
}

// SourceOf returns the source that the report of a package or a URL would have, and the version that it names, if any.
// It fetches nothing. A path of this machine is an error.
func SourceOf(text string) (source, version string, err error) {
	if image, isImage := strings.CutPrefix(text, "oci:"); isImage {
		// parseTarget would look on the disk first.
		reference, err := name.ParseReference(image, name.WithDefaultTag(""))
		if err != nil || strings.HasPrefix(image, "/") || strings.HasPrefix(image, ".") {
			return "", "", fmt.Errorf("%q is not the name of an image in a registry", image)
		}
		return "oci:" + reference.Context().Name(), reference.Identifier(), nil
	}
	if !fetchedTarget.MatchString(text) {
		return "", "", fmt.Errorf("%q is not a package or a URL", text)
	}
	t, err := parseReference(text)
	if err != nil {
		return "", "", err
	}
	if t.kind == remoteTarget {
		return "remote:" + launch.WithoutCredentials(t.name), "", nil
	}
	return t.origin(), t.version, nil
}

// fetchedTarget matches the start of a package or a URL.
var fetchedTarget = regexp.MustCompile(`^((npm|pypi|go):|(git\+|mcpb\+)?https?://|git\+ssh://)`)

// parsePackageTarget reads NAME or NAME@VERSION.
func parsePackageTarget(kind targetKind, text string) (target, error) {
	match := packagePatterns[kind].FindStringSubmatch(text)
	if match == nil || kind == goTarget && module.CheckImportPath(match[1]) != nil {
		return target{}, fmt.Errorf("%q is not a package name with an optional version\n"+
			"  next: write it as %s:NAME@VERSION", text, kind)
	}
	return target{kind: kind, name: match[1], version: match[2]}, nil
}

// parseBundleURL reads URL#sha256=HASH.
func parseBundleURL(text string) (target, error) {
	address, hash, _ := strings.Cut(text, "#sha256=")
	if len(hash) != 64 {
		return target{}, errors.New("a bundle that is downloaded needs its SHA-256 (fileSha256 in server.json)")
	}
	return target{kind: bundleTarget, name: address, version: hash}, nil
}

// gitFolderSeparator matches what parts v1 from src in v1:src, in pip's v1&subdirectory=src and in pnpm's v1&path:src.
var gitFolderSeparator = regexp.MustCompile(`(?:^|&|::)(?:subdirectory=|path[:=])|:`)

// parseGitTarget reads URL#REF:FOLDER, and pip's and pnpm's ways to name the folder.
func parseGitTarget(text string) (target, error) {
	address, fragment, _ := strings.Cut(text, "#")
	t := target{kind: gitTarget, name: address, version: fragment, local: strings.HasPrefix(address, "file:")}
	if parts := gitFolderSeparator.Split(fragment, 2); len(parts) == 2 {
		t.version = parts[0]
		t.folder = strings.Trim(parts[1], "/")
	}
	refLooksLikeOption := strings.HasPrefix(t.version, "-")
	folderLeadsOut := t.folder != "" && !filepath.IsLocal(t.folder)
	if !strings.Contains(address, "://") || refLooksLikeOption || folderLeadsOut {
		return t, errors.New("a git target is written as git+URL, git+URL#REF or git+URL#REF:FOLDER")
	}
	return t, nil
}

// parseImageTarget reads PATH, PATH@DIGEST or PATH:TAG, and takes all else for a reference to a registry.
func parseImageTarget(text string) target {
	if isImageOnDisk(text) {
		return localImageTarget(text, "")
	}
	if path, digest, _ := strings.Cut(text, "@"); isImageOnDisk(path) {
		return localImageTarget(path, digest)
	}
	path, tag, _ := strings.Cut(text, ":")
	if isImageOnDisk(path) || strings.HasPrefix(path, "/") || strings.HasPrefix(path, ".") {
		return localImageTarget(path, tag)
	}
	return target{kind: imageTarget, name: text}
}

// isImageOnDisk reports whether path is a file, which may be an archive, or a folder with an OCI layout.
func isImageOnDisk(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if !info.IsDir() {
		return true
	}
	_, err = os.Stat(filepath.Join(path, "index.json"))
	return err == nil
}

func localImageTarget(path, tag string) target {
	absolute, _ := filepath.Abs(path)
	return target{kind: imageTarget, name: absolute, version: tag, local: true}
}

// parseLocalTarget reads the path of a folder, or of a file whose extension tells its kind.
func parseLocalTarget(text string) (target, error) {
	info, err := os.Stat(text)
	if errors.Is(err, fs.ErrNotExist) {
		return target{}, fmt.Errorf("there is no folder or file %q\n"+
			"  next: check the path; "+
			"a package is written as npm:NAME, pypi:NAME, go:MODULE, git+URL or oci:IMAGE", text)
	}
	if err != nil {
		return target{}, err
	}
	path, err := realPath(text)
	if err != nil {
		return target{local: true}, err
	}
	if info.IsDir() {
		return target{kind: folderTarget, name: path, local: true}, nil
	}
	kind, known := fileKinds[strings.ToLower(filepath.Ext(text))]
	if !known && dockerfile.IsName(path) {
		return target{kind: dockerfileTarget, name: path, local: true}, nil
	}
	if !known {
		return target{local: true}, fmt.Errorf("%s is a file, but not a bundle, a .wasm module or a server.json\n"+
			"  next: submit the folder that holds the server", text)
	}
	return target{kind: kind, name: path, local: true}, nil
}

// fileKinds gives the kind of target that a file is, by its extension.
var fileKinds = map[string]targetKind{
	".mcpb": bundleTarget,
	".dxt":  bundleTarget,
	".json": serverJSONTarget,
	".wasm": wasmTarget,
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
