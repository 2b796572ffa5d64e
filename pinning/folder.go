package pinning

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// buildFolder builds a tree of source files, or the package that its manifest or its server.json points at.
func (p *pinner) buildFolder(ctx context.Context, dir, fallbackName string) (built, error) {
	if err := p.copySource(dir); err != nil {
		return built{}, err
	}
	own, err := manifest.Load(p.job.App.Name())
	if err != nil {
		return built{}, err
	}
	// A manifest that pointed here is the one that counts; the folder's own is then only a file.
	if p.job.Manifest.Source != "" {
		return p.buildSourceTree(ctx, fallbackName)
	}
	p.job.Manifest = own
	if own.Source != "" {
		if own.Source == p.PinnedFor {
			p.job.Pins = p.Pins
		}
		return p.follow(ctx, "vet.yaml", own.Source)
	}
	if p.isOnlyDescribed() {
		return p.followServerJSON(ctx, filepath.Join(p.job.App.Name(), "server.json"))
	}
	return p.buildSourceTree(ctx, fallbackName)
}

// buildSourceTree builds the files that are in the job's App.
func (p *pinner) buildSourceTree(ctx context.Context, fallbackName string) (built, error) {
	listing, err := tree.Listing(p.job.App.Name())
	if err != nil {
		return built{}, err
	}
	result, err := p.job.Folder(ctx)
	if err != nil {
		return built{}, err
	}
	result.Name = cmp.Or(result.Name, fallbackName)
	return built{Result: result, listing: listing, program: sandbox.Program{Dir: sandbox.App}}, nil
}

// isOnlyDescribed reports whether the folder holds a server.json, and no code that it could describe.
func (p *pinner) isOnlyDescribed() bool {
	_, err := p.job.App.Stat("server.json")
	return err == nil && !p.job.App.HasCode() && len(p.job.Manifest.Command) == 0
}

// copySource copies a folder into the job's App, and makes a finding of any secrets that it leaves out.
func (p *pinner) copySource(dir string) error {
	secrets, err := copyFolder(dir, p.job.App.Name(), p.Private)
	if err != nil {
		return fmt.Errorf("read %s: %w", dir, err)
	}
	if len(secrets) > 0 {
		message := "git-ignored secret files were left out of the image: " + safetext.List(secrets, 5)
		p.findings = append(p.findings, secretsLeftOut.Finding(reports.StagePin, message))
	}
	return nil
}

// copyFolder copies what belongs in the image of a folder. It returns the git-ignored secret files that it left out.
func copyFolder(dir, to string, privatePaths []string) (secrets []string, err error) {
	willReinstall := declaresDependencies(dir)
	// vet's own state, with its key, may lie inside the folder in a CI workspace.
	private := map[string]bool{}
	for _, path := range privatePaths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			private[resolved] = true
		}
	}
	return tree.CopyFolder(dir, to, func(name string) (leaveOut bool) {
		if name == "node_modules" && willReinstall {
			return true
		}
		return name == lockfile.Name || private[filepath.Join(dir, name)]
	})
}

// declaresDependencies reports whether node_modules can be made again from package.json.
func declaresDependencies(dir string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	text, _ := textfile.ReadIn(root, "package.json")
	var pkg struct{ Dependencies, DevDependencies map[string]any }
	if err := textfile.DecodeJSON(text, &pkg); err != nil {
		return false
	}
	return len(pkg.Dependencies) > 0 || len(pkg.DevDependencies) > 0
}
