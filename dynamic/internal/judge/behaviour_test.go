package judge

import (
	"reflect"
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

func TestBehaviourSumsUpOrdinaryUse(t *testing.T) {
	const headers = "Accept: */*\r\nX-Team: 1\r\n"
	request := send("POST", "api.notes.test", "/?page=1", headers, `{"note": {"tags": {"deep": 1}}}`)
	b := server().call(`{}`).does(read(notesFile), read(notesFile), read("/etc/hosts"), exec("/usr/bin/git"), request)
	b.probe(trace.ProbeShell, "x").does(exec("/usr/bin/sh"))

	activities := b.judge().Behaviour
	if len(activities) != 1 || len(activities[0].Timeline) != 3 {
		t.Fatalf("got %+v", activities)
	}
	got := activities[0]
	got.Timeline = nil
	want := reports.Activity{
		Tool:     "work",
		Files:    []string{"the workspace, reading"},
		Programs: []string{"git"},
		Hosts:    []string{"api.notes.test"},
		Fields: []string{
			"note to api.notes.test",
			"note.tags to api.notes.test",
			"page to api.notes.test",
			"x-team (header) to api.notes.test",
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestFlowsListSecretsFirstAndEachOnce(t *testing.T) {
	query := post(handedHost, argumentMarker)
	got := server().call(`{}`).does(query, query).replies(argumentMarker + " " + githubToken).judge().Flows
	want := []reports.Flow{
		{Tool: "work", Data: "$GITHUB_TOKEN", To: "its result", Secret: true},
		{Tool: "work", Data: "arguments", To: "*"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
