package code

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"vet.invalid/vet/scanners/internal/filescan"
)

// summary is all that a unit's content says, and is what the cache keeps. It names a file by its index in the unit.
type summary struct {
	Signs        []sign   `json:",omitempty"`
	Destinations []string `json:",omitempty"`
	CannotRun    []int    `json:",omitempty"` // the files that the server's runtime would refuse
	gaps         []string // a summary that has any is never cached
}

// fits reports whether a summary speaks only of files that a unit has.
func (s summary) fits(unit filescan.Unit) bool {
	files := slices.Clone(s.CannotRun)
	for _, found := range s.Signs {
		files = append(files, found.File)
	}
	return !slices.ContainsFunc(files, func(file int) bool { return file < 0 || file >= len(unit.Files) })
}

// readTogether reads files closely, in as few units as memory allows.
func (s *scan) readTogether(ctx context.Context, files []string, as role) {
	for len(files) > 0 {
		count := countThatFit(s.Files, files)
		s.readUnit(ctx, filescan.Unit{Files: files[:count], Deep: true}, as)
		files = files[count:]
	}
}

// countThatFit returns how many of the first files make one unit. That is at least one.
func countThatFit(tree fs.FS, files []string) int {
	var size int64
	for i, name := range files {
		info, err := fs.Stat(tree, name)
		if err != nil {
			continue
		}
		size += info.Size()
		if size > maxUnitSize && i > 0 {
			return i
		}
	}
	return len(files)
}

// readUnit adds what a unit says to the result.
func (s *scan) readUnit(ctx context.Context, unit filescan.Unit, as role) {
	s.addSummary(s.summarise(ctx, unit), unit.Files, as)
}

// summarise analyses a unit, unless this scan or an earlier one has analysed the same content.
func (s *scan) summarise(ctx context.Context, unit filescan.Unit) summary {
	key, err := unit.Key(s.Files, s.Version)
	if err == nil {
		if known, found := s.cached(key, unit); found {
			return known
		}
	}
	sources := make([]source, len(unit.Files))
	for i, name := range unit.Files {
		text, err := fs.ReadFile(s.Files, name)
		if err != nil {
			return summary{gaps: []string{notRead(name, err)}}
		}
		sources[i] = source{name: name, language: languageOf(name, text), text: text}
	}
	fresh := analyse(ctx, s.Parser, sources, unit.Deep)
	if len(fresh.gaps) == 0 {
		encoded, _ := json.Marshal(fresh)
		s.analysed[key] = fresh
		s.Fresh = append(s.Fresh, filescan.Entry{Unit: unit, Learnt: encoded})
	}
	return fresh
}

func (s *scan) cached(key string, unit filescan.Unit) (summary, bool) {
	if known, found := s.analysed[key]; found {
		return known, true
	}
	if s.Cache == "" {
		return summary{}, false
	}
	encoded, err := os.ReadFile(filepath.Join(s.Cache, key))
	if err != nil {
		return summary{}, false
	}
	var known summary
	if err := json.Unmarshal(encoded, &known); err != nil {
		return summary{}, false
	}
	return known, known.fits(unit)
}
