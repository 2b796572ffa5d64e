package tree

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"vet.invalid/vet/internal/files/textfile"
)

// secretName matches the names of files and folders that tend to hold secrets, such as
// .env.local, id_rsa, server.pem, gcp-service-account.json and .aws.
var secretName = regexp.MustCompile(`(?i)^(` +
	`\.env(\..*)?|.*\.env|\.envrc|\.dev\.vars|\.npmrc|\.pypirc|\.netrc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|` +
	`.*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate|secrets?|token)|` +
	`\.?(.*[._-])?(secrets?|credentials?|tokens?|service[._-]?account|keys?)([._-].*)?` +
	`\.(json|ya?ml|toml|ini|txt|cfg|conf)|` +
	`\.?(secrets?|credentials)|\.aws|\.ssh)$`)

// CopyFolder copies a submitted folder. It leaves out version control, what the
// build makes again, what leaveOut picks, and secrets that git was told to ignore.
// An ignore file can thus keep a file from running, but never from being scanned
// and then run. It returns the names of the secrets.
func CopyFolder(from, to string, leaveOut func(name string) bool) (secrets []string, err error) {
	w, err := NewWriter(to)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	pathInRepository, patterns := inheritedIgnores(from)
	err = Copy(w, "", from, func(name string, entry fs.DirEntry) (skip bool) {
		source := filepath.Join(from, name)
		if isToolState(source, entry) || leaveOut(name) {
			return true
		}
		parts := slices.Concat(pathInRepository, strings.Split(name, "/"))
		if secretName.MatchString(entry.Name()) && gitignore.NewMatcher(patterns).Match(parts, entry.IsDir()) {
			secrets = append(secrets, name)
			return true
		}
		if entry.IsDir() {
			patterns = append(patterns, readIgnores(filepath.Join(source, ".gitignore"), parts)...)
		}
		return false
	})
	if err != nil {
		return nil, err
	}
	return secrets, CheckLinks(to)
}

// isToolState reports whether a file or folder is version control's, Python's byte code or a virtual environment.
func isToolState(source string, entry fs.DirEntry) bool {
	switch entry.Name() {
	case ".git", ".hg", ".svn", "__pycache__":
		return true
	}
	return entry.IsDir() && exists(filepath.Join(source, "pyvenv.cfg"))
}

// inheritedIgnores returns dir's path within its repository, and the patterns in force there.
// Outside a repository only dir's own .gitignore counts.
func inheritedIgnores(dir string) (parts []string, patterns []gitignore.Pattern) {
	top := dir
	for !exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return nil, readIgnores(filepath.Join(dir, ".gitignore"), nil)
		}
		parts = slices.Insert(parts, 0, filepath.Base(top))
		top = filepath.Dir(top)
	}
	patterns = readIgnores(filepath.Join(top, ".git/info/exclude"), nil)
	for depth := range len(parts) + 1 {
		folder := parts[:depth]
		file := filepath.Join(top, filepath.Join(folder...), ".gitignore")
		patterns = append(patterns, readIgnores(file, folder)...)
	}
	return parts, patterns
}

// readIgnores returns the patterns of an ignore file, if there is one. They apply below folder.
func readIgnores(file string, folder []string) []gitignore.Pattern {
	text, _ := textfile.Read(file)
	var patterns []gitignore.Pattern
	for line := range strings.SplitSeq(string(text), "\n") {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, folder))
		}
	}
	return patterns
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
