package tree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"vet.invalid/vet/internal/files/textfile"
)

var secretName = regexp.MustCompile(`(?i)^(\.env(\..*)?|.*\.env|\.envrc|\.dev\.vars|\.npmrc|\.pypirc|\.netrc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|` +
	`.*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate|secrets?|token)|` +
	`\.?(.*[._-])?(secrets?|credentials?|tokens?|service[._-]?account|keys?)([._-].*)?\.(json|ya?ml|toml|ini|txt|cfg|conf)|\.?(secrets?|credentials)|\.aws|\.ssh)$`)

// CopyFolder copies a submitted folder. It leaves out version control, what the
// build makes again, the folders in also, and secrets that git was told to ignore.
// An ignore file can thus keep a file from running, but never from being scanned
// and then run. It returns the names of the secrets.
func CopyFolder(from, to string, also func(name string) bool) (secrets []string, err error) {
	w, err := NewWriter(to)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	above, patterns := inheritedIgnores(from)
	err = Copy(w, "", from, func(name string, entry fs.DirEntry) bool {
		parts := append(slices.Clone(above), strings.Split(name, "/")...)
		base, source := path.Base(name), filepath.Join(from, name)
		if base == ".git" || base == ".hg" || base == ".svn" || base == "__pycache__" || also(name) ||
			entry.IsDir() && exists(filepath.Join(source, "pyvenv.cfg")) {
			return true
		}
		if secretName.MatchString(base) && gitignore.NewMatcher(patterns).Match(parts, entry.IsDir()) {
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

// inheritedIgnores returns dir's path within its repository, and the patterns in force there.
func inheritedIgnores(dir string) (parts []string, patterns []gitignore.Pattern) {
	top := dir
	for !exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return nil, readIgnores(filepath.Join(dir, ".gitignore"), nil)
		}
		parts, top = append([]string{filepath.Base(top)}, parts...), filepath.Dir(top)
	}
	patterns = readIgnores(filepath.Join(top, ".git/info/exclude"), nil)
	for depth := range len(parts) + 1 {
		patterns = append(patterns, readIgnores(filepath.Join(top, filepath.Join(parts[:depth]...), ".gitignore"), parts[:depth])...)
	}
	return parts, patterns
}

func readIgnores(file string, domain []string) (patterns []gitignore.Pattern) {
	text, _ := textfile.Read(file)
	for line := range strings.SplitSeq(string(text), "\n") {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
