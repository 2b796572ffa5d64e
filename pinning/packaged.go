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
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

func (p *pinner) buildGit(ctx context.Context, t target) error {
	scratch, scratchErr := p.Work.Sub("git")
	dir, err := p.Work.Sub("checkout")
	if err = cmp.Or(scratchErr, err); err != nil {
		return err
	}
	p.Progress("fetching the repository")
	limited, cancel := context.WithTimeout(ctx, p.Limits.Time)
	defer cancel()
	if p.pinned.Resolved, err = fetch.Git(limited, t.name, t.version, t.folder, scratch, dir); err != nil {
		return fmt.Errorf("fetch %s: %w", strings.TrimPrefix(t.origin(), "git:"), err)
	}
	if err := p.buildFolder(ctx, dir, strings.TrimSuffix(path.Base(cmp.Or(t.folder, t.name)), ".git")); err != nil {
		return err
	}
	p.job.Version = cmp.Or(p.job.Version, p.job.Manifest.Version, p.pinned.Resolved[:12])
	return nil
}

func (p *pinner) buildBundle(ctx context.Context, t target) (err error) {
	file, dir := t.name, p.job.App.Name()
	if !t.local {
		file = dir + ".mcpb"
		response, err := proxy.Download(ctx, t.name)
		if err == nil {
			_, err = proxy.Save(response, file, t.version)
		}
		if err != nil {
			return fmt.Errorf("download the bundle: %w", err)
		}
	}
	if err := tree.Unpack(file, dir); err != nil {
		return fmt.Errorf("unpack %s: %w", path.Base(t.name), err)
	}
	var bundle manifest.Bundle
	var described *manifest.Manifest
	if err = textfile.ReadJSON(filepath.Join(dir, "manifest.json"), &bundle); err == nil {
		described, err = bundle.Manifest()
	}
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s has no manifest.json, so it is not a bundle", path.Base(t.name))
	} else if err != nil {
		return fmt.Errorf("manifest.json of %s: %w", path.Base(t.name), err)
	}
	p.job.Manifest, p.pinned.Dir = described.Under(p.job.Manifest), sandbox.App
	if p.listing, err = tree.Listing(dir); err != nil {
		return err
	}
	return p.job.Bundle(ctx, bundle.Server.Type == "uv")
}

func (p *pinner) adoptModule(file string) error {
	name := filepath.Base(file)
	app, err := tree.NewWriter(p.job.App.Name())
	if err != nil {
		return err
	}
	defer app.Close()
	if err := app.CopyFile(name, file); err != nil {
		return err
	}
	p.pinned.Name, p.job.Command = strings.TrimSuffix(name, filepath.Ext(name)), []string{name}
	if p.listing, err = tree.Listing(p.job.App.Name()); err != nil {
		return err
	}
	return p.job.Wasm()
}

func (p *pinner) buildDescribed(ctx context.Context, file string) error {
	var described manifest.ServerJSON
	var m *manifest.Manifest
	err := textfile.ReadJSON(file, &described)
	if err == nil {
		m, err = described.Manifest()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(file), err)
	}
	p.job.Manifest = m.Under(p.job.Manifest)
	return p.follow(ctx, filepath.Base(file), m.Source)
}
