package sandbox

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// Bounds on the source that is read outside a sandbox, with patterns only.
const (
	maxSourceFiles = 4000
	maxSourceBytes = 12 << 20
)

var (
	sourceFile = regexp.MustCompile(`\.([mc]?[jt]s|py|go|sh)$`)
	notShipped = regexp.MustCompile(`(^|/)(tests?|__tests__|examples?)/|[._](test|spec|d)\.\w+$`)
)

// OwnFiles yields the names of the files that are the server's own, relative to App.
func (p Program) OwnFiles() iter.Seq[string] {
	return func(yield func(string) bool) {
		files, stopped, seen := os.DirFS(p.App), false, map[string]bool{}
		for _, own := range p.Own {
			_ = fs.WalkDir(files, own, func(name string, entry fs.DirEntry, err error) error {
				switch base := path.Base(name); {
				case stopped:
					return fs.SkipAll
				case err == nil && entry.IsDir() && name != own && (base == "node_modules" || base == ".venv" || base == "vendor"):
					return fs.SkipDir
				case err == nil && entry.Type().IsRegular() && !seen[name] && !strings.HasSuffix(name, ".pyc"):
					seen[name], stopped = true, !yield(name)
				}
				return nil
			})
		}
	}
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
		files, size := 0, 0
		for name := range p.OwnFiles() {
			if !sourceFile.MatchString(name) || notShipped.MatchString(name) {
				continue
			}
			text := p.ReadText(name)
			text = text[:min(len(text), maxSourceBytes-size)]
			files, size = files+1, size+len(text)
			if !yield(name, text) || files == maxSourceFiles || size == maxSourceBytes {
				return
			}
		}
	}
}
