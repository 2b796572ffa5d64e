package pinning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

// built is what became of a target. Each kind of source fills in what applies to it.
type built struct {
	build.Result
	target   target   // the last of the targets that pointed at each other
	origin   string   // where it comes from, if target.origin would not say so rightly
	listing  string   // of the source files, before anything was built
	resolved string   // the commit or digest that the target stood for
	remote   string   // the URL of a hosted server
	supplied []string // what it was given unasked, in words
	// program has the folder in which the server starts, unless that is the workspace. For a source that is an image
	// already, it has that image too.
	program sandbox.Program
}

// build fetches and builds a target, or the one that it points at.
func (p *pinner) build(ctx context.Context, t target) (built, error) {
	if t.isURL() {
		if err := confine.CheckURL(ctx, t.name); err != nil {
			return built{}, err
		}
	}
	server, err := p.buildByKind(ctx, t)
	server.target = cmp.Or(server.target, t)
	return server, err
}

func (p *pinner) buildByKind(ctx context.Context, t target) (built, error) {
	if p.AsFiles {
		return p.adoptFiles(ctx, t.name)
	}
	switch t.kind {
	case npmTarget:
		result, err := p.job.NpmPackage(ctx, t.name, t.version)
		return built{Result: result}, err
	case pypiTarget:
		return p.buildPyPI(ctx, t)
	case goTarget:
		result, listing, err := p.job.GoModule(ctx, t.name, t.version)
		return built{Result: result, listing: listing}, err
	case gitTarget:
		return p.buildGit(ctx, t)
	case imageTarget:
		return p.adoptImage(ctx, t)
	case bundleTarget:
		return p.buildBundle(ctx, t)
	case serverJSONTarget:
		return p.followServerJSON(ctx, t.name)
	case wasmTarget:
		return p.adoptWasmModule(t.name)
	case dockerfileTarget:
		dir := filepath.Dir(t.name)
		p.dockerfile = filepath.Base(t.name)
		return p.buildFolder(ctx, topOf(dir, p.Private), dir, filepath.Base(dir))
	case remoteTarget:
		return adoptRemote(t)
	}
	return p.buildFolder(ctx, topOf(t.name, p.Private), t.name, filepath.Base(t.name))
}

// follow builds source, the target that a file of the submission names.
func (p *pinner) follow(ctx context.Context, file, source string) (built, error) {
	t, err := parseReference(source)
	if err != nil {
		return built{}, fmt.Errorf("%s: %w", file, err)
	}
	if err := p.openEmptyApp(); err != nil {
		return built{}, err
	}
	p.job.OwnSources = build.OwnSources{}
	return p.build(ctx, t)
}

// followServerJSON builds the package or the hosted server that a server.json describes.
func (p *pinner) followServerJSON(ctx context.Context, file string) (built, error) {
	described, err := readServerJSON(file)
	if err != nil {
		return built{}, fmt.Errorf("%s: %w", filepath.Base(file), err)
	}
	p.job.Manifest = described.Under(p.job.Manifest)
	return p.follow(ctx, filepath.Base(file), described.Source)
}

func readServerJSON(file string) (*manifest.Manifest, error) {
	var described manifest.ServerJSON
	if err := textfile.ReadJSON(file, &described); err != nil {
		return nil, err
	}
	return described.Manifest()
}

// buildGit builds a commit as the folder that it holds. The commit is its version, unless it states one.
func (p *pinner) buildGit(ctx context.Context, t target) (built, error) {
	scratch, err := p.Work.Sub("git")
	if err != nil {
		return built{}, err
	}
	dir, err := p.Work.Sub("checkout")
	if err != nil {
		return built{}, err
	}
	p.Progress("fetching the repository")
	limited, cancel := context.WithTimeout(ctx, p.Limits.Time)
	defer cancel()
	// The folder may be one member of a project, so the whole commit is unpacked.
	commit, err := fetch.Git(limited, t.name, t.version, "", scratch, dir)
	if err != nil {
		return built{}, fmt.Errorf("fetch %s: %w", strings.TrimPrefix(t.origin(), "git:"), err)
	}
	top, err := realPath(dir)
	if err != nil {
		return built{}, err
	}
	member := filepath.Join(top, t.folder)
	if !isPlainFolder(member) {
		return built{}, fmt.Errorf("fetch %s: commit %.12s has no folder %q",
			strings.TrimPrefix(t.origin(), "git:"), commit, t.folder)
	}
	name := strings.TrimSuffix(path.Base(cmp.Or(t.folder, t.name)), ".git")
	server, err := p.buildFolder(ctx, top, member, name)
	if err != nil {
		return built{}, err
	}
	server.resolved = cmp.Or(server.resolved, commit)
	server.Version = cmp.Or(server.Version, p.job.Manifest.Version, server.resolved[:12])
	return server, nil
}

// isPlainFolder reports whether dir is a folder, and no part of its path is a link.
func isPlainFolder(dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || resolved != dir {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// buildBundle unpacks an .mcpb or .dxt file, and readies it as its manifest.json says.
func (p *pinner) buildBundle(ctx context.Context, t target) (built, error) {
	dir := p.job.App.Name()
	file := t.name
	if !t.local {
		file = dir + ".mcpb"
		if err := download(ctx, t.name, t.version, file); err != nil {
			return built{}, fmt.Errorf("download the bundle: %w", err)
		}
	}
	name := path.Base(t.name)
	if err := tree.Unpack(file, dir); err != nil {
		return built{}, fmt.Errorf("unpack %s: %w", name, err)
	}
	described, needsInstall, err := readBundleManifest(filepath.Join(dir, "manifest.json"))
	if errors.Is(err, os.ErrNotExist) {
		return built{}, fmt.Errorf("%s has no manifest.json, so it is not a bundle", name)
	}
	if err != nil {
		return built{}, fmt.Errorf("manifest.json of %s: %w", name, err)
	}
	p.job.Manifest = described.Under(p.job.Manifest)
	listing, err := tree.Listing(dir)
	if err != nil {
		return built{}, err
	}
	result, err := p.job.Bundle(ctx, needsInstall)
	return built{Result: result, listing: listing, program: sandbox.Program{Dir: sandbox.App}}, err
}

// download saves a URL as file, if its content has the given SHA-256.
func download(ctx context.Context, address, sha256, file string) error {
	response, err := proxy.Download(ctx, address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = proxy.Save(response, file, sha256)
	return err
}

// readBundleManifest also reports whether the bundle leaves its dependencies to be installed.
func readBundleManifest(file string) (described *manifest.Manifest, needsInstall bool, err error) {
	var bundle manifest.Bundle
	if err := textfile.ReadJSON(file, &bundle); err != nil {
		return nil, false, err
	}
	described, err = bundle.Manifest()
	return described, bundle.Server.Type == "uv", err
}

// adoptWasmModule makes a server of a lone .wasm file, named after that file.
func (p *pinner) adoptWasmModule(file string) (built, error) {
	name := filepath.Base(file)
	app, err := tree.NewWriter(p.job.App.Name())
	if err != nil {
		return built{}, err
	}
	defer app.Close()
	if err := app.CopyFile(name, file); err != nil {
		return built{}, err
	}
	listing, err := tree.Listing(p.job.App.Name())
	if err != nil {
		return built{}, err
	}
	result, err := p.job.Wasm([]string{name})
	if err != nil {
		return built{}, err
	}
	result.Name = strings.TrimSuffix(name, filepath.Ext(name))
	return built{Result: result, listing: listing}, nil
}
