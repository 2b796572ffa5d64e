package recipe

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
)

func TestAStoredRecipeNamesNoFolderOfTheMachine(t *testing.T) {
	mounts := []sandbox.Mount{{Host: "/cache/go"}}
	stored, err := Recipe{Same: "npm:notes@1", Program: sandbox.Program{
		Layers:     []string{"/cache/base"},
		App:        "/cache/app",
		ScanMounts: mounts,
		ScanEnv:    []string{"GOROOT=/cache/go"},
		Scripts:    []sandbox.Script{{Name: "build", Mounts: mounts}, {Name: "postinstall"}},
	}}.Encode()
	if err != nil || strings.Contains(string(stored), "/cache") {
		t.Fatalf("it is stored as %s: %v", stored, err)
	}
	read, err := Decode(stored)
	if err != nil {
		t.Fatal(err)
	}
	if read.Same != "npm:notes@1" || len(read.Program.Scripts) != 1 || read.Program.Scripts[0].Name != "postinstall" {
		t.Errorf("it reads back as %+v", read)
	}
}

func TestAnotherFormatIsRefused(t *testing.T) {
	for _, stored := range []string{"", "{}", `{"Schema": "vet.recipe/v2"}`} {
		if _, err := Decode([]byte(stored)); err == nil {
			t.Errorf("%q was read", stored)
		}
	}
}
