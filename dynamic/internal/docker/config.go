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

// The agent connects to a socket in a host folder that is mounted in the container.
const (
	controlPath   = "/.control"
	controlSocket = "socket"
)

// controlFolder returns the host folder that is mounted at controlPath.
func controlFolder(plan *container.Plan) string { return plan.Dir + "/control" }

// containerConfig says what runs in the container: vet-init, in place of all that the image asks for.
func containerConfig(plan *container.Plan, image string) *containers.Config {
	start := plan.Start("socket")
	return &containers.Config{
		Image:      image,
		Entrypoint: start.Command,
		Cmd:        []string{controlPath + "/" + controlSocket},
		WorkingDir: "/",
		User:       fmt.Sprintf("%d:%d", start.User, start.Group),
		Hostname:   sandbox.Hostname,
		Labels:     map[string]string{Label: plan.Dir},
		// These replace the image's, which vet-init would obey.
		Env: []string{"GOMAXPROCS=2", "GODEBUG=", "GOGC=", "GOMEMLIMIT="},
		// The image's own health check would run unrecorded.
		Healthcheck: &containers.HealthConfig{Test: []string{"NONE"}},
	}
}

// hostConfig says how the container is isolated, and what it sees of the host. covers are from coverVolumes.
func hostConfig(plan *container.Plan, runtime string, covers []sandbox.Mount) *containers.HostConfig {
	memory, processes := plan.Backstops()
	host := &containers.HostConfig{
		Runtime:        runtime,
		NetworkMode:    "none",
		IpcMode:        "none",
		ReadonlyRootfs: true,
		AutoRemove:     true,
		Init:           new(false),
		CapDrop:        []string{"ALL"},
		CapAdd:         plan.Start().Capabilities,
		SecurityOpt:    []string{"no-new-privileges"},
		LogConfig:      containers.LogConfig{Type: "none"},
		Sysctls:        map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"}, // for the fake internet
		Resources:      containers.Resources{Memory: memory, MemorySwap: memory, PidsLimit: &processes},
		Tmpfs:          map[string]string{},
	}
	for _, folder := range plan.Scratch {
		host.Tmpfs[folder] = strings.Join(plan.ScratchOptions(), ",")
	}
	control := []sandbox.Mount{{Host: controlFolder(plan), Path: controlPath}}
	for _, m := range slices.Concat(plan.Binds, covers, control) {
		host.Mounts = append(host.Mounts, mount.Mount{
			Type:        mount.TypeBind,
			Source:      m.Host,
			Target:      m.Path,
			ReadOnly:    m.Access == sandbox.ReadOnly,
			BindOptions: &mount.BindOptions{NonRecursive: true},
		})
	}
	return host
}

// coverVolumes returns a read-only mount for each of an image's volumes that the plan leaves uncovered.
// Docker would make those writable, and without a limit.
func coverVolumes(plan *container.Plan, spec sandbox.Spec, volumes []string) ([]sandbox.Mount, error) {
	var covers []sandbox.Mount
	for _, volume := range volumes {
		if plan.IsBound(volume) || slices.Contains(plan.Scratch, volume) {
			continue
		}
		// Only an image of one flattened layer has volumes.
		host, err := volumeSource(plan, spec.Layers[0], volume)
		if err != nil {
			return nil, err
		}
		covers = append(covers, sandbox.Mount{Host: host, Path: volume})
	}
	return covers, nil
}

// volumeSource returns the host folder with what a layer has in a volume, or an empty folder if it has nothing.
func volumeSource(plan *container.Plan, layer, volume string) (string, error) {
	root, _ := filepath.EvalSymlinks(layer)
	host, err := filepath.EvalSymlinks(root + volume)
	if err != nil {
		empty := plan.Dir + "/empty"
		return empty, box.MakeFolder(empty, "/")
	}
	if host != root+volume {
		return "", fmt.Errorf("the image's volume %q is a link\n  next: use another sandbox", volume)
	}
	return host, nil
}
