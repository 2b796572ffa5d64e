package promises

import (
	"slices"
	"strings"
	"testing"
)

// floors holds the rooms, from the top of the house down. A room may import only the rooms on lower floors.
var floors = [][]string{
	{"cmd", "e2e"},
	{"service", "deploy"},
	{"pipeline", "gateway"},
	{"pinning", "scanners", "dynamic", "registry"},
	{"policy"},
	{"reports"},
	{"internal"},
}

// doors are the packages that another module can import. All that they export is promised for good.
var doors = []string{
	"deploy", "dynamic", "dynamic/boot", "gateway", "pinning", "pipeline", "policy",
	"registry", "reports", "scanners", "scanners/files", "service",
}

func roomOf(path string) string {
	room, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/")
	return room
}

func floorOf(room string) int {
	return slices.IndexFunc(floors, func(rooms []string) bool { return slices.Contains(rooms, room) })
}

// mayImport reports whether the house has an arrow from one room to another.
func mayImport(from, to string) bool {
	if floorOf(from) < 0 || floorOf(to) < 0 {
		return false
	}
	return from == to || floorOf(from) < floorOf(to)
}

func TestEveryImportPointsDown(t *testing.T) {
	for _, p := range modulePackages(t) {
		if floorOf(roomOf(p.Path())) < 0 {
			t.Errorf("%s is in no room", p.Path())
		}
		for _, imported := range p.Imports() {
			if inModule(imported) && !mayImport(roomOf(p.Path()), roomOf(imported.Path())) {
				t.Errorf("%s imports %s, which is not below it", p.Path(), imported.Path())
			}
		}
	}
}

func TestWhichRoomMayImportWhich(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"service", "pipeline", true},
		{"pipeline", "internal", true},
		{"registry", "registry", true},
		{"gateway", "pipeline", false},
		{"internal", "reports", false},
		{"attic", "internal", false},
	} {
		if got := mayImport(c.from, c.to); got != c.want {
			t.Errorf("%s imports %s: allowed is %t", c.from, c.to, got)
		}
	}
}

func TestOnlyTheDoorsCanBeImported(t *testing.T) {
	for _, p := range modulePackages(t) {
		folder := strings.TrimPrefix(p.Path(), module+"/")
		if isPublic(p) && !slices.Contains(doors, folder) {
			t.Errorf("any program can import %s: move it under its room's internal folder", folder)
		}
	}
}
