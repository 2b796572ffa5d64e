package trace

import (
	"reflect"
	"testing"
)

func TestOnlyInstallsAreCarriedIntoAnotherTrace(t *testing.T) {
	eventIn := func(run int, path string) Event { return Event{Moment: Moment{Run: run}, Path: path} }
	first := &Trace{
		Runs:    []Run{{Scenario: ScenarioFirst}, {Scenario: ScenarioInstall, Script: "postinstall"}},
		Events:  []Event{eventIn(0, "/by/the/server"), eventIn(1, "/by/the/script")},
		Secrets: []Secret{{Origin: DecoyFile, Marker: "decoy"}, {Origin: StandIn, Marker: "stand-in"}},
		Lost:    2,
	}
	first.AddGap(Gap{Kind: "install-script", Message: "it did not finish"})
	first.AddGap(Gap{Kind: "start", Message: "it never started"})
	second := &Trace{Runs: []Run{{Scenario: ScenarioFirst}, {Scenario: ScenarioProbe}}}

	second.AddInstalls(first.Installs("install-script"))

	if len(second.Events) != 1 || second.Events[0].Path != "/by/the/script" {
		t.Fatalf("the events are %+v", second.Events)
	}
	if run := second.Runs[second.Events[0].Run]; run.Script != "postinstall" {
		t.Errorf("the script's event belongs to %+v", run)
	}
	if !reflect.DeepEqual(second.Gaps, []string{"it did not finish"}) || second.Lost != 2 {
		t.Errorf("the gaps are %q, and %d events are lost", second.Gaps, second.Lost)
	}
	if len(second.Secrets) != 1 || second.Secrets[0].Marker != "decoy" {
		t.Errorf("the secrets are %+v", second.Secrets)
	}
}
