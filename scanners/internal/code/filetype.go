package code

import (
	"bytes"
	"path"

	"vet.invalid/vet/scanners/internal/syntax"
)

// shellScript is read line by line, and has no parser.
const shellScript syntax.Language = 's'

// languageOf goes by a file's extension, or else by the "#!" line at the start of its text.
func languageOf(name string, text []byte) syntax.Language {
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".jsx":
		return syntax.JavaScript
	case ".ts", ".mts", ".cts", ".tsx":
		return syntax.TypeScript
	case ".py", ".pyw":
		return syntax.Python
	case ".go":
		return syntax.Go
	}
	shebang := shebangOf(text)
	switch {
	case bytes.Contains(shebang, []byte("python")):
		return syntax.Python
	case bytes.Contains(shebang, []byte("node")):
		return syntax.JavaScript
	case bytes.HasSuffix(shebang, []byte("sh")) || path.Ext(name) == ".sh":
		return shellScript
	}
	return syntax.MaybeJavaScript
}

// shebangOf returns the first line of a script, or nil if that does not start with "#!".
func shebangOf(text []byte) []byte {
	const longest = 200
	if !bytes.HasPrefix(text, []byte("#!")) {
		return nil
	}
	line, _, _ := bytes.Cut(text[:min(len(text), longest)], []byte("\n"))
	return line
}

// executableMagic holds the first bytes of Windows programs, ELF, Mach-O in its three forms, and WebAssembly.
var executableMagic = []string{"MZ", "\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm"}

// isCompiled reports whether a file is a native program, WebAssembly or Python byte code.
func isCompiled(name string, head []byte) bool {
	if !isBinary(head) {
		return false
	}
	for _, magic := range executableMagic {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return path.Ext(name) == ".pyc"
}

// isData reports whether a file is binary, JSON or a source map, none of which can be run as source.
func isData(name string, head []byte) bool {
	return isBinary(head) || path.Ext(name) == ".json" || bytes.HasPrefix(head, []byte(`{"version":`))
}

// isBinary reports whether a file cannot be source whatever its name: it has a NUL that no string or comment
// could hold.
func isBinary(head []byte) bool {
	before, _, found := bytes.Cut(head, []byte{0})
	return found && !bytes.ContainsAny(before, "\"'`/#<>")
}

// folderName returns the name of the folder that a file is in, without its parents.
func folderName(file string) string { return path.Base(path.Dir(file)) }
