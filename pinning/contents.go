package pinning

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

const maxListedFiles = 5000

// contentsOf lists what was pinned, under names that are the same from one release to the next.
func contentsOf(program sandbox.Program, dependencies []reports.Package) (reports.Contents, error) {
	files, err := hashOwnFiles(program)
	if err != nil {
		return reports.Contents{}, err
	}
	contents := reports.Contents{
		Runtime:      strings.TrimSpace(program.Runtime + " " + program.RuntimeVersion),
		Dependencies: sortedUnique(dependencies),
		Files:        files,
	}
	for _, script := range program.Scripts {
		lastWord := script.Command[len(script.Command)-1] // for "sh -c", the whole command line
		contents.Scripts = append(contents.Scripts, script.Name+": "+safetext.Clip(lastWord, 300))
	}
	return contents, nil
}

// sortedUnique returns each version of each package once.
func sortedUnique(dependencies []reports.Package) []reports.Package {
	byVersion := map[string]reports.Package{}
	for _, dependency := range dependencies {
		byVersion[dependency.Name+" "+dependency.Version] = dependency
	}
	var unique []reports.Package
	for _, key := range slices.Sorted(maps.Keys(byVersion)) {
		unique = append(unique, byVersion[key])
	}
	return unique
}

// hashOwnFiles returns a short hash of each file of the server's own code.
func hashOwnFiles(program sandbox.Program) (map[string]string, error) {
	hashes := map[string]string{}
	for name := range program.OwnFiles() {
		if len(hashes) == maxListedFiles {
			break
		}
		if strings.Contains(name, ".dist-info/") { // that folder's name has the version in it
			continue
		}
		hash, err := tree.HashFile(filepath.Join(program.App, name))
		if err != nil {
			return nil, err
		}
		hashes[nameInPackage(name, program)] = hash[:16]
	}
	return hashes, nil
}

// nameInPackage returns the name of a file without the folder that its package was installed in.
func nameInPackage(name string, program sandbox.Program) string {
	if _, inPackage, found := strings.Cut(name, "/site-packages/"); found {
		return inPackage
	}
	if slices.Contains(program.Own, ".") { // in a larger project, each member has a package.json or its like
		return name
	}
	return strings.TrimPrefix(name, program.Own[0]+"/")
}
