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
	git := func(arguments ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir", scratch, "-c", "core.hooksPath=/dev/null", "-c", "core.autocrlf=false", "-c", "gc.auto=0"}, arguments...)...)
		cmd.Dir, cmd.WaitDelay = scratch, time.Second
		cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
		if confine.Applies(ctx) { // only the first host was checked
			cmd.Args = slices.Insert(cmd.Args, 1, "-c", "http.followRedirects=false")
		}
		return cmd
	}
	run := func(arguments ...string) (string, error) {
		var stderr bytes.Buffer
		cmd := git(arguments...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("git %s: %w%s", arguments[0], err, safetext.Quote(stderr.String(), 4))
		}
		return strings.TrimSpace(string(out)), nil
	}
	if _, err := run("init", "--bare", "--template="); err != nil {
		return "", err
	}
	wanted, fetch := "FETCH_HEAD", []string{"fetch", "--quiet", "--depth=1", "--no-tags", "--", url, cmp.Or(ref, "HEAD")}
	if _, err = run(fetch...); err != nil && shortCommit.MatchString(ref) { // only the whole history can resolve an abbreviation
		wanted = ref
		_, err = run("fetch", "--quiet", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	if err == nil {
		commit, err = run("rev-parse", "--verify", wanted+"^{commit}")
	}
	if err != nil {
		return "", fmt.Errorf("%w\n  next: check the URL and the branch, tag or commit", err)
	}
	if _, err := run("cat-file", "-e", commit+":"+folder); err != nil {
		return "", fmt.Errorf("commit %.12s has no folder %q", commit, folder)
	}
	// The repository's own attributes could leave files out of the archive, or rewrite them.
	const verbatim = "* -export-ignore -export-subst -filter -ident -text -working-tree-encoding\n"
	if err := cmp.Or(os.MkdirAll(scratch+"/info", 0o700), os.WriteFile(filepath.Join(scratch, "info/attributes"), []byte(verbatim), 0o600)); err != nil {
		return "", err
	}
	return commit, unpackOutput(git("archive", "--format=tar", commit+":"+folder), dir)
}

func unpackOutput(cmd *exec.Cmd, dir string) error {
	stream, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	if err = tree.Untar(stream, dir); err != nil {
		_ = cmd.Process.Kill()
	}
	_, _ = io.Copy(io.Discard, stream)
	return cmp.Or(err, cmd.Wait())
}
