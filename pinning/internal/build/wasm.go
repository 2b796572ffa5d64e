package build

import (
	"fmt"
	"io"
	"path"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/snapshot"
)

// A module starts with these. A component has the same magic, and another version.
const (
	wasmMagic       = "\x00asm"
	wasmCoreVersion = "\x01\x00\x00\x00"
)

func isWasm(file string) bool { return strings.EqualFold(path.Ext(file), ".wasm") }

// Wasm readies the module that command starts with, and rewrites that word to the module's path in the image.
// The image's runtime layer is empty, since vet itself runs the module.
func (j *Job) Wasm(command []string) (Result, error) {
	module := relativeToApp(command[0])
	if err := j.App.checkWasmModule(module); err != nil {
		return Result{}, err
	}
	empty, err := j.Work.Sub("runtime")
	if err != nil {
		return Result{}, err
	}
	emptyLayer, err := layer.Pack(empty, "", empty+".tar", empty)
	if err != nil {
		return Result{}, err
	}
	command[0] = inApp(module)
	runtime := snapshot.Runtime{Name: sandbox.Wasm, Version: "wasip1", Layer: emptyLayer, Root: empty}
	return builder{Job: j, runtime: runtime}.asItIs(command), nil
}

func (a App) checkWasmModule(name string) error {
	file, err := a.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 8))
	if !strings.HasPrefix(string(head), wasmMagic) {
		return fmt.Errorf("%s is not a WebAssembly module", name)
	}
	if string(head) != wasmMagic+wasmCoreVersion {
		return fmt.Errorf("%s is a WebAssembly component, and vet runs only modules\n"+
			"  next: build it for WASI preview 1 (wasip1)", name)
	}
	return nil
}
