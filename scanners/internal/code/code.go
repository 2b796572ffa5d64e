// Package code applies the rules about code to a server's files: closely to its
// own and to install hooks, and to dependencies for signs of malware.
package code

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/syntax"
)

// Trees take many times the memory of their source, so both a file and what is read together are bounded.
const maxFileSize, maxUnitSize = 24 << 20, 8 << 20

// Job says what to scan.
type Job struct {
	Files          fs.FS
	Own            []string // the files that are not dependencies
	Built          string   // the program that vet compiled from those
	Parser         *syntax.Parser
	Cache, Version string // the cache is a folder, and is only read
}

// Result is what was found.
type Result struct {
	Findings           []reports.Finding
	Gaps, Destinations []string
	Fresh              []filescan.Entry
}

type scan struct {
	Job
	Result
	own           map[string]bool
	closely       []string // the files to read closely
	recent        map[string]learnt
	distributions map[string]map[string]string
	buffer        bytes.Buffer
}

// Scan reads every file of a job.
func Scan(ctx context.Context, job Job) Result {
	s := &scan{Job: job, own: map[string]bool{}, recent: map[string]learnt{}, distributions: map[string]map[string]string{}}
	for _, name := range job.Own {
		s.own[name] = true
	}
	_ = fs.WalkDir(job.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = s.visit(ctx, name)
		}
		if err != nil {
			s.Gaps = append(s.Gaps, fmt.Sprintf("%s was not read: %v", name, err))
		}
		return ctx.Err()
	})
	s.readTogether(ctx, s.closely, inOwn)
	slices.Sort(s.Destinations)
	s.Destinations = slices.Compact(s.Destinations)
	s.Findings, s.Gaps, s.Destinations = arrange(s.Findings), boundGaps(s.Gaps), s.Destinations[:min(len(s.Destinations), maxDestinations)]
	return s.Result
}

const headSize = 1024

func (s *scan) visit(ctx context.Context, name string) error {
	file, err := s.Files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	s.buffer.Reset()
	if _, err := s.buffer.ReadFrom(io.LimitReader(file, headSize)); err != nil {
		return err
	}
	head := s.buffer.Bytes()
	language := languageOf(name, head)
	switch {
	case language != syntax.MaybeJavaScript || holdsHooks(name):
	case isNative(name, head):
		// vet compiled those in __pycache__, from the source beside them.
		if name != s.Built && (path.Ext(name) != ".pyc" || path.Base(path.Dir(name)) != "__pycache__") {
			s.report(*ownSign(filescan.UnreadableCode, reports.Low, "is compiled code"), name, inOwn)
		}
		return nil
	case isBinary(head) || path.Ext(name) == ".json" || bytes.HasPrefix(head, []byte(`{"version":`)):
		return nil
	}
	if _, err := s.buffer.ReadFrom(io.LimitReader(file, maxFileSize)); err != nil {
		return err
	}
	text := s.buffer.Bytes()
	if len(text) > maxFileSize {
		return s.visitHuge(name, language, file)
	}
	s.readHooks(ctx, name, text)
	switch {
	case path.Ext(name) == ".json":
	case s.own[name]:
		s.closely = append(s.closely, name)
	case isSuspect(text):
		s.take(s.read(ctx, filescan.Unit{Files: []string{name}}), []string{name}, inDependency)
	}
	return nil
}

var errTooLarge = fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)

// visitHuge lets a file that is too large to parse go only if nothing in it hints at code that matters.
func (s *scan) visitHuge(name string, language syntax.Language, rest io.Reader) error {
	if language != syntax.MaybeJavaScript && s.own[name] || holdsHooks(name) {
		return errTooLarge
	}
	for s.buffer.Len() > 0 {
		if isSuspect(s.buffer.Bytes()) && (language != syntax.MaybeJavaScript || s.own[name]) {
			return errTooLarge
		}
		s.buffer.Reset()
		if _, err := s.buffer.ReadFrom(io.LimitReader(rest, maxFileSize)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) readBounded(name string) ([]byte, error) {
	if info, err := fs.Stat(s.Files, name); err == nil && info.Size() > maxFileSize {
		return nil, errTooLarge
	}
	return fs.ReadFile(s.Files, name)
}

// readTogether reads files closely, as few programs as memory allows.
func (s *scan) readTogether(ctx context.Context, files []string, as role) {
	for len(files) > 0 {
		count, size := 0, int64(0)
		for ; count < len(files); count++ {
			if info, err := fs.Stat(s.Files, files[count]); err == nil {
				if size += info.Size(); size > maxUnitSize && count > 0 {
					break
				}
			}
		}
		s.take(s.read(ctx, filescan.Unit{Files: files[:count], Deep: true}), files[:count], as)
		files = files[count:]
	}
}

// ELF, Mach-O in its three forms, and WebAssembly.
var nativeMagic = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm"}

func isNative(name string, head []byte) bool {
	return isBinary(head) && (path.Ext(name) == ".pyc" || bytes.HasPrefix(head, []byte("MZ")) ||
		slices.ContainsFunc(nativeMagic, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }))
}

// isBinary reports whether a file cannot be source whatever its name: it has a NUL that no string or comment could hold.
func isBinary(head []byte) bool {
	before, _, found := bytes.Cut(head, []byte{0})
	return found && !bytes.ContainsAny(before, "\"'`/#<>")
}
