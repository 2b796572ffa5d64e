package build

import (
	"testing"

	"vet.invalid/vet/reports"
)

func TestThePinnedArchiveIsNotAnotherReleaseOfThePackage(t *testing.T) {
	installed := Installed{Lock: `npm "" "" ""
npm "node_modules/alias" "1.0.0" "sha512-old"
npm "node_modules/alias/node_modules/notes" "1.0.0" "sha512-old"
npm "node_modules/notes" "2.0.0" "sha512-new"
`}
	if got := installed.NpmArchive("notes"); got.Version != "2.0.0" || got.Hash != "sha512-new" {
		t.Errorf("got %+v", got)
	}
}

func TestThePinnedWheelIsFoundUnderAnySpelling(t *testing.T) {
	own := reports.Package{Ecosystem: reports.PyPI, Name: "notes-mcp", Version: "1.0", Hash: "sha256:ab"}
	installed := Installed{Dependencies: []reports.Package{{Name: "notes"}, own}}
	if got := installed.PyPIArchive("Notes_MCP[cli]"); got != own {
		t.Errorf("got %+v", got)
	}
}
