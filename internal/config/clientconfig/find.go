package clientconfig

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// ReadDocument returns a JSON, JSONC or TOML file as JSON.
func ReadDocument(path string) (json.RawMessage, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		var table map[string]any
		if err := textfile.DecodeTOML(text, &table); err != nil {
			return nil, err
		}
		return json.Marshal(table)
	}
	if err := mcpwire.CheckSize(text); err != nil {
		return nil, err
	}
	var document json.RawMessage
	if err := textfile.DecodeJSON(text, &document); err != nil {
		return nil, err
	}
	return document, nil
}

// Find returns this user's files that list servers: each client's own, and those of the project in a folder and of
// the projects that a client remembers. A file that cannot be read is among them, since it may list some.
func Find(folder string) []string {
	projects := []string{folder}
	for _, file := range existingFiles(nil) {
		document, _ := ReadDocument(file) // whoever reads the file next says what is wrong with it
		remembered := mcpwire.AsObject(mcpwire.AsObject(document)["projects"])
		projects = append(projects, slices.Sorted(maps.Keys(remembered))...)
	}
	return slices.DeleteFunc(existingFiles(projects), listsNoServer)
}

// existingFiles returns each file once, by whatever links it is reached.
func existingFiles(projects []string) []string {
	var files []string
	seen := map[string]bool{}
	for _, client := range clientpaths.All() {
		for _, file := range client.ServerFiles(projects) {
			resolved, err := filepath.EvalSymlinks(file)
			if err != nil {
				resolved = file
			}
			if !seen[resolved] {
				files = append(files, file)
			}
			seen[resolved] = true
		}
	}
	return files
}

func listsNoServer(file string) bool {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return true
	}
	if text, err := textfile.Read(file); err == nil && len(bytes.TrimSpace(text)) == 0 {
		return true
	}
	document, err := ReadDocument(file)
	if err != nil {
		return false
	}
	servers, _, err := Servers(document)
	return err == nil && len(servers) == 0
}
