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

// maxHookFiles bounds both the scripts that a manifest's hooks start, and the files that one hook imports.
const maxHookFiles = 200

const byteOrderMark = "\ufeff"

// packageRoot tells a dependency's manifest from those of its examples, whose scripts npm does not run.
var packageRoot = regexp.MustCompile(`(^|/)node_modules/(@[^/]+/)?[^/]+/package\.json$`)

// isPathFile reports whether a file is one of those whose import lines Python runs as it starts.
func isPathFile(name string) bool {
	return path.Ext(name) == ".pth" && folderName(name) == "site-packages"
}

// holdsHooks reports whether a file is no source itself, but may have code inside it.
func holdsHooks(name string) bool { return isPathFile(name) || path.Base(name) == "package.json" }

// runsByItself reports whether a Python file is run though no code imports it.
func runsByItself(name string) bool {
	base := path.Base(name)
	isCustomisation := base == "sitecustomize.py" || base == "usercustomize.py"
	return name == "setup.py" || isCustomisation && folderName(name) == "site-packages"
}

// readHooks reads what a file has run at install time, or whenever Python starts.
func (s *scan) readHooks(ctx context.Context, name string, text []byte) {
	switch {
	case path.Base(name) == "package.json" && (s.own[name] || packageRoot.MatchString(name)):
		s.readInstallScripts(ctx, name, text)
	case isPathFile(name):
		s.readPathFile(ctx, name, text)
	case runsByItself(name):
		s.noteHook(name, "runs by itself", 0)
		s.readHookFiles(ctx, []string{name})
	}
}

func (s *scan) noteHook(name, deed string, line int) {
	s.report(sign{Rule: filescan.InstallHook.ID, Severity: reports.Low, Deed: deed, Line: line}, name, inHook)
}

// lineOf returns the number of the first line that holds a word, or 1 if none does.
func lineOf(text []byte, word string) int {
	return lineAt(text, max(0, bytes.Index(text, []byte(word))))
}

// readInstallScripts reads the scripts that npm runs as it installs a package, and those that they start.
func (s *scan) readInstallScripts(ctx context.Context, manifest string, text []byte) {
	scripts := scriptsOf(text)
	pending := []string{"preinstall", "install", "postinstall"}
	for i := 0; i < len(pending); i++ {
		script := pending[i]
		command, _ := scripts[script].(string)
		if command == "" {
			continue
		}
		line := lineOf(text, `"`+script+`"`)
		s.noteHook(manifest, "has a script for "+forDisplay(script), line)
		pending = s.readScript(ctx, manifest, command, line, pending)
	}
}

// scriptsOf returns the scripts of a package.json, or nil if it is malformed.
func scriptsOf(manifest []byte) map[string]any {
	// Maps, because a struct would also take "Scripts", which npm does not.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(manifest, []byte(byteOrderMark)), &fields); err != nil {
		return nil
	}
	var scripts map[string]any
	if err := json.Unmarshal(fields["scripts"], &scripts); err != nil {
		return nil
	}
	return scripts
}

// readScript reads a script's command, the code inside it, and the files that it names.
// It returns pending with the names of the scripts that the command starts with "npm run".
func (s *scan) readScript(ctx context.Context, manifest, command string, line int, pending []string) []string {
	readAs := func(language syntax.Language, code string) {
		s.readInline(ctx, source{name: manifest, language: language, text: []byte(code)}, line)
	}
	readAs(shellScript, command)
	words, _ := shlex.Split(command)
	var files []string
	for i, word := range words {
		previous := words[max(i-1, 0)]
		switch {
		case previous == "-e" || previous == "--eval" || previous == "-p":
			readAs(syntax.JavaScript, word)
			files = append(files, importsOf(s.Files, manifest, []byte(word))...)
		case previous == "-c":
			readAs(syntax.Python, word)
		case previous == "run" && !slices.Contains(pending, word) && len(pending) < maxHookFiles:
			pending = append(pending, word)
		default:
			if file, found := resolve(s.Files, manifest, strings.TrimRight(word, ";&|")); found {
				files = append(files, file)
			}
		}
	}
	s.readHookFiles(ctx, files)
	return pending
}

var startsImport = regexp.MustCompile(`^import[ \t]`)

// readPathFile reads the lines of a .pth file that Python runs. Its other lines only name folders.
func (s *scan) readPathFile(ctx context.Context, name string, text []byte) {
	isLineBreak := func(r rune) bool { return r == '\n' || r == '\r' }
	var code []string
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(string(text), byteOrderMark), isLineBreak) {
		if startsImport.MatchString(line) {
			code = append(code, line)
		}
	}
	if len(code) == 0 {
		return
	}
	line := lineOf(text, "import")
	s.noteHook(name, "runs whenever Python starts", line)
	s.readInline(ctx, source{name: name, language: syntax.Python, text: []byte(strings.Join(code, "\n"))}, line)
}

// readInline reads a hook's code that lies inside another file, from a line on.
func (s *scan) readInline(ctx context.Context, code source, line int) {
	result := analyse(ctx, s.Parser, []source{code}, true)
	for i := range result.Signs {
		result.Signs[i].Line += line - 1
	}
	s.addSummary(result, []string{code.name}, inHook)
}

// readHookFiles reads a hook's files together with those that they import.
func (s *scan) readHookFiles(ctx context.Context, pending []string) {
	var files []string
	for i := 0; i < len(pending) && len(files) < maxHookFiles; i++ {
		name := pending[i]
		if slices.Contains(files, name) {
			continue
		}
		text, err := readBounded(s.Files, name)
		if err != nil || isCompiled(name, text) {
			continue // visit reports these
		}
		files = append(files, name)
		pending = append(pending, importsOf(s.Files, name, text)...)
	}
	s.readTogether(ctx, files, inHook)
}

func readBounded(tree fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(tree, name); err == nil && info.Size() > maxFileSize {
		return nil, errTooLarge
	}
	return fs.ReadFile(tree, name)
}

// relativeImport matches require("./a"), import("./a"), import "./a" and from "./a". Its group is the path.
var relativeImport = regexp.MustCompile("(?:require\\s*\\(|import\\s*\\(?|from)\\s*[\"'`](\\.[^\"'`\\n]*)")

// importsOf returns the files that some JavaScript in the file name imports by a relative path.
func importsOf(tree fs.FS, name string, text []byte) []string {
	var files []string
	for _, match := range relativeImport.FindAllSubmatch(text, -1) {
		if file, found := resolve(tree, name, string(match[1])); found {
			files = append(files, file)
		}
	}
	return files
}

// resolve returns the file of code that Node would load for a path that is written in the file from.
func resolve(tree fs.FS, from, target string) (file string, found bool) {
	for _, ending := range []string{"", ".js", ".cjs", ".mjs", ".ts", "/index.js"} {
		name := path.Join(path.Dir(from), target+ending)
		if info, err := fs.Stat(tree, name); err == nil && info.Mode().IsRegular() && path.Ext(name) != ".json" {
			return name, true
		}
	}
	return "", false
}
