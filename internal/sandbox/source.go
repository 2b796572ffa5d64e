package sandbox

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// Bounds on the source that is read outside a sandbox, with patterns only.
const (
	maxSourceFiles = 4000
	maxSourceBytes = 12 << 20

	maxDependencyBytes = 48 << 20
	maxDependencyFile  = 256 << 10
)

var (
	sourceFile = regexp.MustCompile(`\.([mc]?[jt]s|py|go|sh)$`)
	notShipped = regexp.MustCompile(`(^|/)(tests?|__tests__|examples?)/|[._](test|spec|d)\.\w+$`)
)

var dependencyFolders = []string{"node_modules", ".venv", "vendor"}

// OwnFiles yields the name of each file that is the server's own, once, relative to App.
func (p Program) OwnFiles() iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		yieldOnce := func(name string) bool {
			if seen[name] {
				return true
			}
			seen[name] = true
			return yield(name)
		}
		for _, own := range p.Own {
			if !walkOwnFiles(os.DirFS(p.App), own, yieldOnce) {
				return
			}
		}
	}
}

// walkOwnFiles yields the plain files under root, without dependencies, compiled Python and what cannot be read.
// It reports whether yield wants more.
func walkOwnFiles(files fs.FS, root string, yield func(string) bool) bool {
	wantsMore := true
	_ = fs.WalkDir(files, root, func(name string, entry fs.DirEntry, err error) error {
		isReadable := err == nil
		if isReadable && entry.IsDir() && name != root && slices.Contains(dependencyFolders, path.Base(name)) {
			return fs.SkipDir
		}
		if isReadable && entry.Type().IsRegular() && !strings.HasSuffix(name, ".pyc") {
			wantsMore = yield(name)
		}
		if !wantsMore {
			return fs.SkipAll
		}
		return nil
	})
	return wantsMore
}

// ReadText returns a file of App as text, or nothing if it cannot be read.
func (p Program) ReadText(name string) string {
	root, err := os.OpenRoot(p.App)
	if err != nil {
		return ""
	}
	defer root.Close()
	text, _ := textfile.ReadIn(root, name)
	return string(text)
}

// OwnSource yields the name and text of the server's own source files, up to a bound.
func (p Program) OwnSource() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		var files, size int
		for name := range p.OwnFiles() {
			if !sourceFile.MatchString(name) || notShipped.MatchString(name) {
				continue
			}
			text := p.ReadText(name)
			text = text[:min(len(text), maxSourceBytes-size)]
			files++
			size += len(text)
			if !yield(name, text) || files == maxSourceFiles || size == maxSourceBytes {
				return
			}
		}
	}
}

// otherBuild matches the folders in which a package keeps the same code again, for another platform.
var otherBuild = regexp.MustCompile(`/(browser|react-native|workerd|umd)/`)

// DependencySource yields the name and text of the source files of the server's dependencies, up to a bound.
// It leaves out large ones, which are data or bundles.
func (p Program) DependencySource() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		size := 0
		for _, folder := range dependencyFolders {
			_ = fs.WalkDir(os.DirFS(p.App), folder, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || !isDependencySource(name, entry) {
					return nil //nolint:nilerr // what cannot be read gives no hint
				}
				text := p.ReadText(name)
				size += len(text)
				if size > maxDependencyBytes || !yield(name, text) {
					size = maxDependencyBytes + 1
					return fs.SkipAll
				}
				return nil
			})
		}
	}
}

func isDependencySource(name string, entry fs.DirEntry) bool {
	isRun := sourceFile.MatchString(name) && path.Ext(name) != ".ts" && !notShipped.MatchString(name)
	if !isRun || !entry.Type().IsRegular() || otherBuild.MatchString(name) {
		return false
	}
	info, err := entry.Info()
	return err == nil && info.Size() <= maxDependencyFile
}
