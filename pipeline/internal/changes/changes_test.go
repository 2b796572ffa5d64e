package changes

import (
	"slices"
	"testing"

	"vet.invalid/vet/reports"
)

// messages marks each change that adds risk with "! ".
func messages(changes []reports.Change) []string {
	var lines []string
	for _, change := range changes {
		if change.Risk {
			change.Message = "! " + change.Message
		}
		lines = append(lines, change.Message)
	}
	return lines
}

func approvedReport() *reports.Report {
	return &reports.Report{
		Name:        "notes",
		Source:      "npm:notes",
		Digests:     reports.Digests{Image: "sha256:1", Surface: "sha256:2"},
		Surface:     []byte(`{"tools": [{"name": "read"}]}`),
		Permissions: reports.Permissions{Network: []string{"notes.test:443"}},
		Findings:    []reports.Finding{{Rule: "odd", Severity: reports.Medium, Tool: "read"}},
		Coverage:    reports.Coverage{PerTool: []reports.ToolCoverage{{Name: "read", Outcome: reports.ToolSucceeded}}},
		Contents: reports.Contents{
			Files:        map[string]string{"server.js": "a"},
			Dependencies: []reports.Package{{Name: "zod", Version: "3.0.0", Hash: "b"}},
		},
	}
}

func TestWhatAnUpdateChanged(t *testing.T) {
	for want, change := range map[string]func(*reports.Report){
		"! comes from npm:other, not npm:notes":   func(r *reports.Report) { r.Source = "npm:other" },
		`! belongs to "team", not ""`:             func(r *reports.Report) { r.Owner = "team" },
		"! is started differently":                func(r *reports.Report) { r.Launch.Args = []string{"--all"} },
		"! needs to run git":                      func(r *reports.Report) { r.Permissions.Exec = []string{"git"} },
		"! needs to hold KEY, see KEY in full":    func(r *reports.Report) { r.Permissions.Env = []string{"KEY"} },
		"no longer needs to reach notes.test:443": func(r *reports.Report) { r.Permissions.Network = nil },
		"no longer found: odd":                    func(r *reports.Report) { r.Findings = nil },
		"!  (odd, high)":                          func(r *reports.Report) { r.Findings[0].Severity = reports.High },
		"edited server.js":                        func(r *reports.Report) { r.Contents.Files["server.js"] = "c" },
		"the image has other bytes":               func(r *reports.Report) { r.Digests.Image = "sha256:3" },
		"moved zod 3.0.0 -> 4.0.0": func(r *reports.Report) {
			r.Digests.Image = "sha256:3"
			r.Contents.Dependencies[0].Version = "4.0.0"
		},
		"! the same version has other bytes: zod 3.0.0": func(r *reports.Report) {
			r.Contents.Dependencies[0].Hash = "c"
		},
		`! "read", the server itself: now reaches a.test`: func(r *reports.Report) {
			r.Behaviour = []reports.Activity{{Tool: "read", Hosts: []string{"a.test"}}, {Hosts: []string{"a.test"}}}
		},
		`! could not be exercised: "read"`: func(r *reports.Report) {
			r.Coverage.PerTool[0].Outcome = reports.ToolNoAnswer
			r.Coverage.AddGaps(reports.Gap{Kind: reports.GapTool, Tool: "read", Message: "no answer"})
		},
		`! tool "x".js was not read`: func(r *reports.Report) {
			r.Coverage.AddGaps(reports.Gap{Kind: reports.GapFiles, Message: "tool \"x\".js was not read\n  | why"})
		},
	} {
		update := approvedReport()
		change(update)
		if got := messages(Between(approvedReport(), update).Changes); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheSummaryNamesWhatAddsRiskOrElseAllThatChanged(t *testing.T) {
	update := approvedReport()
	wantSummary := func(want string) {
		t.Helper()
		if got := Between(approvedReport(), update).Summary; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	wantSummary("nothing changed")
	update.Contents.Files = map[string]string{"index.js": "a"}
	wantSummary("it adds no right, finding or text for the model (changed: file)")
	update.Contents.Scripts = []string{"postinstall"}
	wantSummary("what changed adds risk (script)")
}

func TestAnotherRunShowsOnlyNewRisks(t *testing.T) {
	again := approvedReport()
	again.Findings[0].Tool = "another" // background work lands in whichever call is in flight
	again.Permissions.Network = []string{"other.test:443"}
	want := []string{"! needs to reach other.test:443"}
	if got := messages(InAnotherRun(approvedReport(), again)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	dead := approvedReport()
	dead.Surface = nil
	dead.Digests.Surface = ""
	dead.Coverage.AddGaps(reports.Gap{Kind: reports.GapNotStarted, Message: "it never started"})
	if got := messages(InAnotherRun(approvedReport(), dead)); !slices.Equal(got, []string{"! it never started"}) {
		t.Errorf("a server that no longer starts: %q", got)
	}
}

func TestTheWholePathOfAnEarlierPlaceIsNoChange(t *testing.T) {
	at := func(place string, isExact bool) reports.Permissions {
		return reports.Permissions{Env: []string{"KEY"}, Places: map[string][]string{"KEY": {place}},
			ExactPlaces: isExact}
	}
	if got := rightChanges(at("body:token", false), at("body:auth.token", true)); len(got) > 0 {
		t.Errorf("an upgrade gave %v", got)
	}
	if got := rightChanges(at("body:token", true), at("body:post.token", true)); len(got) == 0 || !got[0].Risk {
		t.Errorf("another place gave %v", got)
	}
}
