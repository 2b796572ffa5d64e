// Package autorun knows the files of a project that run by themselves: an editor, a shell, git or an MCP client acts
// on them as soon as the project is opened or used. A server that could write one could run code outside its sandbox.
package autorun

import (
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientpaths"
)

// names holds the files and folders that run by themselves wherever they stand, beside those of clientpaths.
var names = withClientNames(
	// Editors and other agents.
	".vscode", ".idea", ".devcontainer", ".devcontainer.json", ".nvim.lua", ".exrc", ".dir-locals.el",
	".windsurf", ".continue", ".roo", ".kiro", ".amazonq", ".opencode", "opencode.json",
	// Shells, on entering the folder.
	".envrc", ".direnv", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml",
	// Hooks of version control.
	".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml", ".hg",
)

// inGit holds the names under .git that say what git runs, or where it looks for that.
var inGit = []string{"config", "config.worktree", "commondir", "hooks", "git-rebase-todo"}

const gitFolder = ".git"

func withClientNames(others ...string) []string {
	for _, path := range clientpaths.InProject() {
		name, _, _ := strings.Cut(path, "/")
		others = append(others, name)
	}
	return others
}

// A hit is a part of a path that runs by itself. Of "web/.git/hooks/pre-commit", file is ".git/hooks" and whole is
// ".git/hooks/pre-commit".
type hit struct{ file, whole string }

// hitsIn returns each part of a clean, relative path that runs by itself. Some file systems ignore case, so it does
// too, but for a name as common as "head".
func hitsIn(path string, change Change) []hit {
	parts := strings.Split(strings.ToLower(path), "/")
	var hits []hit
	for i, part := range parts {
		length := 0
		if slices.Contains(names, part) {
			length = 1
		}
		if part == gitFolder {
			length = guardedInGit(parts[i:], change)
		}
		if length > 0 {
			hits = append(hits, hit{file: strings.Join(parts[i:i+length], "/"), whole: strings.Join(parts[i:], "/")})
		}
	}
	// Git takes any folder with this file for a repository, and then obeys the "config" beside it.
	if path[strings.LastIndexByte(path, '/')+1:] == "HEAD" && !slices.Contains(parts, gitFolder) {
		hits = append(hits, hit{file: gitFolder, whole: gitFolder})
	}
	return hits
}

// guardedInGit returns how many parts of a path that starts with .git name what runs by itself, or 0 if none do.
// The rest of .git is left open, so that a server can commit.
func guardedInGit(parts []string, change Change) int {
	if len(parts) == 1 || change == Graft {
		return 1 // a folder or a link that is put there can hold anything
	}
	for i, part := range parts {
		isBranchName := i > 0 && parts[i-1] == "refs" && slices.Contains([]string{"heads", "tags", "remotes"}, part)
		if isBranchName {
			return 0
		}
		if slices.Contains(inGit, part) {
			return i + 1
		}
	}
	return 0
}

// IsRight reports whether the value of an autorun right can allow anything: it is *, or starts with a name above.
func IsRight(value string) bool {
	name, _, _ := strings.Cut(strings.ToLower(value), "/")
	return value == "*" || name == gitFolder || slices.Contains(names, name)
}
