package build

import (
	"fmt"
	"strings"

	"vet.invalid/vet/reports"
)

// NpmArchive returns the version and integrity of what was installed as a package at the top of node_modules.
// It goes by the folder, since a package can state any version, and can depend on another release of itself.
func (i Installed) NpmArchive(name string) reports.Package {
	for line := range strings.Lines(i.Lock) {
		var folder string
		archive := reports.Package{Ecosystem: reports.Npm, Name: name}
		_, err := fmt.Sscanf(line, "npm %q %q %q", &folder, &archive.Version, &archive.Hash)
		if err == nil && folder == "node_modules/"+name {
			return archive
		}
	}
	return reports.Package{Ecosystem: reports.Npm, Name: name}
}

// PyPIArchive returns the version and hash of the wheel or source archive that a distribution was installed from.
// name may carry extras.
func (i Installed) PyPIArchive(name string) reports.Package {
	distribution, _, _ := strings.Cut(name, "[")
	for _, dependency := range i.Dependencies {
		if dependency.Name == normalName(distribution) {
			return dependency
		}
	}
	return reports.Package{Ecosystem: reports.PyPI, Name: normalName(distribution)}
}
