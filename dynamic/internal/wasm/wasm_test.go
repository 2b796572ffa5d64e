package wasm

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/sandbox"
)

func TestAModuleSeesTheTopmostLayersFilesAndNotVetInit(t *testing.T) {
	layers := t.TempDir()
	if err := box.WriteFiles(layers, map[string]string{"/low/a": "", "/low/b": "", "/high/b": ""}); err != nil {
		t.Fatal(err)
	}
	plan := &container.Plan{Dir: t.TempDir(), Binds: []sandbox.Mount{{Host: "/vet-init", Path: container.InitPath}}}
	if err := layOutRoot(plan, []string{layers + "/low", layers + "/high"}); err != nil {
		t.Fatal(err)
	}
	want := []sandbox.Mount{{Host: layers + "/high/b", Path: "/b"}, {Host: layers + "/low/a", Path: "/a"}}
	if !slices.Equal(plan.Binds, want) {
		t.Errorf("got %v, want %v", plan.Binds, want)
	}
}
