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

// contents lists what was pinned, under names that are the same from one release to the next.
func (p *pinner) contents() (reports.Contents, error) {
	pinned := p.pinned
	contents := reports.Contents{Runtime: strings.TrimSpace(pinned.Runtime + " " + pinned.RuntimeVersion), Files: map[string]string{}}
	unique := map[string]reports.Package{}
	for _, dependency := range p.job.Dependencies {
		unique[dependency.Name+" "+dependency.Version] = dependency
	}
	for _, key := range slices.Sorted(maps.Keys(unique)) {
		contents.Dependencies = append(contents.Dependencies, unique[key])
	}
	for _, script := range pinned.Scripts {
		contents.Scripts = append(contents.Scripts, script.Name+": "+safetext.Clip(script.Command[len(script.Command)-1], 300))
	}
	for name := range pinned.OwnFiles() {
		if len(contents.Files) == maxListedFiles || strings.Contains(name, ".dist-info/") {
			continue
		}
		hash, err := tree.HashFile(filepath.Join(pinned.App, name))
		if err != nil {
			return contents, err
		}
		contents.Files[shortName(name, pinned.Program)] = hash[:16]
	}
	return contents, nil
}

func shortName(name string, program sandbox.Program) string {
	if _, inPackage, found := strings.Cut(name, "/site-packages/"); found {
		return inPackage
	}
	return strings.TrimPrefix(name, program.Own[0]+"/")
}
