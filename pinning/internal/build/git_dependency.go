package build

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// maxGitDependencies bounds how many repositories one submission can have vet fetch.
const maxGitDependencies = 50

// gitHashPrefix stands before a commit where the report has the hash of a package.
const gitHashPrefix = "git-"

var (
	// remoteRepository matches a URL with a host. With any other, a submission could read this machine's repositories.
	remoteRepository = regexp.MustCompile(`^(https?|ssh|git)://\w`)
	// plainRef matches a branch, a tag or a commit, and no option or refspec.
	plainRef = regexp.MustCompile(`^(\w[\w./@+-]*)?$`)
)

// gitDependency is one commit of a repository, or a folder of it.
type gitDependency struct {
	Dir    string // a folder of the host that holds its files
	URL    string // without credentials
	Commit string
}

// fetchGitDependency fetches the dependency name from a repository. That happens on the host, where none of its code
// runs, since a build step can reach only the package registry. An empty ref stands for the default branch.
func (j *Job) fetchGitDependency(ctx context.Context, name, url, ref, folder string) (gitDependency, error) {
	shown := launch.WithoutCredentials(url)
	described := safetext.Line("the dependency " + name + " from " + shown)
	if !remoteRepository.MatchString(url) || !plainRef.MatchString(ref) || folder != "" && !filepath.IsLocal(folder) {
		return gitDependency{}, fmt.Errorf("vet cannot fetch %s\n"+
			"  next: name it by an https or ssh URL, with a branch, a tag or a commit", described)
	}
	j.gitFetches++
	if j.gitFetches > maxGitDependencies {
		return gitDependency{}, fmt.Errorf("the server has more than %d dependencies in git repositories\n"+
			"  next: depend on packages of the registry", maxGitDependencies)
	}
	j.Progress("fetching " + described)
	dir, commit, err := j.fetchCommit(ctx, url, ref, folder)
	if err != nil {
		return gitDependency{}, fmt.Errorf("fetch %s: %w", described, err)
	}
	j.report(GitDependency, name, fmt.Sprintf("%s comes from %s, at commit %.12s", name, shown, commit))
	return gitDependency{Dir: dir, URL: shown, Commit: commit}, nil
}

func (j *Job) fetchCommit(ctx context.Context, url, ref, folder string) (dir, commit string, err error) {
	if err := confine.CheckURL(ctx, url); err != nil {
		return "", "", err
	}
	scratch, err := j.Work.Sub("git")
	if err != nil {
		return "", "", err
	}
	dir, err = j.Work.Sub("dependency")
	if err != nil {
		return "", "", err
	}
	limited, cancel := context.WithTimeout(ctx, j.Limits.Time)
	defer cancel()
	commit, err = fetch.Git(limited, url, ref, strings.Trim(folder, "/"), scratch, dir)
	if err != nil {
		return "", "", err
	}
	return dir, commit, tree.CheckLinks(dir)
}

// lockLine returns the dependency's line in Installed.Lock.
func (d gitDependency) lockLine(name string) string {
	return fmt.Sprintf("git %q %q\n", name, d.Commit)
}

// asPackage returns the dependency as the report lists it, with its commit in place of a hash.
func (d gitDependency) asPackage(ecosystem, name, version string) reports.Package {
	return reports.Package{Ecosystem: ecosystem, Name: name, Version: version, Hash: gitHashPrefix + d.Commit}
}
