package dynamic

import (
	"errors"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
)

func TestCandidates(t *testing.T) {
	for _, c := range []struct {
		choice Choice
		want   string
	}{
		{Choice{}, "native docker"},
		{Choice{Policy: sandbox.Policy{Use: sandbox.MicroVM}}, "microvm"},
		{Choice{Kind: sandbox.GVisor, Policy: sandbox.Policy{Use: sandbox.MicroVM}}, "gvisor"},
		{Choice{Kind: sandbox.Auto, Policy: sandbox.Policy{Use: sandbox.MicroVM}}, "native docker"},
		{Choice{Policy: sandbox.Policy{Minimum: sandbox.OwnKernel}}, "gvisor"},
		{Choice{Policy: sandbox.Policy{Minimum: sandbox.OwnKernel, DockerRuntime: "runsc"}}, "gvisor docker"},
	} {
		if got := strings.Join(c.choice.candidates(), " "); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.choice, got, c.want)
		}
	}
}

func TestAskingForAKindDoesNotLowerThePolicysMinimum(t *testing.T) {
	_, err := Open(t.Context(), Choice{Kind: sandbox.Native, Policy: sandbox.Policy{Minimum: sandbox.OwnKernel}})
	if err == nil || !strings.HasPrefix(err.Error(), "the native sandbox shares the host's kernel") {
		t.Errorf("got %v", err)
	}
}

func TestStartHint(t *testing.T) {
	for _, c := range []struct{ kind, failure, maxNamespaces, wantEnd string }{
		{sandbox.Native, "denied", "0", "sudo sysctl user.max_user_namespaces=10000"},
		{sandbox.GVisor, "denied", "10000", "/proc must be unmasked"},
		{sandbox.GVisor, "no runsc\n  next: install it", "0", ""},
		{sandbox.Docker, "denied", "0", ""},
	} {
		sysctls := map[string]string{"user/max_user_namespaces": c.maxNamespaces}
		got := startHint(c.kind, errors.New(c.failure), func(name string) string { return sysctls[name] })
		if !strings.HasSuffix(got, c.wantEnd) || (got == "") != (c.wantEnd == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
