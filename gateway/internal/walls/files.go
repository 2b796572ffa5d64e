package walls

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

const maxPathBytes = 1024

var (
	// aboutAFile matches how systems and servers say that a file is not there, or is out of bounds.
	aboutAFile = regexp.MustCompile(`(?i)ENOENT|no such (file|dir|path)|not? exists?|not found|not a git|` +
		`outside|not allowed|denied|(cannot|could not|failed to|unable to) (find|open|read|access)`)
	readOnly = regexp.MustCompile(`(?i)EROFS|read-?only (file system|database)`)
	// missingFile is narrower than aboutAFile, since it must do without a path among the arguments.
	missingFile = regexp.MustCompile(`(?i)ENOENT|no such (file|dir)|not a git|` + sandbox.Workspace)
)

// Files is what a server sees of this machine.
type Files struct {
	Mounts []sandbox.Mount
}

// hints explains a failure by the paths among a call's arguments, and by the folders that were granted.
func (f *Files) hints(arguments []byte, failure string) []string {
	var hints []string
	paths := pathsIn(arguments)
	for _, path := range paths {
		isBlamed := aboutAFile.MatchString(failure) || strings.Contains(failure, path)
		if isBlamed && f.mountOf(path) == nil && isOfThisMachine(path) {
			hints = append(hints, outsideHint(path))
		}
	}
	if f.mountOf(sandbox.Workspace) == nil && len(hints) == 0 && missingFile.MatchString(failure) {
		hints = append(hints, "shows the server none of your folders. To grant one, add --folder PATH")
	}
	for _, path := range append(paths, sandbox.Workspace) {
		if mount := f.mountOf(path); mount != nil {
			hints = append(hints, f.insideHints(mount, path, failure)...)
		}
	}
	slices.Sort(hints)
	return slices.Compact(hints)
}

// insideHints explains a failure at a path that the server does see.
func (f *Files) insideHints(mount *sandbox.Mount, path, failure string) []string {
	if mount.Access == sandbox.ReadOnly && readOnly.MatchString(failure) {
		const hint = "shows %s to the server read-only. To let it write there, give --folder %s without :ro"
		return []string{fmt.Sprintf(hint, mount.Host, safetext.ShellWords(mount.Host))}
	}
	onHost := filepath.Join(mount.Host, strings.TrimPrefix(path, mount.Path))
	repository := repositoryOfWorktree(onHost)
	if repository == "" || f.mountOf(repository) != nil {
		return nil
	}
	const hint = "does not show the server the repository of the git worktree %s. To grant it, add --folder %s"
	return []string{fmt.Sprintf(hint, onHost, safetext.ShellWords(repository))}
}

// mountOf returns the innermost mount that holds a path of the sandbox, or nil.
func (f *Files) mountOf(path string) *sandbox.Mount {
	for i, mount := range slices.Backward(f.Mounts) {
		if strings.HasPrefix(path+"/", mount.Path+"/") {
			return &f.Mounts[i]
		}
	}
	return nil
}

// pathsIn returns the strings of some JSON that are absolute paths.
func pathsIn(arguments []byte) []string {
	var paths []string
	jsonrpc.RewriteStrings(arguments, func(text string) string {
		path := strings.TrimPrefix(text, "file://")
		if filepath.IsAbs(path) && len(path) < maxPathBytes && !strings.Contains(path, "\n") && len(paths) < maxHints {
			paths = append(paths, filepath.Clean(path))
		}
		return text
	})
	return paths
}

// isOfThisMachine tells a file's path from one of an API, such as /v1/users. It looks only at the first folder,
// so that a hint never reveals whether a file exists.
func isOfThisMachine(path string) bool {
	first, _, _ := strings.Cut(path[1:], "/")
	if slices.Contains([]string{"/", sandbox.Workspace, sandbox.App}, "/"+first) {
		return false
	}
	_, err := os.Stat("/" + first)
	return err == nil
}

// outsideHint offers no command for a hidden or a system folder, since an injected order may have asked for that.
func outsideHint(path string) string {
	hint := fmt.Sprintf("shows the server only the folders that you grant, and %s is in none.", path)
	folder := path
	if filepath.Ext(path) != "" {
		folder = filepath.Dir(path)
	}
	first, _, isBelowTop := strings.Cut(folder[1:], "/")
	isSystem := slices.Contains([]string{"etc", "proc", "sys", "dev", "run", "boot"}, first)
	if strings.Contains(path, "/.") || isSystem || !isBelowTop {
		return hint
	}
	return hint + " To grant it, add --folder " + safetext.ShellWords(folder)
}
