package judge

import (
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var needsFiles = check{
	Rule: reports.Rule{
		ID:       "needs-files",
		Severity: reports.Medium,
		Summary:  "The server uses paths beyond its own files, scratch space and the workspace.",
		Risk:     "These are usually its own settings or state, or a credential that its stated purpose explains.",
		Example:  "~/.kube/config, for a Kubernetes server",
		Fix:      "check that each path belongs to the server's purpose",
	},
	find: findFileRights,
}

func findFileRights(e *evidence, rule reports.Rule) {
	toRead, toWrite := e.fileNeeds()
	e.rights.Read = rightsFor(toRead, e.declared.Asked.Read)
	e.rights.Write = rightsFor(toWrite, e.declared.Asked.Write)

	var purposes []string
	if len(e.rights.Read) > 0 {
		purposes = append(purposes, "to read "+safetext.List(e.rights.Read, 4))
	}
	if len(e.rights.Write) > 0 {
		purposes = append(purposes, "to write "+safetext.List(e.rights.Write, 4))
	}
	e.reportNeeds(rule, purposes, slices.Concat(toRead, toWrite))
}

// fileNeeds returns the first need for each path that the server read or changed in ordinary use.
func (e *evidence) fileNeeds() (toRead, toWrite []need) {
	written := map[string]bool{}
	for event := range e.events(trace.Read, trace.List, trace.Witness, trace.Write, trace.Delete, trace.Rename) {
		if !e.inOrdinaryUse(event) || !takesARight(event.Path) {
			continue
		}
		right := e.fileRight(event.Path)
		if changesFile(event) {
			written[right] = true
			toWrite = append(toWrite, need{right, event})
		} else if !writes(event) && e.needsToRead(event, written[right]) {
			toRead = append(toRead, need{right, event})
		}
	}
	return firstNeeds(toRead), firstNeeds(toWrite)
}

func takesARight(file string) bool {
	isRuntimes := within(file, "/proc") || strings.Contains(file, "__pycache__")
	return path.IsAbs(file) && !isRuntimes && !isFreeToUse(file)
}

// fileRight returns a path as a right would name it. One that the server chose
// in the home folder is widened to the application's own folder there.
func (e *evidence) fileRight(file string) string {
	right := e.generalise(withTilde(file))
	if folder := stateFolder.FindString(right); folder != "" && !e.isPlanted(file) {
		return folder
	}
	return right
}

// needsToRead reports whether a read is of a credential, or of something of the user's in
// the home folder. wroteThere says that the server has written under the same right before.
func (e *evidence) needsToRead(read *trace.Event, wroteThere bool) bool {
	kept, isCredential := e.credentialAt(read.Path)
	if kept.service.Name == "netrc" {
		// Unless it makes use of the file, its HTTP library looked there, and does as well without.
		return e.isGranted(withTilde(read.Path)) || e.purposeMentions("netrc")
	}
	if isCredential {
		return true
	}
	isUsers := read.Kind == trace.List || e.isPlanted(read.Path)
	return isUsers && !read.Missing && !wroteThere && within(read.Path, sandbox.Home)
}
