// Package fetch brings a target's files from wherever they are kept. It runs none of them.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/tree"
)

var shortCommit = regexp.MustCompile(`^[0-9a-f]{7,39}$`)

// Git unpacks one commit of a repository, or a folder of it, into dir, and
// returns the commit. The host's git does the fetching, with the host's
// credentials; nothing is checked out, so no hook, filter or submodule can run.
func Git(ctx context.Context, url, ref, folder, scratch, dir string) (commit string, err error) {
	repository := bareRepository{dir: scratch}
	if _, err := repository.run(ctx, "init", "--bare", "--template="); err != nil {
		return "", err
	}
	commit, err = repository.fetchCommit(ctx, url, ref)
	if err != nil {
		return "", fmt.Errorf("%w\n  next: check the URL and the branch, tag or commit", err)
	}
	object := commit + ":" + folder
	if _, err := repository.run(ctx, "cat-file", "-e", object); err != nil {
		return "", fmt.Errorf("commit %.12s has no folder %q", commit, folder)
	}
	if err := repository.disableAttributes(); err != nil {
		return "", err
	}
	return commit, untarOutput(repository.command(ctx, "archive", "--format=tar", object), dir)
}

// bareRepository is a temporary repository that is fetched into.
type bareRepository struct{ dir string }

func (r bareRepository) command(ctx context.Context, arguments ...string) *exec.Cmd {
	options := []string{
		"--git-dir", r.dir,
		"-c", "core.hooksPath=/dev/null",
		"-c", "core.autocrlf=false",
		"-c", "gc.auto=0",
	}
	if confine.Applies(ctx) { // only the first host was checked
		options = append(options, "-c", "http.followRedirects=false")
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, arguments)...)
	cmd.Dir = r.dir
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
	return cmd
}

// run returns what a git command prints.
func (r bareRepository) run(ctx context.Context, arguments ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := r.command(ctx, arguments...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w%s", arguments[0], err, safetext.Quote(stderr.String(), 4))
	}
	return strings.TrimSpace(string(out)), nil
}

// fetchCommit fetches a branch, tag or commit, or with no ref the default branch, and returns the commit's full ID.
func (r bareRepository) fetchCommit(ctx context.Context, url, ref string) (string, error) {
	revision := "FETCH_HEAD"
	_, err := r.run(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, cmp.Or(ref, "HEAD"))
	if err != nil && shortCommit.MatchString(ref) { // only the whole history can resolve an abbreviation
		revision = ref
		_, err = r.run(ctx, "fetch", "--quiet", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	if err != nil {
		return "", err
	}
	return r.run(ctx, "rev-parse", "--verify", revision+"^{commit}")
}

// disableAttributes overrides the repository's own .gitattributes, which could leave files out of the archive, or
// rewrite them.
func (r bareRepository) disableAttributes() error {
	const verbatim = "* -export-ignore -export-subst -filter -ident -text -working-tree-encoding\n"
	file := filepath.Join(r.dir, "info/attributes")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(verbatim), 0o600)
}

// untarOutput runs a command that prints a tar archive, and unpacks that into dir.
func untarOutput(cmd *exec.Cmd, dir string) error {
	stream, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	untarErr := tree.Untar(stream, dir)
	if untarErr != nil {
		_ = cmd.Process.Kill()
	}
	_, _ = io.Copy(io.Discard, stream)
	waitErr := cmd.Wait()
	if untarErr != nil {
		return untarErr
	}
	return waitErr
}
