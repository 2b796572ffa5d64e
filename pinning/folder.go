package pinning

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// buildFolder builds a tree of source files, or the package that its manifest points at.
func (p *pinner) buildFolder(ctx context.Context, dir, fallbackName string) error {
	if err := p.copySource(dir); err != nil {
		return err
	}
	m, err := manifest.Load(p.job.App.Name())
	if err != nil {
		return err
	}
	// A manifest that pointed here speaks for the code; the code's own is then only a file.
	if p.job.Manifest.Source == "" {
		if p.job.Manifest = m; m.Source != "" {
			if m.Source == p.PinnedFor {
				p.job.Pins = p.Pins
			}
			return p.follow(ctx, "vet.yaml", m.Source)
		}
		if p.isOnlyDescribed() {
			return p.buildDescribed(ctx, filepath.Join(p.job.App.Name(), "server.json"))
		}
	}
	p.pinned.Name, p.pinned.Dir = fallbackName, sandbox.App
	if p.listing, err = tree.Listing(p.job.App.Name()); err != nil {
		return err
	}
	return p.job.Folder(ctx)
}

// isOnlyDescribed reports whether the folder holds a server.json, and no code that it could describe.
func (p *pinner) isOnlyDescribed() bool {
	_, err := p.job.App.Stat("server.json")
	return err == nil && !p.job.HasCode() && len(p.job.Manifest.Command) == 0
}

// follow builds the target that a file points at.
func (p *pinner) follow(ctx context.Context, file, source string) error {
	t, err := parseTarget(source)
	if err == nil && t.local || err != nil && !strings.Contains(source, ":") {
		// Or a submission could have vet read any folder of the host.
		return fmt.Errorf("%s: source %q must name a package or a URL, such as npm:NAME@VERSION", file, source)
	} else if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if err := p.newApp(); err != nil {
		return err
	}
	return p.build(ctx, t)
}

// copyFolder returns the git-ignored secret files that it left out.
func copyFolder(dir, to string, privatePaths []string) (secrets []string, err error) {
	reinstalled := declaresDependencies(dir)
	// vet's own state, with its key, may lie inside the folder in a CI workspace.
	private := map[string]bool{}
	for _, path := range privatePaths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			private[resolved] = true
		}
	}
	return tree.CopyFolder(dir, to, func(name string) bool {
		return reinstalled && name == "node_modules" || name == lockfile.Name || private[filepath.Join(dir, name)]
	})
}

func (p *pinner) copySource(dir string) error {
	secrets, err := copyFolder(dir, p.job.App.Name(), p.Private)
	if err != nil {
		return fmt.Errorf("read %s: %w", dir, err)
	}
	if len(secrets) > 0 {
		p.pinned.Findings = append(p.pinned.Findings,
			secretsLeftOut.Finding(reports.StagePin, "git-ignored secret files were left out of the image: "+safetext.List(secrets, 5)))
	}
	return nil
}

// declaresDependencies reports whether node_modules can be made again from package.json.
func declaresDependencies(dir string) bool {
	var pkg struct {
		Dependencies, DevDependencies map[string]any
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	text, _ := textfile.ReadIn(root, "package.json")
	return textfile.DecodeJSON(text, &pkg) == nil && len(pkg.Dependencies)+len(pkg.DevDependencies) > 0
}
