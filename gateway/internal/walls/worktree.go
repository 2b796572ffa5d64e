package walls

import (
	"os"
	"path/filepath"
	"strings"
)

// repositoryOfWorktree returns the git folder to which a linked worktree belongs, or "" if folder is none.
// A server can write the worktree's .git file. So it counts only if the repository points back at the worktree.
func repositoryOfWorktree(folder string) string {
	link := filepath.Join(folder, ".git")
	own := pathInFile(link, "gitdir: ")
	if own == "" || pathInFile(filepath.Join(own, "gitdir"), "") != link {
		return ""
	}
	return pathInFile(filepath.Join(own, "commondir"), "")
}

// pathInFile reads one of git's files that hold a path after a prefix. It returns "" for any other file.
func pathInFile(file, prefix string) string {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxPathBytes {
		return ""
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	path, hasPrefix := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if !hasPrefix {
		return ""
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(file), path)
}
