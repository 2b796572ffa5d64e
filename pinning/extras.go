package pinning

import (
	"context"
	"os"
	"strings"

	"vet.invalid/vet/pinning/internal/build"
)

// buildPyPI installs a package of the index, with the extras that it was seen to lack unless it was asked for with
// some. They become part of the target, so that a re-scan installs them too.
func (p *pinner) buildPyPI(ctx context.Context, t target) (built, error) {
	var supplied []string
	if len(p.Extras) > 0 && !strings.Contains(t.name, "[") {
		t.name += "[" + strings.Join(p.Extras, ",") + "]"
		supplied = []string{"its extras, as in pypi:" + t.name + ", since it failed without"}
	}
	result, err := p.job.PyPIPackage(ctx, t.name, t.version, p.AsReleased)
	return built{Result: result, target: t, supplied: supplied}, err
}

// LikelyExtras returns the extras that a PyPI package seems to lack, going by what it printed or replied.
// It returns none for a package that has some already, and for any other source.
func (p *Pinned) LikelyExtras(output string) []string {
	name, isFromPyPI := strings.CutPrefix(p.Latest, string(pypiTarget)+":")
	if !isFromPyPI || strings.Contains(name, "[") {
		return nil
	}
	root, err := os.OpenRoot(p.App)
	if err != nil {
		return nil
	}
	defer root.Close()
	return build.App{Root: root}.InstalledMetadata(name).ExtrasFor(output)
}
