package code

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/syntax"
)

const maxHookFiles = 200

// packageRoot tells a dependency's manifest from those of its examples, whose scripts npm does not run.
var packageRoot = regexp.MustCompile(`(^|/)node_modules/(@[^/]+/)?[^/]+/package\.json$`)

func isPathFile(name string) bool {
	return path.Ext(name) == ".pth" && path.Base(path.Dir(name)) == "site-packages"
}

func holdsHooks(name string) bool { return isPathFile(name) || path.Base(name) == "package.json" }

// readHooks reads what a file has run at install time, or whenever Python starts.
func (s *scan) readHooks(ctx context.Context, name string, text []byte) {
	base, folder := path.Base(name), path.Base(path.Dir(name))
	switch {
	case base == "package.json" && (s.own[name] || packageRoot.MatchString(name)):
		s.readScripts(ctx, name, text)
	case isPathFile(name):
		s.readPathFile(ctx, name, text)
	case name == "setup.py" || (base == "sitecustomize.py" || base == "usercustomize.py") && folder == "site-packages":
		s.noteHook(name, "runs by itself", 0)
		s.readHookFiles(ctx, []string{name})
	}
}

func (s *scan) noteHook(name, deed string, line int) {
	s.report(sign{Rule: filescan.InstallHook.ID, Severity: reports.Low, Deed: deed, Line: line}, name, inHook)
}

func (s *scan) readScripts(ctx context.Context, name string, text []byte) {
	// Maps, because a struct would also take "Scripts", which npm does not.
	var manifest map[string]json.RawMessage
	var scripts map[string]any
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &manifest) != nil || json.Unmarshal(manifest["scripts"], &scripts) != nil {
		return
	}
	pending := []string{"preinstall", "install", "postinstall"}
	for i := 0; i < len(pending); i++ {
		command, _ := scripts[pending[i]].(string)
		if command == "" {
			continue
		}
		line := 1 + bytes.Count(text[:max(0, bytes.Index(text, []byte(`"`+pending[i]+`"`)))], []byte("\n"))
		s.noteHook(name, "has a script for "+shown(pending[i]), line)
		s.readInline(ctx, source{name, shellScript, []byte(command)}, line)
		words, _ := shlex.Split(command)
		var files []string
		for at, word := range words {
			switch previous := words[max(at-1, 0)]; {
			case previous == "-e" || previous == "--eval" || previous == "-p":
				s.readInline(ctx, source{name, syntax.JavaScript, []byte(word)}, line)
				files = append(files, s.importsOf(name, []byte(word))...)
			case previous == "-c":
				s.readInline(ctx, source{name, syntax.Python, []byte(word)}, line)
			case previous == "run" && !slices.Contains(pending, word) && len(pending) < maxHookFiles:
				pending = append(pending, word)
			default:
				files = append(files, s.resolve(name, strings.TrimRight(word, ";&|"))...)
			}
		}
		s.readHookFiles(ctx, files)
	}
}

var startsImport = regexp.MustCompile(`^import[ \t]`)

func (s *scan) readPathFile(ctx context.Context, name string, text []byte) {
	lines := strings.FieldsFunc(strings.TrimPrefix(string(text), "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
	code := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return !startsImport.MatchString(line) }), "\n")
	if code != "" {
		line := 1 + bytes.Count(text[:max(0, bytes.Index(text, []byte("import")))], []byte("\n"))
		s.noteHook(name, "runs whenever Python starts", line)
		s.readInline(ctx, source{name, syntax.Python, []byte(code)}, line)
	}
}

// readInline reads code that lies inside another file, from a line on.
func (s *scan) readInline(ctx context.Context, code source, line int) {
	l := s.analyse(ctx, []source{code}, true)
	for i := range l.Signs {
		l.Signs[i].Line += line - 1
	}
	l.CannotRun = nil
	s.take(l, []string{code.name}, inHook)
}

// readHookFiles reads files together with those that they import.
func (s *scan) readHookFiles(ctx context.Context, entries []string) {
	var files []string
	for i := 0; i < len(entries) && len(files) < maxHookFiles; i++ {
		if slices.Contains(files, entries[i]) {
			continue
		}
		if text, err := s.readBounded(entries[i]); err == nil && !isNative(entries[i], text) {
			files, entries = append(files, entries[i]), append(entries, s.importsOf(entries[i], text)...)
		}
	}
	s.readTogether(ctx, files, inHook)
}

var relativeImport = regexp.MustCompile("(?:require\\s*\\(|import\\s*\\(?|from)\\s*[\"'`](\\.[^\"'`\\n]*)")

func (s *scan) importsOf(name string, text []byte) (files []string) {
	for _, match := range relativeImport.FindAllSubmatch(text, -1) {
		files = append(files, s.resolve(name, string(match[1]))...)
	}
	return files
}

func (s *scan) resolve(from, target string) []string {
	for _, ending := range []string{"", ".js", ".cjs", ".mjs", ".ts", "/index.js"} {
		name := path.Join(path.Dir(from), target+ending)
		if info, err := fs.Stat(s.Files, name); err == nil && info.Mode().IsRegular() && path.Ext(name) != ".json" {
			return []string{name}
		}
	}
	return nil
}
