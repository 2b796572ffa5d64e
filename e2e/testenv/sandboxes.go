package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/docker/docker/client"

	"vet.invalid/vet/internal/sandbox"
)

// Wall is one way of setting up a sandbox.
type Wall struct {
	Name, Kind, DockerRuntime string
}

// Walls are all that the tests run against.
var Walls = []Wall{
	{"native", sandbox.Native, ""}, {"docker", sandbox.Docker, ""}, {"docker-runsc", sandbox.Docker, "runsc"},
	{"gvisor", sandbox.GVisor, ""}, {"microvm", sandbox.MicroVM, ""}, {"wasm", sandbox.Wasm, ""},
}

// Need requires what the wall is built of.
func (w Wall) Need(t testing.TB) {
	t.Helper()
	switch w.Kind {
	case sandbox.Docker:
		info, err := Docker(t).Info(t.Context())
		if _, known := info.Runtimes[w.DockerRuntime]; err != nil || !known && w.DockerRuntime != "" {
			Missing(t, "the Docker daemon has no runtime %s (.ci/sandboxes starts one that has): %v", w.DockerRuntime, err)
		}
	case sandbox.MicroVM:
		NeedPrograms(t, "qemu-system-x86_64")
		if installed, _ := filepath.Glob("/boot/vmlinuz-*cloud*"); len(installed) == 0 && os.Getenv("VET_KERNEL") == "" {
			Missing(t, "there is no kernel for the microVM: install linux-image-cloud-amd64, or set VET_KERNEL")
		}
		fallthrough
	case sandbox.GVisor:
		NeedPrograms(t, "runsc")
		fallthrough
	default:
		NeedSandbox(t)
	}
}

// Docker requires a daemon.
func Docker(t testing.TB) *client.Client {
	t.Helper()
	daemon, err := client.NewClientWithOpts(client.WithHostFromEnv(), client.WithAPIVersionNegotiation())
	if err == nil {
		t.Cleanup(func() { _ = daemon.Close() })
		_, err = daemon.Ping(t.Context())
	}
	if err != nil {
		Missing(t, "no Docker daemon answers: %v", err)
	}
	return daemon
}
