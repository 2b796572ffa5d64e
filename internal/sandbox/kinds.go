package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The kinds of sandbox. Wasm is also the Runtime of a WebAssembly module.
const (
	Auto    = "auto"
	Native  = "native"
	Docker  = "docker"
	GVisor  = "gvisor"
	MicroVM = "microvm"
	Wasm    = "wasm"
)

// Kinds lists every kind but Auto.
var Kinds = []string{Native, Docker, GVisor, MicroVM, Wasm}

// CheckKind refuses a name that is no kind of sandbox. An empty name stands for Auto.
func CheckKind(name string) error {
	if name != "" && name != Auto && !slices.Contains(Kinds, name) {
		return fmt.Errorf("there is no sandbox %q: choose auto, %s", name, strings.Join(Kinds, ", "))
	}
	return nil
}

// The strengths of a sandbox, the weaker first.
const (
	SharedKernel = "shared-kernel"
	OwnKernel    = "own-kernel"
)

// Policy is what the admin says of sandboxes.
type Policy struct {
	Use           string `yaml:"use"` // when --sandbox is not given
	Minimum       string `yaml:"minimum"`
	DockerRuntime string `yaml:"docker_runtime"`
}

// Check finds what is wrong with the policy.
func (p Policy) Check() error {
	switch {
	case p.Minimum != "" && p.Minimum != SharedKernel && p.Minimum != OwnKernel:
		return fmt.Errorf("minimum: %q is neither %s nor %s", p.Minimum, SharedKernel, OwnKernel)
	case p.Use == Wasm:
		return fmt.Errorf("use: %s runs only .wasm files, and is taken for them unasked", Wasm)
	case p.Use == Native && p.Minimum == OwnKernel:
		return fmt.Errorf("use: %s shares the host's kernel, which minimum forbids", Native)
	}
	return CheckKind(p.Use)
}

// SandboxFor returns the kind of sandbox in which the program runs, when the user asked for some kind or none.
func (p Program) SandboxFor(asked string) (string, error) {
	isModule := p.Runtime == Wasm
	switch {
	case isModule && asked != "" && asked != Auto && asked != Wasm:
		return "", fmt.Errorf("a WebAssembly module runs only in the wasm sandbox, not in %s\n"+
			"  next: leave out --sandbox", asked)
	case isModule:
		return Wasm, nil
	case asked == Wasm:
		return "", errors.New("the wasm sandbox runs only WebAssembly modules\n" +
			"  next: submit a .wasm file, or choose another --sandbox")
	}
	return asked, nil
}

// KindWithFolders returns the kind for a job that is given folders of the host, when some kind or none was asked for.
// A microVM cannot be given folders, so gVisor takes its place.
func (p Policy) KindWithFolders(asked string) string {
	kind := cmp.Or(asked, p.Use)
	if kind == MicroVM {
		return GVisor
	}
	return kind
}

// MayShareKernel reports whether a server that gets the policy's own choice of sandbox may run on the host's kernel.
func (p Policy) MayShareKernel() bool {
	if p.Minimum == OwnKernel {
		return false
	}
	isPlainRuntime := p.DockerRuntime == "" || p.DockerRuntime == "crun" || strings.Contains(p.DockerRuntime, "runc")
	isDockersOwn := p.Use == Docker && !isPlainRuntime
	return p.Use != GVisor && p.Use != MicroVM && !isDockersOwn
}
