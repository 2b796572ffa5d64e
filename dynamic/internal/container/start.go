package container

import (
	"fmt"
	"os"
)

// Start is how a container's first process is started.
type Start struct {
	Command      []string
	User, Group  int
	Capabilities []string
}

// setUpCapabilities let vet-init run whoever owns its file, set up the network, and then give all of them up.
var setUpCapabilities = []string{"CAP_DAC_OVERRIDE", "CAP_NET_ADMIN", "CAP_SETGID", "CAP_SETPCAP", "CAP_SETUID"}

// Start returns how to start vet-init in a role. For a job that resolves names, vet-init first sets up the network as
// root, and has become the job's user, with no capability, before it takes that role.
func (p *Plan) Start(role ...string) Start {
	if !p.ResolvesNames {
		return Start{Command: append([]string{InitPath}, role...), User: p.User, Group: p.Group}
	}
	setUp := []string{InitPath, "network", fmt.Sprintf("%d:%d", p.User, p.Group)}
	for _, address := range p.spec.Addresses {
		setUp = append(setUp, address.String())
	}
	return Start{Command: append(setUp, role...), Capabilities: setUpCapabilities}
}

// checkInitPath refuses an image that has something at InitPath. A link there could have another program started.
func checkInitPath(layers []string) error {
	for _, layer := range layers {
		if _, err := os.Lstat(layer + InitPath); err == nil {
			return fmt.Errorf("the image has a file %s, where the sandbox's own first program goes\n"+
				"  next: remove it from the image", InitPath)
		}
	}
	return nil
}
