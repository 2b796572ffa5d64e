// Package checkout relates targets to the git checkout that holds them.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Changed returns those of some paths under which anything differs from where the checkout left a reference.
// Any other target is kept, since git cannot vouch for it.
func Changed(ctx context.Context, reference string, targets []string) (changed []string, err error) {
	for _, target := range targets {
		info, err := os.Stat(target)
		if err != nil {
			changed = append(changed, target)
			continue
		}
		// A link is followed, since its target is what gets vetted.
		dir, _ := filepath.EvalSymlinks(target)
		name := "."
		if !info.IsDir() {
			dir, name = filepath.Dir(dir), filepath.Base(dir)
		}
		base, err := git(ctx, dir, "merge-base", "--end-of-options", reference, "HEAD")
		if err != nil {
			return nil, fmt.Errorf("find what changed since %s: %w\n  next: check the reference; in CI, fetch the whole history", reference, err)
		}
		edited, editErr := git(ctx, dir, "diff", "--name-only", "--no-renames", "--no-ext-diff", base, "--", name)
		untracked, err := git(ctx, dir, "ls-files", "--others", "--exclude-standard", "--", name)
		if err = cmp.Or(editErr, err); err != nil {
			return nil, fmt.Errorf("find what changed in %s: %w", target, err)
		}
		if link, _ := os.Readlink(filepath.Clean(target)); edited+untracked+link != "" {
			changed = append(changed, target)
		}
	}
	return changed, nil
}

func git(ctx context.Context, dir string, arguments ...string) (string, error) {
	var stderr bytes.Buffer
	// A submitted folder could pose as a repository, whose settings name programs to run.
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=false"}, arguments...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w%s", arguments[0], err, safetext.Quote(stderr.String(), 3))
	}
	return strings.TrimSpace(string(out)), nil
}

// anchors are the files that stand for a whole submission, the likeliest to be in a pull request first.
var anchors = []string{"vet.lock", "vet.yaml", "vet.yml", "server.json", "package.json", "pyproject.toml", "go.mod", "server.js", "server.py", "main.py", "main.go"}

// Locate returns a file of the checkout to show a finding at, since most findings of a run have none of their own.
func Locate(report *reports.Report, finding *reports.Finding) reports.Location {
	target, _ := filepath.Abs(report.Target)
	if info, err := os.Stat(target); err != nil {
		return reports.Location{File: "vet.yaml"} // a package, which no file here names
	} else if !info.IsDir() {
		return locateIn(filepath.Dir(target), []string{filepath.Base(target)}, finding)
	}
	if at := finding.Location; at != nil && filepath.IsLocal(at.File) && !strings.Contains(at.File, "node_modules/") && isPlainFile(filepath.Join(target, at.File)) {
		return reports.Location{File: fromTop(filepath.Join(target, at.File)), Line: at.Line}
	}
	names := slices.Clone(anchors)
	entries, _ := os.ReadDir(target)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return locateIn(target, names, finding)
}

// locateIn prefers a line that holds the finding's text, and then one that names its tool.
func locateIn(dir string, names []string, finding *reports.Finding) reports.Location {
	const maxSearched = 40
	names = slices.DeleteFunc(names, func(name string) bool { return !isPlainFile(filepath.Join(dir, name)) })
	sought := []string{finding.Tool}
	if finding.Quote != nil {
		sought = []string{safetext.Clip(finding.Quote.Text, 40), finding.Tool}
	}
	for _, text := range slices.DeleteFunc(sought, func(text string) bool { return text == "" }) {
		for _, name := range names[:min(len(names), maxSearched)] {
			content, _ := textfile.Read(filepath.Join(dir, name))
			if at := bytes.Index(content, []byte(strings.TrimSuffix(text, "…"))); at >= 0 {
				return reports.Location{File: fromTop(filepath.Join(dir, name)), Line: textfile.LineAt(content, at)}
			}
		}
	}
	return reports.Location{File: fromTop(filepath.Join(dir, append(names, "vet.yaml")[0]))}
}

func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// fromTop names a file from the top of its checkout, or else from the working folder, or else from its own.
func fromTop(file string) string {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return strings.TrimPrefix(file, dir+"/")
		}
	}
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Base(file)
}
