package launch

import (
	"strings"
	"testing"
)

func TestVetRunWithSeveralServersNamesNone(t *testing.T) {
	for line, want := range map[string]bool{
		"vet run --all":                          true,
		"vet run files --folder /a mail":         true,
		"vet run files --folder /a":              false,
		"vet run notes@sha256:0a notes@1.0":      false,
		"vet run notes --search-above 9 --key k": false,
	} {
		if launched, _ := ParseCommand(strings.Fields(line)); launched.Kind != "vet" || launched.IsSeveral != want {
			t.Errorf("%s: got %+v", line, launched)
		}
	}
}
