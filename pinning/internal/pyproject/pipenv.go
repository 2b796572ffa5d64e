package pyproject

import (
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// addPipfile reads Pipenv's file. Its packages are installed only if no other file lists any.
func (r *reader) addPipfile() error {
	at := r.at(r.folder, "Pipfile")
	var file struct {
		Source   []namedIndex
		Packages map[string]any
	}
	if err := r.readTOML(at.file, &file); err != nil {
		return err
	}
	if len(file.Source) > 0 { // the others serve only the packages that name them
		r.addDefaultIndex(at, file.Source[0].URL)
	}
	required, _, err := r.addTable(at, file.Packages, file.Source)
	if err != nil {
		return faultIn(at.file, err)
	}
	if len(r.Requirements) > 0 {
		return nil
	}
	isTheProject := func(requirement Requirement) bool {
		return slices.ContainsFunc(r.Sources[requirement.Name], r.isOwnFolder)
	}
	r.Requirements = asText(slices.DeleteFunc(required, isTheProject))
	return nil
}

// readPipfileLock reads a Pipfile.lock.
func readPipfileLock(at place, text []byte) (Lock, error) {
	var file struct {
		Meta    struct{ Sources []namedIndex } `json:"_meta"`
		Default map[string]tableDependency
	}
	if err := textfile.DecodeJSON(text, &file); err != nil {
		return Lock{}, err
	}
	lock := NewLock(at.file)
	for name, entry := range file.Default {
		locked := Locked{
			Version: strings.TrimPrefix(entry.Version, "=="),
			Marker:  entry.marker(),
			Hashes:  sha256Hashes(entry.Hashes...),
			Source:  entry.source(at, file.Meta.Sources),
		}
		locked.Source.Commit = locked.Source.Ref
		locked.Source.Ref = "" // the lock does not say what was asked for
		lock.Add(name, locked)
	}
	return lock, nil
}
