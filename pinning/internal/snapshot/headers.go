package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
)

// ErrNoHeaders is the error for a runtime whose C headers cannot be found.
var ErrNoHeaders = errors.New("there are no C headers")

// HeadersPath is the folder in which Headers puts include/node or include/python.
const HeadersPath = "/opt/headers"

// HeadersAdvice says how to get what Headers needs.
const HeadersAdvice = "install its development package here (apt install libnode-dev or python3-dev), " +
	"or choose another with --runtime"

// printPythonHeaders is a program that prints Python's version and the folder of its headers.
const printPythonHeaders = `import sys, sysconfig
print("%d.%d.%d" % sys.version_info[:3], sysconfig.get_path("include"))`

// Headers returns a file system that has the C headers of a runtime's interpreter under HeadersPath. Like the
// compiler, it is for one build step.
func (c Cache) Headers(ctx context.Context, runtime Runtime) (root string, err error) {
	from := findHeaders(ctx, runtime)
	if from == "" {
		return "", errors.Join(ctx.Err(), fmt.Errorf("%w for %s %s", ErrNoHeaders, runtime.Name, runtime.Version))
	}
	identity := []string{from, runtime.Root}
	dir, err := c.folder("headers", identity, func(_, dir string) error {
		return copyHeaders(from, runtime.Name, filepath.Join(dir, rootFolder))
	})
	if err != nil {
		return "", fmt.Errorf("snapshot the headers of %s: %w", runtime.Name, err)
	}
	return filepath.Join(dir, rootFolder), nil
}

func copyHeaders(from, language, root string) error {
	w, err := newLayerWriter(root)
	if err != nil {
		return err
	}
	defer w.Close()
	include := inLayer(HeadersPath) + "/include/"
	if err := copyHostFolder(w, include+language, from); err != nil {
		return err
	}
	if language != "python" {
		return nil
	}
	// Debian's pyconfig.h only includes another, such as <x86_64-linux-gnu/python3.11/pyconfig.h>.
	perPlatform, _ := filepath.Glob(filepath.Join(filepath.Dir(from), "*-linux-*", filepath.Base(from)))
	for _, dir := range perPlatform {
		name := strings.TrimPrefix(dir, filepath.Dir(from))
		if err := copyHostFolder(w, include+language+name, dir); err != nil {
			return err
		}
	}
	return nil
}

// findHeaders returns the folder of a runtime's headers: in the runtime itself, or else beside the host's
// interpreter of just that version. It returns nothing if there is none.
func findHeaders(ctx context.Context, runtime Runtime) string {
	header := "include/node/node.h"
	if runtime.Name == "python" {
		minor := strings.TrimSuffix(runtime.Version, filepath.Ext(runtime.Version))
		header = "include/python" + minor + "/Python.h"
	}
	for _, prefix := range []string{"usr", "usr/local", "usr/lib/conda/*"} {
		if found, _ := filepath.Glob(filepath.Join(runtime.Root, prefix, header)); len(found) > 0 {
			return filepath.Dir(found[0])
		}
	}
	if runtime.Name == "python" {
		return hostPythonHeaders(ctx, runtime.Version)
	}
	node, err := inspectNode(ctx, DefaultNode())
	if err != nil || node.version != runtime.Version {
		return ""
	}
	file := filepath.Join(node.executable, "../..", header)
	if !isFile(file) {
		return ""
	}
	return filepath.Dir(file)
}

func hostPythonHeaders(ctx context.Context, version string) string {
	pythons := []string{DefaultPython()}
	for _, other := range installedInterpreters(runtimes.Python) {
		pythons = append(pythons, other.executable)
	}
	for _, python := range pythons {
		out, _ := hostOutput(ctx, python, "-I", "-c", printPythonHeaders)
		dir, isSame := strings.CutPrefix(strings.TrimSpace(string(out)), version+" ")
		if _, err := os.Stat(filepath.Join(dir, "Python.h")); isSame && err == nil {
			return dir
		}
	}
	return ""
}
