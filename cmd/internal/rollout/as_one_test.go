package rollout

import (
	"fmt"
	"testing"

	"vet.invalid/vet/registry"
)

func TestOneEntryCarriesWhatEachServerNeeds(t *testing.T) {
	holding := func(name string, credentials ...string) *registry.Approval {
		approval := &registry.Approval{Name: name}
		approval.Permissions.Env = credentials
		return approval
	}
	setup := Setup{Program: "vet", RunFlags: []string{"--per-call"}}
	setup.Choices.Credentials = map[string]string{"SHARED": "command:pass show"}
	entries, err := setup.Entries([]*registry.Approval{holding("a", "SHARED", "OWN"), holding("b", "SHARED", "OWN")})
	if err != nil {
		t.Fatal(err)
	}
	one := setup.AsOne(entries, []string{"a", "b"})
	const want = "[vet run a b --per-call --credential SHARED=command:pass show] [OWN]"
	if got := fmt.Sprint(one.Command, one.Passed); got != want {
		t.Errorf("got %s", got)
	}
}
