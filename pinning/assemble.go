package pinning

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/snapshot"
)

// sourceRecipe is hashed first, so that another recipe can never give the same digest.
const sourceRecipe = "vet.source/v1"

// assemble turns what was built into the result of Pin, and packs its image unless it came as one.
func (p *pinner) assemble(ctx context.Context, server built) (*Pinned, error) {
	if len(server.Command) == 0 && server.remote == "" && !p.AsFiles {
		return nil, errors.New("vet cannot tell how this server is started\n" +
			"  next: add a vet.yaml with a line such as: command: [node, server.js]")
	}
	described := p.job.Manifest
	pinned := &Pinned{
		Name:         cmp.Or(described.Name, server.Name),
		Version:      cmp.Or(server.Version, described.Version),
		Description:  described.Description + "\n" + server.Description,
		Origin:       cmp.Or(server.origin, server.target.origin()),
		Resolved:     server.resolved,
		Remote:       server.remote,
		Manifest:     described,
		SourceDigest: sourceDigest(server.listing, server.Lock),
		Findings:     slices.Concat(p.findings, p.job.Findings),
		Program:      programOf(server),
		runtime:      server.Runtime,
	}
	pinned.Same, pinned.Latest = server.target.sameAndLatest(pinned.Version)
	pinned.RuntimeOrigin = server.Runtime.Origin
	programs, err := p.programLayers(ctx, server.Runtime)
	if err != nil {
		return nil, err
	}
	below := append([]snapshot.Runtime{server.Runtime}, programs...)
	if pinned.Image == nil {
		pinned.Program, err = p.pack(withBrowser(pinned.Program, programs), below)
		if err != nil {
			return nil, err
		}
	}
	pinned.Contents, err = contentsOf(pinned.Program, server.Dependencies)
	if err != nil {
		return nil, err
	}
	pinned.Contents.Supplied = server.supplied
	pinned.Contents = withSupplies(pinned.Contents, below)
	return pinned, nil
}

// programOf returns how to scan and run what was built.
func programOf(server built) sandbox.Program {
	program := server.program
	program.Dir = cmp.Or(program.Dir, sandbox.Workspace)
	program.Command = server.Command
	program.Own = server.Own
	program.Scripts = server.Scripts
	program.Runtime = server.Runtime.Name
	program.RuntimeVersion = server.Runtime.Version
	program.ScanMounts = server.ScanMounts
	program.ScanEnv = server.ScanEnv
	return program
}

// pack returns program with its image: the job's App as a layer on top of the runtime and any programs.
func (p *pinner) pack(program sandbox.Program, below []snapshot.Runtime) (sandbox.Program, error) {
	appLayer, root, err := p.packApp()
	if err != nil {
		return sandbox.Program{}, err
	}
	// The command is left to the approval: it may hold a credential, and the image is for anyone to pull.
	config := v1.Config{
		WorkingDir: sandbox.App,
		Env:        []string{"PATH=" + sandbox.Path},
		User:       fmt.Sprint(sandbox.UserID),
	}
	var layers []v1.Layer
	for _, lower := range below {
		layers = append(layers, lower.Layer)
		program.Layers = append(program.Layers, lower.Root)
	}
	image, err := layer.Image(config, append(layers, appLayer)...)
	if err != nil {
		return sandbox.Program{}, err
	}
	program.Image = image
	program.Layers = append(program.Layers, root)
	program.App = filepath.Join(root, sandbox.App)
	return program, nil
}

// packApp returns the job's App as a layer, and the folder in which that layer is unpacked.
func (p *pinner) packApp() (packed v1.Layer, root string, err error) {
	if kept := p.job.Packed; kept != nil {
		return kept.File, kept.Root, nil
	}
	p.Progress("packing the image")
	return p.packLayer(p.job.App.Name(), sandbox.App[1:])
}

// sourceDigest hashes the listing of the source files and the locked dependencies. The listing's length is hashed
// too, so that no line can pass from one to the other.
func sourceDigest(listing, lock string) string {
	hashed := fmt.Appendf(nil, "%s\n%d\n%s%s", sourceRecipe, len(listing), listing, lock)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(hashed))
}
