// Package recipe holds what it takes to run a stored image again, and to fetch its source again.
package recipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
)

const schema = "vet.recipe/v1"

// Recipe is stored with a submission. It holds no credential, and no path of the machine's cache.
type Recipe struct {
	Schema string

	Same, Latest string // targets for this very version, and for the newest if the source has releases
	Manifest     *manifest.Manifest
	Env, Args    []string // as they were given on the command line
	AsReleased   bool

	RuntimeOrigin runtimes.Origin `json:",omitempty"`
	Missed        []string        `json:",omitempty"` // the programs that it was given because it failed without them
	Version       string          `json:",omitempty"` // of its entry; it is filled in when the recipe is loaded

	Name, Description string // the package's own
	Program           sandbox.Program
	Shapes            map[string]credential.Shape
	Launchers         []string // the programs that it starts without needing a right to
}

// Kept returns the runtime that the image has. A recipe that names no origin was made when there was only one.
func (r Recipe) Kept() runtimes.Kept {
	return runtimes.Kept{
		Line:    runtimes.LineOf(r.Program.Runtime, r.Program.RuntimeVersion),
		Origin:  cmp.Or(r.RuntimeOrigin, runtimes.Machine),
		Release: r.Version,
	}
}

// Encode returns the stored form.
func (r Recipe) Encode() ([]byte, error) {
	r.Schema = schema
	// These name folders of this machine.
	r.Program.Layers = nil
	r.Program.App = ""
	r.Program.ScanMounts = nil
	r.Program.ScanEnv = nil
	// A script with mounts builds from source, and needs files that are not in the image.
	hasMounts := func(script sandbox.Script) bool { return len(script.Mounts) > 0 }
	r.Program.Scripts = slices.DeleteFunc(slices.Clone(r.Program.Scripts), hasMounts)
	return json.Marshal(r)
}

// Decode reads the stored form.
func Decode(stored []byte) (*Recipe, error) {
	r := &Recipe{}
	if err := json.Unmarshal(stored, r); err != nil || r.Schema != schema {
		return nil, fmt.Errorf("its recipe is not in the format %s", schema)
	}
	return r, nil
}
