package pinning

import (
	"context"
	"os"
	"slices"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/reports"
)

// browserEnv tells the libraries that drive a browser where it is.
var browserEnv = []string{
	"CHROME_PATH=" + sandbox.Browser,
	"CHROME_BIN=" + sandbox.Browser,
	"PUPPETEER_EXECUTABLE_PATH=" + sandbox.Browser,
}

// programLayers returns a layer for each program that a runtime lacks: the manifest's, and those that a run missed.
func (p *pinner) programLayers(ctx context.Context, runtime snapshot.Runtime) ([]snapshot.Runtime, error) {
	if runtime.Origin == "" {
		return nil, nil // it is an image already, or a WebAssembly module
	}
	var layers []snapshot.Runtime
	add := func(program runtimes.Program, reason string) error {
		isAdded := slices.ContainsFunc(layers, func(layer snapshot.Runtime) bool { return layer.Name == program.Name })
		isInRuntime := !program.FromConda && runtime.HasProgram(program.Name)
		if isAdded || isInRuntime {
			return nil
		}
		layer, err := p.job.Snapshots.Program(ctx, program, runtime)
		layer.Note = layer.Describe() + ", " + reason
		layers = append(layers, layer)
		return err
	}
	for _, text := range p.job.Manifest.Programs {
		program, err := runtimes.ParseProgram(text)
		if err != nil {
			return nil, err
		}
		if err := add(program, "as its manifest asks"); err != nil {
			return nil, err
		}
	}
	for _, name := range p.Runtimes.Missed {
		program, isKnown := runtimes.WellKnown(name)
		if !isKnown {
			continue
		}
		if err := add(program, "since it failed without"); err != nil {
			return nil, err
		}
	}
	return layers, nil
}

// withBrowser returns program with what it needs to use the browser, if one of some layers is that.
func withBrowser(program sandbox.Program, layers []snapshot.Runtime) sandbox.Program {
	isBrowser := func(layer snapshot.Runtime) bool { return layer.Name == runtimes.Browser }
	program.HasBrowser = slices.ContainsFunc(layers, isBrowser)
	if program.HasBrowser {
		program.ImageEnv = slices.Concat(program.ImageEnv, browserEnv)
	}
	return program
}

// withSupplies returns contents with what is to be said of the layers below the server's own.
func withSupplies(contents reports.Contents, layers []snapshot.Runtime) reports.Contents {
	for _, layer := range layers {
		if layer.Note == "" {
			continue
		}
		contents.Supplied = append(contents.Supplied, layer.Note)
		for _, part := range layer.Parts() {
			listed := reports.Package{
				Ecosystem: string(part.Origin),
				Name:      part.Name,
				Version:   part.Version,
				Hash:      part.Digest,
			}
			if !slices.Contains(contents.System, listed) {
				contents.System = append(contents.System, listed)
			}
		}
	}
	return contents
}

// NewerNodeRange returns the versions of Node.js on which a server might start that did not start on its own, and
// printed output. It is empty if nothing blames the version.
func (p *Pinned) NewerNodeRange(output string) string {
	if p.Runtime != runtimes.Node {
		return ""
	}
	root, err := os.OpenRoot(p.App)
	if err != nil {
		return ""
	}
	defer root.Close()
	return build.App{Root: root}.NewerNodeRange(p.RuntimeVersion, output)
}

// HasProgram reports whether the image has a program of some name on its PATH.
func (p *Pinned) HasProgram(name string) bool {
	hasIt := func(root string) bool { return snapshot.Runtime{Root: root}.HasProgram(name) }
	return slices.ContainsFunc(p.Layers, hasIt)
}

// Kept returns the runtime, as a later submission is to keep it.
func (p *Pinned) Kept() runtimes.Kept {
	return runtimes.Kept{
		Line:    runtimes.LineOf(p.Runtime, p.RuntimeVersion),
		Origin:  p.RuntimeOrigin,
		Release: p.Version,
	}
}
