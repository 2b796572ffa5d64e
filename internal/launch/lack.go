package launch

import (
	"regexp"
	"slices"
)

var (
	// missingPart matches how Node and the loaders of native modules say that a file of a package is not there.
	missingPart = regexp.MustCompile(`(?i)cannot find module|ERR_MODULE_NOT_FOUND|could not locate the bindings|` +
		`no native build was found|ENOENT[^\n]{0,60}/app/|/app/\S+ ENOENT|failed to install correctly|` +
		`\b(postinstall|install script|npm rebuild)\b`)
	// missingLibrary matches the loader's "libsecret-1.so.0: cannot open shared object file", and captures the name.
	missingLibrary = regexp.MustCompile(`\b(lib[\w.+-]+\.so[\d.]*): cannot open shared object file`)
)

// Lack is what a server is without, of the things that unpacking its packages does not give.
type Lack struct {
	Part      bool     // some file, which an install script may make
	Libraries []string // shared libraries that it could not load
}

// LackIn returns what a server says that it lacks in text, which it printed or replied.
func LackIn(text string) Lack {
	lack := Lack{Part: missingPart.MatchString(text)}
	for _, match := range missingLibrary.FindAllStringSubmatch(text, -1) {
		lack.Libraries = append(lack.Libraries, match[1])
	}
	slices.Sort(lack.Libraries)
	lack.Libraries = slices.Compact(lack.Libraries)
	return lack
}

// IsEmpty reports whether nothing is lacking.
func (l Lack) IsEmpty() bool { return !l.Part && len(l.Libraries) == 0 }
