package gvisor

import (
	"encoding/json"
	"os"

	specs "github.com/opencontainers/runtime-spec/specs-go"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/dynamic/internal/gvisor/stage"
	"vet.invalid/vet/internal/sandbox"
)

// oneProcessor keeps vet-init's threads from waking each other for each message, which under gVisor is costly.
const oneProcessor = "GOMAXPROCS=1"

// writeBundle makes the plan's folder an OCI bundle, which is what runsc runs.
func writeBundle(plan *container.Plan) error {
	config := bundleConfig(plan)
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	if err := plan.MakeMountPoints("/proc", "/sys", "/dev"); err != nil {
		return err
	}
	if err := box.MakeFolder(config.Root.Path, "/"); err != nil {
		return err
	}
	return os.WriteFile(plan.Dir+"/config.json", text, 0o600)
}

// bundleConfig describes a container that runs vet-init, with no network.
func bundleConfig(plan *container.Plan) specs.Spec {
	start := plan.Start("stdin")
	return specs.Spec{
		Version:  "1.0.2",
		Hostname: sandbox.Hostname,
		Root:     &specs.Root{Path: plan.Dir + "/" + stage.Root, Readonly: true},
		Process: &specs.Process{
			Args:            start.Command,
			Env:             []string{oneProcessor},
			Cwd:             "/",
			NoNewPrivileges: true,
			User:            specs.User{UID: uint32(start.User), GID: uint32(start.Group)},
			Capabilities: &specs.LinuxCapabilities{
				Bounding:  start.Capabilities,
				Effective: start.Capabilities,
				Permitted: start.Capabilities,
			},
		},
		Linux:  &specs.Linux{Namespaces: []specs.LinuxNamespace{{Type: specs.NetworkNamespace}}},
		Mounts: bundleMounts(plan),
	}
}

func bundleMounts(plan *container.Plan) []specs.Mount {
	var mounts []specs.Mount
	for _, folder := range plan.Scratch {
		mounts = append(mounts, specs.Mount{
			Type:        "tmpfs",
			Source:      "tmpfs",
			Destination: folder,
			Options:     plan.ScratchOptions(),
		})
	}
	for _, m := range plan.Binds {
		if plan.IsOverlaid(m) {
			continue // it is in the topmost layer
		}
		access := "rw"
		if m.Access == sandbox.ReadOnly {
			access = "ro"
		}
		mounts = append(mounts, specs.Mount{
			Type:        "bind",
			Source:      m.Host,
			Destination: m.Path,
			Options:     []string{"bind", access},
		})
	}
	return mounts
}
