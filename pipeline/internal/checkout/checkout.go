// Package checkout relates targets to the git checkout that holds them.
package checkout

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
)

// Changed returns the targets under which anything has changed since the checkout branched from a reference, or in
// the rest of their project that they are built with, such as a sibling or a lock file further up.
// A target that is not a path is kept, since git cannot vouch for it.
func Changed(ctx context.Context, reference string, targets []string) ([]string, error) {
	var changed []string
	for _, target := range targets {
		isChanged, err := hasChanged(ctx, reference, target)
		if err != nil {
			return nil, err
		}
		if isChanged {
			changed = append(changed, target)
		}
	}
	return changed, nil
}

func hasChanged(ctx context.Context, reference, target string) (bool, error) {
	dir, name, isPath := split(target)
	if !isPath {
		return true, nil
	}
	base, err := git(ctx, dir, "merge-base", "--end-of-options", reference, "HEAD")
	if err != nil {
		return false, fmt.Errorf("find what changed since %s: %w\n"+
			"  next: check the reference; in CI, fetch the whole history", reference, err)
	}
	paths := []string{"--", name}
	if isFolder := name == "."; isFolder {
		inputs, err := pinning.Inputs(dir)
		if err != nil {
			return true, nil //nolint:nilerr // to vet it says best what is wrong with it
		}
		paths = append(paths, inputs...)
	}
	diff := []string{"diff", "--name-only", "--no-renames", "--no-ext-diff", base}
	edited, err := git(ctx, dir, append(diff, paths...)...)
	if err != nil {
		return false, fmt.Errorf("find what changed in %s: %w", target, err)
	}
	untracked, err := git(ctx, dir, append([]string{"ls-files", "--others", "--exclude-standard"}, paths...)...)
	if err != nil {
		return false, fmt.Errorf("find what changed in %s: %w", target, err)
	}
	// A link always counts as changed, since it may have been pointed at another folder.
	link, _ := os.Readlink(filepath.Clean(target))
	return edited != "" || untracked != "" || link != "", nil
}

// split returns the folder in which to ask git about a target, and the target's name there.
// It follows a link, since what the link points at is what gets vetted.
func split(target string) (dir, name string, isPath bool) {
	info, err := os.Stat(target)
	if err != nil {
		return "", "", false
	}
	resolved, _ := filepath.EvalSymlinks(target)
	if info.IsDir() {
		return resolved, ".", true
	}
	return filepath.Dir(resolved), filepath.Base(resolved), true
}

// safeOptions keep a submitted folder from posing as a repository, whose settings could name programs to run.
var safeOptions = []string{"--literal-pathspecs", "-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=false"}

func git(ctx context.Context, dir string, arguments ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", slices.Concat(safeOptions, arguments)...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w%s", arguments[0], err, safetext.Quote(stderr.String(), 3))
	}
	return strings.TrimSpace(string(out)), nil
}
