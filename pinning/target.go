package pinning

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/module"
)

type targetKind string

const (
	folderTarget targetKind = "folder"
	npmTarget    targetKind = "npm"
	pypiTarget   targetKind = "pypi"
	goTarget     targetKind = "go"
)

// target is what the user asked to have vetted.
type target struct {
	kind          targetKind
	name, version string // a local target's name is its absolute path
}

// origin names where the code comes from, whatever its version.
func (t target) origin() string { return string(t.kind) + ":" + t.name }

func (t target) isLocal() bool { return t.kind == folderTarget }

// These admit no URL, path, alias or option where a package manager expects a name.
var packageTargets = map[targetKind]*regexp.Regexp{
	npmTarget:  regexp.MustCompile(`^((?:@[\w~][\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@([\w^~<>=*][\w.^~<>=*+| -]*))?$`),
	pypiTarget: regexp.MustCompile(`^([A-Za-z0-9][\w.-]*(?:\[[\w,.-]+\])?)(?:(?:@|==)(\w[\w.!+-]*))?$`),
	goTarget:   regexp.MustCompile(`^(\w[\w.~/-]*)(?:@(\w[\w.+-]*))?$`),
}

func parseTarget(text string) (target, error) {
	prefix, rest, _ := strings.Cut(text, ":")
	if pattern, ok := packageTargets[targetKind(prefix)]; ok && prefix != text {
		match := pattern.FindStringSubmatch(rest)
		if match == nil || prefix == string(goTarget) && module.CheckImportPath(match[1]) != nil {
			return target{}, fmt.Errorf("%q is not a package name with an optional version\n  next: write it as %s:NAME@VERSION", rest, prefix)
		}
		return target{kind: targetKind(prefix), name: match[1], version: match[2]}, nil
	}
	return parseLocalTarget(text)
}

func parseLocalTarget(text string) (target, error) {
	info, err := os.Stat(text)
	if errors.Is(err, fs.ErrNotExist) {
		return target{}, fmt.Errorf("there is no folder or file %q\n  next: check the path; a package is written as npm:NAME@VERSION, pypi:NAME@VERSION or go:MODULE@VERSION", text)
	} else if err != nil {
		return target{}, err
	}
	absolute, err := filepath.Abs(text)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is a file\n  next: submit the folder that holds the server", text)
	}
	return target{kind: folderTarget, name: absolute}, err
}
