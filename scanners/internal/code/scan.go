// Package code applies the rules about code to a server's files: closely to its
// own and to install hooks, and to dependencies for signs of malware.
//
// A file goes through four steps. Package syntax parses it, and package flow finds what it does, as facts. The checks
// in checks.go turn facts into signs, which depend only on the file's content and so can be cached. Last, a sign
// becomes a finding, whose severity depends on whose file it is in. Dependencies are too many to parse, so the
// prefilter picks those of their files that could hold a sign of malware.
//
// To add a rule, declare it in package filescan and list it in filescan.Rules, add its function to checks, and put
// guilty and innocent servers in testdata/RULE.txtar.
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
const (
	maxFileSize = 24 << 20
	maxUnitSize = 8 << 20
)

// headSize is how much of a file is read to tell what kind it is.
const headSize = 1024

var errTooLarge = fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)

// Job says what to scan.
type Job struct {
	Files   fs.FS
	Own     []string // the files that are not dependencies
	Built   string   // the program that vet compiled from those
	Parser  *syntax.Parser
	Cache   string // a folder, which is only read
	Version string // of the rules and parsers, for the cache
}

// Result is what was found.
type Result struct {
	Findings     []reports.Finding
	Gaps         []string
	Destinations []string         // the hosts and addresses that are written in the server's own code
	Fresh        []filescan.Entry // what the cache lacked
}

// scan is the state of one Scan.
type scan struct {
	Job
	Result
	own       map[string]bool
	ownSource []string           // those of its own files that may be code, to be read together at the end
	analysed  map[string]summary // by the key of the unit
	owners    *owners
	buffer    bytes.Buffer // for the file that is being visited
}

// Scan reads every file of a job.
func Scan(ctx context.Context, job Job) Result {
	s := &scan{Job: job, own: map[string]bool{}, analysed: map[string]summary{}, owners: newOwners(job.Files)}
	for _, name := range job.Own {
		s.own[name] = true
	}
	_ = fs.WalkDir(job.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			s.Gaps = append(s.Gaps, notRead(name, err))
		} else if entry.Type().IsRegular() {
			if err := s.visit(ctx, name); err != nil {
				s.Gaps = append(s.Gaps, notRead(name, err))
			}
		}
		return ctx.Err()
	})
	s.readTogether(ctx, s.ownSource, inOwn)

	destinations := sortedSet(s.Destinations)
	return Result{
		Findings:     condense(s.Findings),
		Gaps:         boundGaps(s.Gaps),
		Destinations: destinations[:min(len(destinations), maxDestinations)],
		Fresh:        s.Fresh,
	}
}

// notRead words the gap for a file that could not be read or parsed.
func notRead(name string, err error) string { return fmt.Sprintf("%s was not read: %v", name, err) }

// sortedSet sorts texts in place, and returns them without repeats.
func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

// visit decides how closely a file is to be read. It reads hooks and dependencies at once.
func (s *scan) visit(ctx context.Context, name string) error {
	file, err := s.Files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	s.buffer.Reset()
	if _, err := s.buffer.ReadFrom(io.LimitReader(file, headSize)); err != nil {
		return err
	}
	head := s.buffer.Bytes()
	language := languageOf(name, head)
	if language == syntax.MaybeJavaScript && !holdsHooks(name) {
		if isCompiled(name, head) {
			s.noteCompiled(name)
			return nil
		}
		if isData(name, head) {
			return nil
		}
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
	case path.Ext(name) == ".json": // only its hooks are code
	case s.own[name]:
		s.ownSource = append(s.ownSource, name)
	case isSuspect(text):
		s.readUnit(ctx, filescan.Unit{Files: []string{name}}, inDependency)
	}
	return nil
}

// noteCompiled reports a file of compiled code, unless vet itself compiled it from source that is read.
func (s *scan) noteCompiled(name string) {
	isByteCodeCache := path.Ext(name) == ".pyc" && folderName(name) == "__pycache__"
	if name != s.Built && !isByteCodeCache {
		s.report(*ownSign(filescan.UnreadableCode, reports.Low, "is compiled code"), name, inOwn)
	}
}

// visitHuge lets a file that is too large to parse go only if nothing in it hints at code that matters.
// The buffer holds the start of the file.
func (s *scan) visitHuge(name string, language syntax.Language, rest io.Reader) error {
	isSource := language != syntax.MaybeJavaScript
	if isSource && s.own[name] || holdsHooks(name) {
		return errTooLarge
	}
	matters := isSource || s.own[name]
	for s.buffer.Len() > 0 {
		if matters && isSuspect(s.buffer.Bytes()) {
			return errTooLarge
		}
		s.buffer.Reset()
		if _, err := s.buffer.ReadFrom(io.LimitReader(rest, maxFileSize)); err != nil {
			return err
		}
	}
	return nil
}
