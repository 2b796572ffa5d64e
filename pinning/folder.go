package pinning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// buildFolder builds a tree of source files, or the package that its manifest or its server.json points at.
// top is the highest folder that may be read for it.
func (p *pinner) buildFolder(ctx context.Context, top, dir, fallbackName string) (built, error) {
	found, err := findProject(top, dir, p.job.Manifest.Source != "")
	if err != nil {
		return built{}, err
	}
	if err := p.copySource(found); err != nil {
		return built{}, err
	}
	p.job.Member = found.member
	p.job.OwnSources = found.ownSources
	own := found.manifest
	// A manifest that pointed here is the one that counts; the folder's own is then only a file.
	if p.job.Manifest.Source != "" {
		return p.buildSourceTree(ctx, fallbackName)
	}
	p.job.Manifest = own
	if p.dockerfile != "" {
		return p.buildSourceTree(ctx, fallbackName)
	}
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

// adoptFiles takes a folder alone and as it is. Nothing in it is installed, built or followed.
func (p *pinner) adoptFiles(ctx context.Context, dir string) (built, error) {
	if err := p.copySource(project{root: dir, member: "."}); err != nil {
		return built{}, err
	}
	listing, err := tree.Listing(p.job.App.Name())
	if err != nil {
		return built{}, err
	}
	result, err := p.job.Files(ctx)
	result.Name = filepath.Base(dir)
	return built{Result: result, listing: listing}, err
}

// buildSourceTree builds the files that are in the job's App.
func (p *pinner) buildSourceTree(ctx context.Context, fallbackName string) (built, error) {
	listing, err := tree.Listing(p.job.App.Name())
	if err != nil {
		return built{}, err
	}
	if p.dockerfile != "" {
		return p.buildDockerfile(ctx, p.dockerfile, listing, fallbackName)
	}
	result, err := p.job.Folder(ctx)
	if file, found := p.usualDockerfile(); found && errors.Is(err, build.ErrNoServer) {
		return p.buildDockerfile(ctx, file, listing, fallbackName)
	}
	if err != nil {
		return built{}, err
	}
	result.Name = cmp.Or(result.Name, fallbackName)
	if p.job.Member != "." && slices.Equal(result.Own, []string{"."}) {
		result.Own = []string{p.job.Member, "."} // so that the member's README is found before a sibling's
	}
	program := sandbox.Program{Dir: path.Join(sandbox.App, p.job.Member)}
	return built{Result: result, listing: listing + memberLine(p.job.Member), program: program}, nil
}

// memberLine returns what tells the source digests of two members apart that need the same files.
func memberLine(member string) string {
	if member == "." {
		return ""
	}
	return fmt.Sprintf("member %q\n", member)
}

// isOnlyDescribed reports whether the folder holds a server.json, and no code that it could describe.
func (p *pinner) isOnlyDescribed() bool {
	_, err := p.job.App.Stat("server.json")
	return err == nil && p.job.Member == "." && !p.job.App.HasCode() && len(p.job.Manifest.Command) == 0
}

// copySource copies a project into the job's App. It makes findings of the secrets that it leaves out, and of what
// it takes from outside the submitted folder.
func (p *pinner) copySource(found project) error {
	secrets, err := found.copyTo(p.job.App.Name(), p.Private)
	if err != nil {
		return fmt.Errorf("read %s: %w", found.root, err)
	}
	if len(secrets) > 0 {
		message := "git-ignored secret files were left out of the image: " + safetext.List(secrets, 5)
		p.findings = append(p.findings, secretsLeftOut.Finding(reports.StagePin, message))
	}
	if len(found.others) > 0 {
		message := fmt.Sprintf("the folder is %s in a larger project, of which the image also holds: %s",
			safetext.Line(found.member), safetext.List(found.others, 20))
		p.findings = append(p.findings, partOfProject.Finding(reports.StagePin, message))
	}
	return nil
}

// copyTo copies what belongs in the image. It returns the git-ignored secret files that it left out.
func (p project) copyTo(to string, privatePaths []string) (secrets []string, err error) {
	willReinstall := declaresDependencies(p.root)
	// vet's own state, with its key, may lie inside the folder in a CI workspace.
	private := realPaths(privatePaths)
	return tree.CopyFolder(p.root, to, func(name string) (leaveOut bool) {
		if private[filepath.Join(p.root, name)] {
			return true
		}
		if p.member == "." {
			return name == lockfile.Name || name == "node_modules" && willReinstall
		}
		// An .npmrc further up may hold a token, and all else that it says is known by now.
		return !p.needs(name) || slices.Contains([]string{lockfile.Name, "node_modules", ".npmrc"}, path.Base(name))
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
