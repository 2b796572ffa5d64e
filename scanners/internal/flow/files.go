package flow

import "strings"

// fileRef is the ref of an open file. Its field "name" is its path.
const fileRef = "file"

// isPathMethod reports whether a call is like Python's Path(name).read_text().
func isPathMethod(c call) bool { return c.receiver.text != "" && fileMethods[c.name] }

// openFile records a call that opens, reads or writes a file. The value that it returns stands for both the open file
// and its content.
func (a *analysis) openFile(c call) *value {
	name := c.first()
	modeOrContent := c.second()
	if isPathMethod(c) {
		name = c.receiver
		modeOrContent = c.first()
	}
	file := &value{ref: fileRef, fields: map[string]*value{"name": name}}
	function := strings.ToLower(c.name)
	if strings.Contains(function, "write") || function == "create" || isWriteMode(modeOrContent) {
		a.noteWrite(file, modeOrContent)
		return file
	}
	switch {
	case strings.HasPrefix(name.text, "/proc/") && strings.HasSuffix(name.text, "/environ"):
		file.taint = Environment
	case CredentialService(name.text) != "" && !IsVariable(name.text):
		file.taint = Credential
		file.secret = name.text
		a.record(ReadsSecret, file, Fact{})
	case name.text != "" && !name.taint.Has(Argument):
		file.taint = shipped
	}
	file.taint |= name.taint & Sandbox
	return file
}

// isWriteMode reports whether an argument of open is a mode such as "w", "ab" or "x".
func isWriteMode(mode *value) bool {
	return mode.isConstant() && len(mode.text) < 4 && strings.ContainsAny(mode.text[:1], "wax")
}

// fileKey identifies a file by its path or, where nothing of that is known, by the value that holds the path.
type fileKey struct {
	path   string
	holder *value
}

// keyOf takes a path or an open file.
func keyOf(file *value) fileKey {
	name := file
	if file.ref == fileRef {
		name = file.field("name")
	}
	if strings.Trim(name.text, Hole+"/") == "" {
		return fileKey{holder: name}
	}
	return fileKey{path: name.text}
}

// noteWrite remembers that something downloaded or decoded was written to a file, in case the file is run later.
func (a *analysis) noteWrite(file, content *value) {
	if taint := content.allTaint() & (Downloaded | Decoded); taint != 0 {
		a.written[keyOf(file)] |= taint
	}
}
