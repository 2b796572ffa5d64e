package dockerfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
)

// IsName reports whether a file is a Dockerfile, going by its name.
func IsName(file string) bool {
	for _, part := range strings.Split(strings.ToLower(path.Base(file)), ".") {
		if part == "dockerfile" || part == "containerfile" {
			return true
		}
	}
	return false
}

// RemoveIgnored deletes from a copy of a folder the files that its .dockerignore names, and that file too.
func RemoveIgnored(root *os.Root) error {
	const name = ".dockerignore"
	text, err := textfile.ReadIn(root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	patterns, err := ignorefile.ReadAll(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	matcher, err := patternmatcher.New(append(patterns, name))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return fs.WalkDir(root.FS(), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() { // a later pattern may take something in an ignored folder back
			return err
		}
		isIgnored, err := matcher.MatchesOrParentMatches(file)
		if err != nil || !isIgnored {
			return err
		}
		return root.Remove(file)
	})
}

var (
	// settingsFile matches the names of the files from which package managers learn of a registry.
	settingsFile = regexp.MustCompile(
		`^(\.npmrc|\.yarnrc(\.yml)?|\.?bunfig\.toml|pnpm-workspace\.yaml|pip\.conf|uv\.toml|pyproject\.toml|` +
			`Pipfile|.*requirements.*\.(txt|in))$`)
	// registrySetting matches a line that names one, or that keeps some packages from the usual one.
	registrySetting = regexp.MustCompile(`(?im)^[^#;\n]*(?:registry\w*["']?\s*[=: ]\s*["']?(?:https?:|\$)|` +
		`index[-_]url|\s-i\s+https?:|\[\[(?:tool\.\w+\.)?(?:index|source)\]\]|` +
		`\bUV_\w*INDEX|\bGO(?:NO)?(?:PROXY|PRIVATE)\b)`)
)

// CheckRegistries refuses a Dockerfile, or a folder, that names a package registry. vet's own settings
// would overrule that, and a stranger's package of the same name would be installed.
func CheckRegistries(dockerfile string, root *os.Root) error {
	const refusal = "%s names a package registry, and vet's build can use only this machine's"
	if registrySetting.MatchString(dockerfile) {
		return fmt.Errorf(refusal, "it")
	}
	return fs.WalkDir(root.FS(), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !settingsFile.MatchString(entry.Name()) {
			return err
		}
		text, err := textfile.ReadIn(root, file)
		if err != nil {
			return err
		}
		if registrySetting.Match(text) {
			return fmt.Errorf(refusal, safetext.Line(file))
		}
		return nil
	})
}
