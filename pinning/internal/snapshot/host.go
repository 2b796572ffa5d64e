package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/tree"
)

// hostOutput runs one of the host's own programs, and returns what it printed even if it failed. It runs from the
// root folder, since version managers obey files in the current one, which may be the submission's.
func hostOutput(ctx context.Context, program string, arguments ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir = "/"
	out, err := cmd.Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return out, fmt.Errorf("%s: %w%s", program, err, safetext.Quote(string(exit.Stderr), 3))
	}
	return out, err
}

// hostJSON is hostOutput for a program that prints JSON.
func hostJSON(ctx context.Context, into any, program string, arguments ...string) error {
	out, err := hostOutput(ctx, program, arguments...)
	if err != nil {
		return err
	}
	return json.Unmarshal(out, into)
}

// copyHostFolder copies a folder of the host to prefix, without the files and folders whose names match a pattern.
func copyHostFolder(w *tree.Writer, prefix, from string, without ...string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	var links []string
	err = tree.Copy(w, prefix, from, func(name string, entry fs.DirEntry) (skip bool) {
		if matchesAny(without, entry.Name()) {
			return true
		}
		if entry.Type() == fs.ModeSymlink {
			links = append(links, name)
			return true
		}
		return false
	})
	if err != nil {
		return err
	}
	for _, name := range links {
		if err := copyHostLink(w, path.Join(prefix, name), filepath.Join(from, name), from, without); err != nil {
			return err
		}
	}
	return nil
}

// copyHostLink copies a link that lies below the host's folder top. One that stays in top becomes a relative link.
// One that leads out is replaced by what it leads to: distributions link to shared copies, which the snapshot must
// hold itself. One that leads nowhere is left out.
func copyHostLink(w *tree.Writer, name, link, top string, without []string) error {
	target, resolves := resolveLinks(link)
	switch {
	case !resolves:
		return nil
	case strings.HasPrefix(target, top+"/"):
		relative, err := filepath.Rel(filepath.Dir(link), target)
		if err != nil {
			return err
		}
		return w.Link(name, relative)
	case isFolder(target):
		return copyHostFolder(w, name, target, without...)
	}
	return w.CopyFile(name, target)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func resolveLinks(path string) (target string, resolves bool) {
	target, err := filepath.EvalSymlinks(path)
	return target, err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// inLayer returns the name that an absolute path has in a layer.
func inLayer(absolute string) string { return strings.TrimPrefix(absolute, "/") }
