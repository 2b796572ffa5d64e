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

	"golang.org/x/mod/module"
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

// origin names where the code comes from, whatever its version. It holds no credential.
func (t target) origin() string {
	name := t.name
	if address, err := url.Parse(name); err == nil && address.Host != "" {
		name = address.Scheme + "://" + address.Host + address.Path
	}
	if t.kind == pypiTarget {
		name, _, _ = strings.Cut(strings.ToLower(strings.NewReplacer("_", "-", ".", "-").Replace(name)), "[")
	}
	return strings.TrimSuffix(string(t.kind)+":"+name+"#"+t.folder, "#")
}

// again writes the target as one for the version that it resolved to, and if its source has releases, for the newest.
func (t target) again(version string) (same, latest string) {
	switch {
	case packageTargets[t.kind] != nil:
		latest = string(t.kind) + ":" + t.name
		return latest + "@" + version, latest
	case t.kind == gitTarget:
		return strings.TrimSuffix(strings.TrimSuffix("git+"+t.name+"#"+t.version+":"+t.folder, ":"), "#"), ""
	case t.kind == imageTarget && strings.HasPrefix(t.version, "sha256:"):
		return "oci:" + t.name + "@" + t.version, ""
	case t.kind == imageTarget:
		return strings.TrimSuffix("oci:"+t.name+":"+t.version, ":"), ""
	case t.kind == bundleTarget && !t.local:
		return "mcpb+" + t.name + "#sha256=" + t.version, ""
	}
	return t.name, ""
}

// These admit no URL, path, alias or option where a package manager expects a name.
var packageTargets = map[targetKind]*regexp.Regexp{
	npmTarget:  regexp.MustCompile(`^((?:@[\w~][\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@([\w^~<>=*][\w.^~<>=*+| -]*))?$`),
	pypiTarget: regexp.MustCompile(`^([A-Za-z0-9][\w.-]*(?:\[[\w,.-]+\])?)(?:(?:@|==)(\w[\w.!+-]*))?$`),
	goTarget:   regexp.MustCompile(`^(\w[\w.~/-]*)(?:@(\w[\w.+-]*))?$`),
}

func parseTarget(text string) (target, error) {
	prefix, rest, _ := strings.Cut(text, ":")
	pattern := packageTargets[targetKind(prefix)]
	switch {
	case prefix == text:
	case pattern != nil:
		match := pattern.FindStringSubmatch(rest)
		if match == nil || prefix == string(goTarget) && module.CheckImportPath(match[1]) != nil {
			return target{}, fmt.Errorf("%q is not a package name with an optional version\n  next: write it as %s:NAME@VERSION", rest, prefix)
		}
		return target{kind: targetKind(prefix), name: match[1], version: match[2]}, nil
	case strings.HasPrefix(prefix, "git+"):
		return parseGitTarget(strings.TrimPrefix(text, "git+"))
	case prefix == string(imageTarget):
		return parseImageTarget(rest), nil
	case prefix == "mcpb+https" || prefix == "mcpb+http":
		address, hash, _ := strings.Cut(strings.TrimPrefix(text, "mcpb+"), "#sha256=")
		if len(hash) != 64 {
			return target{}, errors.New("a bundle that is downloaded needs its SHA-256 (fileSha256 in server.json)")
		}
		return target{kind: bundleTarget, name: address, version: hash}, nil
	case prefix == "https" || prefix == "http":
		return target{kind: remoteTarget, name: text}, nil
	}
	return parseLocalTarget(text)
}

var gitFolder = regexp.MustCompile(`(?:^|&|::)(?:subdirectory=|path[:=])|:`)

// parseGitTarget reads URL#REF:FOLDER, and pip's and pnpm's ways to name the folder.
func parseGitTarget(text string) (target, error) {
	address, fragment, _ := strings.Cut(text, "#")
	parts := append(gitFolder.Split(fragment, 2), "", "")
	t := target{kind: gitTarget, name: address, version: parts[0], folder: strings.Trim(parts[1], "/"), local: strings.HasPrefix(address, "file:")}
	if !strings.Contains(address, "://") || strings.HasPrefix(t.version, "-") || t.folder != "" && !filepath.IsLocal(t.folder) {
		return t, errors.New("a git target is written as git+URL, git+URL#REF or git+URL#REF:FOLDER")
	}
	return t, nil
}

func parseImageTarget(text string) target {
	for _, separator := range []string{"\x00", "@", ":"} {
		path, tag, _ := strings.Cut(text, separator)
		_, layoutErr := os.Stat(filepath.Join(path, "index.json"))
		if info, err := os.Stat(path); err == nil && (!info.IsDir() || layoutErr == nil) || strings.HasPrefix(path, "/") && separator == ":" || strings.HasPrefix(path, ".") && separator == ":" {
			absolute, _ := filepath.Abs(path)
			return target{kind: imageTarget, name: absolute, version: tag, local: true}
		}
	}
	return target{kind: imageTarget, name: text}
}

func parseLocalTarget(text string) (target, error) {
	info, err := os.Stat(text)
	if errors.Is(err, fs.ErrNotExist) {
		return target{}, fmt.Errorf("there is no folder or file %q\n  next: check the path; a package is written as npm:NAME, pypi:NAME, go:MODULE, git+URL or oci:IMAGE", text)
	} else if err != nil {
		return target{}, err
	}
	t := target{kind: folderTarget, local: true}
	if t.name, err = filepath.Abs(text); err == nil {
		t.name, err = filepath.EvalSymlinks(t.name)
	}
	switch extension := strings.ToLower(filepath.Ext(text)); {
	case err != nil || info.IsDir():
	case extension == ".mcpb" || extension == ".dxt":
		t.kind = bundleTarget
	case extension == ".json":
		t.kind = serverJSONTarget
	case extension == ".wasm":
		t.kind = wasmTarget
	default:
		err = fmt.Errorf("%s is a file, but not a bundle, a .wasm module or a server.json\n  next: submit the folder that holds the server", text)
	}
	return t, err
}
