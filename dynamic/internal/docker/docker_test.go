package docker

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/system"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/sandbox"
)

func TestAContainerHasNoNetworkNoPrivilegeAndOnlyThePlannedMounts(t *testing.T) {
	plan := &container.Plan{
		Dir:   "/work",
		Binds: []sandbox.Mount{{Host: "/in", Path: "/src"}, {Host: "/out", Path: "/dist", Access: sandbox.Writable}},
	}
	host := hostConfig(plan, "runsc", []sandbox.Mount{{Host: "/layer/data", Path: "/data"}})
	isolation := fmt.Sprintln(
		host.Runtime, host.NetworkMode, host.ReadonlyRootfs, host.Privileged, host.CapDrop, host.SecurityOpt)
	if want := "runsc none true false [ALL] [no-new-privileges]\n"; isolation != want {
		t.Errorf("got %q, want %q", isolation, want)
	}
	var got []string
	for _, m := range host.Mounts {
		got = append(got, fmt.Sprintf("%s %s %v", m.Source, m.Target, m.ReadOnly))
	}
	want := []string{"/in /src true", "/out /dist false", "/layer/data /data true", "/work/control /.control true"}
	if !slices.Equal(got, want) {
		t.Errorf("the mounts are %q, want %q", got, want)
	}
}

func TestNothingOfTheImageRunsBeforeVetInit(t *testing.T) {
	config := containerConfig(&container.Plan{User: 7, Group: 8}, "sha256:1")
	got := fmt.Sprintln(config.Entrypoint, config.Cmd, config.User, config.Healthcheck.Test)
	if want := "[/.init socket] [/.control/socket] 7:8 [NONE]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVolumesAreCoveredReadOnlyUnlessTheyAreLinks(t *testing.T) {
	layer, _ := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(os.Mkdir(layer+"/data", 0o755), os.Symlink(t.TempDir(), layer+"/link")); err != nil {
		t.Fatal(err)
	}
	spec := sandbox.Spec{Layers: []string{layer}}
	plan := &container.Plan{Dir: t.TempDir(), Binds: []sandbox.Mount{{Path: "/bound"}}, Scratch: []string{"/tmp"}}
	got, err := coverVolumes(plan, spec, []string{"/data", "/absent", "/bound", "/tmp"})
	want := []sandbox.Mount{{Host: layer + "/data", Path: "/data"}, {Host: plan.Dir + "/empty", Path: "/absent"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	if got, err := coverVolumes(plan, spec, []string{"/link"}); err == nil {
		t.Errorf("a link gave %v", got)
	}
}

func TestOnlyAnotherKernelSeenUnderAnotherRuntimeCountsAsItsOwn(t *testing.T) {
	for _, c := range []struct {
		runtime, seen   string
		ownKernel       bool
		slowness, blind int
	}{
		{"runsc", "another", true, 5, 1},
		{"runsc", box.Kernel(), false, 1, 2},
		{"runc", "another", false, 1, 2},
	} {
		e := &Engine{Config: Config{Runtime: c.runtime}, seenKernel: c.seen}
		got := e.Traits()
		if got.OwnKernel != c.ownKernel || got.Slowness != c.slowness || len(got.BlindSpots) != c.blind {
			t.Errorf("%s on the kernel %s: got %+v", c.runtime, c.seen, got)
		}
	}
}

func TestCheckDaemon(t *testing.T) {
	for _, c := range []struct {
		option, runtime string
		accepted        bool
	}{
		{"name=cgroupns", "", true},
		{"name=cgroupns", "runc", true},
		{"name=cgroupns", "runsc", false},
		{"name=rootless", "", false},
		{"name=userns", "", false},
	} {
		info := system.Info{
			SecurityOptions: []string{c.option},
			Runtimes:        map[string]system.RuntimeWithStatus{"runc": {}},
		}
		if err := checkDaemon(info, c.runtime); (err == nil) != c.accepted {
			t.Errorf("%s with the runtime %q: got %v", c.option, c.runtime, err)
		}
	}
}

func TestParseLoadedID(t *testing.T) {
	for answer, want := range map[string]string{
		`{"stream": "Loaded image ID: sha256:12\n"}`: "sha256:12",
		`{"stream": "Loaded image: name:latest\n"}`:  "",
		`{"errorDetail": {"message": "no space"}}`:   "",
	} {
		if got, err := parseLoadedID(strings.NewReader(answer)); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and %v", answer, got, err)
		}
	}
}
