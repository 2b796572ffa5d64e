package docker

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/sandbox"
)

func (e *Engine) describe(plan *container.Plan, image string, volumes []sandbox.Mount) (*containers.Config, *containers.HostConfig) {
	const control = "/.control"
	memory, processes := plan.Backstops()
	host := &containers.HostConfig{
		NetworkMode: "none", IpcMode: "none", ReadonlyRootfs: true, AutoRemove: true, Runtime: e.Runtime, Init: new(false),
		CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"}, LogConfig: containers.LogConfig{Type: "none"},
		Sysctls:   map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"}, // for the fake internet
		Resources: containers.Resources{Memory: memory, MemorySwap: memory, PidsLimit: &processes},
		Tmpfs:     map[string]string{},
	}
	for _, folder := range plan.Scratch {
		host.Tmpfs[folder] = strings.Join(plan.ScratchOptions(), ",")
	}
	for _, m := range slices.Concat(plan.Binds, volumes, []sandbox.Mount{{Host: plan.Dir + "/control", Path: control}}) {
		host.Mounts = append(host.Mounts, mount.Mount{
			Type: mount.TypeBind, Source: m.Host, Target: m.Path, ReadOnly: m.Access == sandbox.ReadOnly, BindOptions: &mount.BindOptions{NonRecursive: true},
		})
	}
	return &containers.Config{
		Image: image, Entrypoint: []string{container.InitPath, "socket"}, Cmd: []string{control + "/socket"}, WorkingDir: "/",
		User: fmt.Sprintf("%d:%d", plan.User, plan.Group), Hostname: sandbox.Hostname, Labels: map[string]string{Label: plan.Dir},
		Env:         []string{"GOMAXPROCS=2", "GODEBUG=", "GOGC=", "GOMEMLIMIT="}, // in place of the image's, which vet-init would obey
		Healthcheck: &containers.HealthConfig{Test: []string{"NONE"}},             // the image's own would run unrecorded
	}, host
}

// coverVolumes shows read-only what an image has in its volumes, which Docker would make writable and without a limit.
func coverVolumes(plan *container.Plan, spec sandbox.Spec, volumes []string) (covers []sandbox.Mount, err error) {
	for _, volume := range volumes {
		if plan.IsBound(volume) || slices.Contains(plan.Scratch, volume) {
			continue
		}
		root, _ := filepath.EvalSymlinks(spec.Layers[0]) // only an image of one flattened layer has volumes
		host, err := filepath.EvalSymlinks(root + volume)
		if err != nil {
			host, err = plan.Dir+"/empty", box.MakeFolder(plan.Dir+"/empty", "/")
		} else if host != root+volume {
			err = fmt.Errorf("the image's volume %q is a link\n  next: use another sandbox", volume)
		}
		if err != nil {
			return nil, err
		}
		covers = append(covers, sandbox.Mount{Host: host, Path: volume})
	}
	return covers, nil
}
