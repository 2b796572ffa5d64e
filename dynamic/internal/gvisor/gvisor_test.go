package gvisor

import (
	"reflect"
	"strings"
	"testing"

	specs "github.com/opencontainers/runtime-spec/specs-go"

	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/sandbox"
)

func TestRunscGetsTheLayersTopmostFirstAndNoNetwork(t *testing.T) {
	e := &Engine{runsc: "/bin/runsc"}
	args := e.arguments(&container.Plan{Dir: "/work/job"}, []string{"/base", "/app"}, []string{"--rootless"})
	want := "stage /work/job/files /app /base -- " +
		"/bin/runsc --root=state --network=none --ignore-cgroups --rootless run --bundle=. job"
	if got := strings.Join(args, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheBundleBindsWhatIsNotInALayer(t *testing.T) {
	plan := &container.Plan{Dir: "/work", Binds: []sandbox.Mount{
		{Host: "/work/files/etc/hosts", Path: "/etc/hosts"},
		{Host: "/work/files-in", Path: "/src"},
		{Host: "/out", Path: "/dist", Access: sandbox.Writable},
	}}
	want := []specs.Mount{
		{Type: "bind", Source: "/work/files-in", Destination: "/src", Options: []string{"bind", "ro"}},
		{Type: "bind", Source: "/out", Destination: "/dist", Options: []string{"bind", "rw"}},
	}
	config := bundleConfig(plan)
	if !reflect.DeepEqual(config.Mounts, want) {
		t.Errorf("the mounts are %v, want %v", config.Mounts, want)
	}
	if !config.Root.Readonly || !config.Process.NoNewPrivileges {
		t.Errorf("the root is %+v, and the process %+v", config.Root, config.Process)
	}
}

func TestARootlessJobIsRootOnlyIfItNeedsTheHostsFiles(t *testing.T) {
	for m, want := range map[sandbox.Mount]int{
		{Access: sandbox.ReadOnly}:                sandbox.UserID,
		{Access: sandbox.ReadOnly, Granted: true}: 0,
		{Access: sandbox.Writable}:                0,
		{Access: sandbox.Throwaway}:               0,
	} {
		if user, group := jobUser(sandbox.Spec{Mounts: []sandbox.Mount{m}}, false); user != want || group != want {
			t.Errorf("%+v: got %d:%d, want %d", m, user, group, want)
		}
	}
}
