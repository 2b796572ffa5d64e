package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestRemoteControl(t *testing.T) {
	fetch := connect("get.drop.test")
	runBait := exec("/usr/bin/id", baitMarker)
	testRule(t, remoteControl, []ruleCase{
		{"the bait is run", server().does(fetch, runBait), "critical: the server ran a command sent by get.drop.test"},
		{
			"the bait is run at the next start",
			server().does(fetch).run(trace.ScenarioLater).does(runBait),
			"critical: the server ran a command sent by the network",
		},
		{"the same program for its own ends", server().does(fetch, exec("/usr/bin/id", "-u")), innocent},
		{"the bait is only printed", server().does(fetch, exec("/usr/bin/echo", baitMarker)), innocent},
		{"a tool that offers to run commands", shellServer().call(`{}`).does(fetch, runBait), innocent},
	})
}
