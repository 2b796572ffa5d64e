package clientpaths

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// move is how a variable takes a file or a folder out of its usual place. to is relative to the variable's value.
type move struct{ variable, from, to string }

var moves = []move{
	{"CLAUDE_CONFIG_DIR", "~/.claude.json", ".claude.json"},
	{"CLAUDE_CONFIG_DIR", "~/.claude", ""},
	{"CODEX_HOME", "~/.codex", ""},
	{"GEMINI_CLI_HOME", "~/.gemini", ".gemini"},
	{"XDG_CONFIG_HOME", "~/.config", ""},
}

// Moved returns where a path of the table is under this user's variables. That is the path itself if none moves it.
func Moved(path string) string {
	for _, m := range moves {
		folder := os.Getenv(m.variable)
		rest, hasPrefix := strings.CutPrefix(path, m.from)
		isWithin := hasPrefix && (rest == "" || rest[0] == '/')
		if isWithin && (filepath.IsAbs(folder) || strings.HasPrefix(folder, "~/")) {
			return filepath.Join(folder, m.to, rest)
		}
	}
	return path
}

// Expand returns a path with the user's home in place of a leading ~.
func Expand(path string) string {
	rest, isInHome := strings.CutPrefix(path, "~/")
	if !isInHome {
		return path
	}
	home, _ := os.UserHomeDir() // with none, it is a path at which nothing is found
	return filepath.Join(cmp.Or(home, "/"), rest)
}

// ServerFiles returns those that exist of the files in which a client may list servers for this user, or for some
// projects. A moved file's usual place counts too, since a client that a desktop starts lacks the shell's variables.
func (c Client) ServerFiles(projects []string) []string {
	var files []string
	for _, pattern := range slices.Concat([]string{c.File}, c.OtherFiles) {
		files = append(files, matches(Moved(pattern))...)
		files = append(files, matches(pattern)...)
	}
	for _, project := range projects {
		if c.ProjectFile != "" {
			files = append(files, filepath.Join(project, c.ProjectFile))
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return os.IsNotExist(err)
	})
}

// matches returns the files that a path stands for. One folder of it may be a *.
func matches(pattern string) []string {
	parent, rest, hasStar := strings.Cut(Expand(pattern), "/*/")
	if !hasStar {
		return []string{parent}
	}
	var files []string
	children, _ := os.ReadDir(parent) // a folder that is not there has none
	for _, child := range children {
		if child.IsDir() {
			files = append(files, filepath.Join(parent, child.Name(), rest))
		}
	}
	return files
}

// Owner returns the client whose file a path is, and whether that is the one which vet config writes by default.
// The name is empty if the path is no client's.
func Owner(path string) (name string, isDefault bool) {
	path, _ = filepath.Abs(path)
	for _, client := range clients {
		isOfProject := client.ProjectFile != "" && strings.HasSuffix(path, "/"+client.ProjectFile)
		if isOfProject || slices.Contains(client.ServerFiles(nil), path) {
			return client.Name, path == Expand(Moved(client.File))
		}
	}
	return "", false
}
