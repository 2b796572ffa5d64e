package testenv

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/docker/docker/client"

	"vet.invalid/vet/internal/sandbox"
)

// Wall is one way of setting up a sandbox.
type Wall struct {
	Name, Kind, DockerRuntime string
}

// Walls are all the set-ups that the tests run against.
var Walls = []Wall{
	{Name: "native", Kind: sandbox.Native},
	{Name: "docker", Kind: sandbox.Docker},
	{Name: "docker-runsc", Kind: sandbox.Docker, DockerRuntime: "runsc"},
	{Name: "gvisor", Kind: sandbox.GVisor},
	{Name: "microvm", Kind: sandbox.MicroVM},
	{Name: "wasm", Kind: sandbox.Wasm},
}

// Need marks a test as a story, and requires what this sandbox is built of.
func (w Wall) Need(t testing.TB) {
	t.Helper()
	Story(t)
	switch w.Kind {
	case sandbox.Docker:
		needDockerRuntime(t, w.DockerRuntime)
	case sandbox.MicroVM:
		NeedPrograms(t, "qemu-system-x86_64")
		needKernel(t)
		NeedPrograms(t, "runsc")
		NeedSandbox(t)
	case sandbox.GVisor:
		NeedPrograms(t, "runsc")
		NeedSandbox(t)
	default:
		NeedSandbox(t)
	}
}

// needDockerRuntime requires a daemon that has a runtime. The empty name stands for its default one.
func needDockerRuntime(t testing.TB, runtime string) {
	t.Helper()
	info, err := Docker(t).Info(t.Context())
	_, listed := info.Runtimes[runtime]
	available := runtime == "" || listed
	if err != nil || !available {
		Missing(t, "the Docker daemon has no runtime %s (.ci/sandboxes starts one that has): %v", runtime, err)
	}
}

// needKernel requires a kernel for the microVM to boot.
func needKernel(t testing.TB) {
	t.Helper()
	installed, _ := filepath.Glob("/boot/vmlinuz-*cloud*")
	if len(installed) == 0 && os.Getenv("VET_KERNEL") == "" {
		Missing(t, "there is no kernel for the microVM: install linux-image-cloud-amd64, or set VET_KERNEL")
	}
}

// Docker marks a test as a story, requires a Docker daemon, and returns a client of it.
func Docker(t testing.TB) *client.Client {
	t.Helper()
	Story(t)
	const noDaemon = "no Docker daemon answers: %v"
	daemon, err := client.NewClientWithOpts(client.WithHostFromEnv(), client.WithAPIVersionNegotiation())
	if err != nil {
		Missing(t, noDaemon, err)
	}
	t.Cleanup(func() { _ = daemon.Close() })
	if _, err := daemon.Ping(t.Context()); err != nil {
		Missing(t, noDaemon, err)
	}
	return daemon
}

// GatewaySandbox is the kind in which every story's gateway runs its servers, or empty for each story's own choice.
var GatewaySandbox = flag.String("gateway-sandbox", "", "the `kind` in which every story's gateway runs its servers")

// InChosenSandbox returns the arguments of a run of vet, with GatewaySandbox if they start a gateway.
func InChosenSandbox(args []string) []string {
	startsGateway := len(args) > 0 && (args[0] == "run" || args[0] == "call")
	if *GatewaySandbox == "" || !startsGateway {
		return args
	}
	return slices.Insert(slices.Clone(args), 1, "--sandbox", *GatewaySandbox)
}
