package gvisor

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	specs "github.com/opencontainers/runtime-spec/specs-go"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/dynamic/internal/gvisor/stage"
	"vet.invalid/vet/internal/sandbox"
)

// writeBundle describes the container to runsc.
func writeBundle(plan *container.Plan) error {
	config := specs.Spec{
		Version: "1.0.2", Hostname: sandbox.Hostname, Root: &specs.Root{Path: plan.Dir + "/" + stage.Root, Readonly: true},
		Process: &specs.Process{
			Args: []string{container.InitPath, "stdin"}, Env: []string{"GOMAXPROCS=2"}, Cwd: "/", NoNewPrivileges: true,
			User: specs.User{UID: uint32(plan.User), GID: uint32(plan.Group)}, Capabilities: &specs.LinuxCapabilities{},
		},
		Linux: &specs.Linux{Namespaces: []specs.LinuxNamespace{{Type: specs.NetworkNamespace}}},
	}
	for _, folder := range plan.Scratch {
		config.Mounts = append(config.Mounts, specs.Mount{Type: "tmpfs", Source: "tmpfs", Destination: folder, Options: plan.ScratchOptions()})
	}
	for _, m := range plan.Binds {
		if !strings.HasPrefix(m.Host, plan.Files()+"/") { // those are in the topmost layer
			access := map[bool]string{true: "ro", false: "rw"}[m.Access == sandbox.ReadOnly]
			config.Mounts = append(config.Mounts, specs.Mount{Type: "bind", Source: m.Host, Destination: m.Path, Options: []string{"bind", access}})
		}
	}
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	return errors.Join(plan.MakeMountPoints("/proc", "/sys", "/dev"), box.MakeFolder(config.Root.Path, "/"), os.WriteFile(plan.Dir+"/config.json", text, 0o600))
}
