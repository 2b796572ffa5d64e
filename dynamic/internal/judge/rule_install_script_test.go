package judge

import "testing"

func TestInstallScript(t *testing.T) {
	download := lookup("get.notes.test")
	testRule(t, installScript, []ruleCase{
		{"a download", server().installs().does(download), "medium: the postinstall script reached for get.notes.test"},
		{"no download", server().does(download).installs(), "info: ran without using the network: postinstall script"},
		{
			"a download in one run of two", server().installs().installs().does(download),
			"medium: the postinstall script reached for get.notes.test",
		},
		{"two quiet runs", server().installs().installs(), "info: ran without using the network: postinstall script"},
		{"no script", server().does(download), innocent},
	})
}
