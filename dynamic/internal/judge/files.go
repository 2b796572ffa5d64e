package judge

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
)

// within reports whether a path is a folder, or lies below it.
func within(file, folder string) bool { return file == folder || strings.HasPrefix(file, folder+"/") }

// withTilde shortens a path in the home folder.
func withTilde(file string) string {
	if within(file, sandbox.Home) {
		return "~" + file[len(sandbox.Home):]
	}
	return file
}

var scratchFolders = []string{"/tmp", "/var/tmp", "/dev", sandbox.Home + "/.cache"}

func isScratch(file string) bool {
	return slices.ContainsFunc(scratchFolders, func(folder string) bool { return within(file, folder) })
}

// isFreeToUse reports whether a path needs no right: it is the server's own, the workspace's, or scratch space.
func isFreeToUse(file string) bool {
	return isScratch(file) || within(file, sandbox.App) || within(file, sandbox.Workspace)
}

// stateFolder matches the "~/.config/notes" of "~/.config/notes/state.json".
var stateFolder = regexp.MustCompile(`^~/(\.config/|\.local/share/|\.local/)?[^/]+`)

// stateFolderOf widens a path in the home folder to the application's own folder there.
func (e *evidence) stateFolderOf(file string) string {
	return e.generalise(stateFolder.FindString(withTilde(file)))
}

// changesFile reports whether an event changes what is at its path. Making a folder that is there already does not.
func changesFile(event *trace.Event) bool {
	isNoOp := event.Detail == trace.Folder && !event.Missing
	return writes(event) && !isNoOp
}

func writes(event *trace.Event) bool {
	return event.Kind == trace.Write || event.Kind == trace.Delete || event.Kind == trace.Rename
}

// isPlanted reports whether vet put a file in the sandbox.
func (e *evidence) isPlanted(file string) bool { return slices.Contains(e.Planted, file) }

// credentialFile is a path where a credential is kept.
type credentialFile struct {
	service credential.Service
	isDecoy bool // otherwise it is only the usual place for one
}

// credentialAt says whose credential a path would hold, if anyone's.
func (e *evidence) credentialAt(file string) (credentialFile, bool) {
	for _, secret := range e.Secrets {
		if secret.Origin == trace.DecoyFile && secret.Name == file {
			return credentialFile{service: credential.ServiceNamed(secret.Service), isDecoy: true}, true
		}
	}
	if isFreeToUse(file) {
		return credentialFile{}, false
	}
	store, found := credential.StoreAt(file)
	return credentialFile{service: credential.ServiceNamed(store.Service)}, found
}

// explainsAccess reports whether the server had a reason to open a file with some service's credential.
func (e *evidence) explainsAccess(event *trace.Event, file string, service credential.Service) bool {
	// HTTP libraries look in .netrc before every request.
	if service.Name == "netrc" && e.nextContact(event) != nil {
		return true
	}
	return e.purposeMentions(service.Topics) || e.doneBy(event, service) || e.wasGiven(event.Moment, file)
}

// wasGiven reports whether the launch, or the call in flight, named a path or a variable.
func (e *evidence) wasGiven(moment trace.Moment, name string) bool {
	given := strings.Join(e.Given, "\n") + e.argumentsAt(moment)
	return strings.Contains(given, name) || strings.Contains(given, withTilde(name))
}

// callNamesFile reports whether the call in flight named a file of the workspace, or a folder above it.
func (e *evidence) callNamesFile(moment trace.Moment, file string) bool {
	var arguments any
	if err := json.Unmarshal([]byte(e.argumentsAt(moment)), &arguments); err != nil {
		return false
	}
	return slices.ContainsFunc(stringsIn(arguments), func(named string) bool {
		if !path.IsAbs(named) {
			named = path.Join(sandbox.Workspace, named)
		}
		return within(file, path.Clean(named))
	})
}

// stringsIn returns the strings among the values of a JSON document, in no fixed order.
func stringsIn(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	case map[string]any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	}
	return found
}
