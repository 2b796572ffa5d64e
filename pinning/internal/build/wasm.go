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

func isWasm(file string) bool { return strings.EqualFold(path.Ext(file), ".wasm") }

// Wasm readies the module that Command starts with. Its image has no runtime in it, since vet is that.
func (j *Job) Wasm() error {
	const magic, coreVersion = "\x00asm", "\x01\x00\x00\x00"
	name := relativeToApp(j.Command[0])
	file, err := j.App.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	switch head, _ := io.ReadAll(io.LimitReader(file, 8)); {
	case !strings.HasPrefix(string(head), magic):
		return fmt.Errorf("%s is not a WebAssembly module", name)
	case string(head) != magic+coreVersion:
		return fmt.Errorf("%s is a WebAssembly component, and vet runs only modules\n  next: build it for WASI preview 1 (wasip1)", name)
	}
	empty, err := j.Work.Sub("runtime")
	if err != nil {
		return err
	}
	j.Own, j.Command[0], j.Runtime = []string{"."}, inApp(name), snapshot.Runtime{Name: sandbox.Wasm, Version: "wasip1", Root: empty}
	j.Runtime.Layer, err = layer.Pack(empty, "", empty+".tar", empty)
	return err
}
