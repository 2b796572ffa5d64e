package proxy

import (
	"context"
	"net/http"
	"strings"
)

// GoPath is where Mixed serves Go modules. No npm package has a name that starts with an underscore.
const GoPath = "/_go"

// Mixed serves every kind of package, for a build that may use any package manager.
type Mixed struct {
	npm     *Npm
	pypi    *PyPI
	modules *Go
}

// NewMixed reads the host's settings. withheld has the packages that no registry may serve, each with its source.
func NewMixed(goproxy string, withheld map[string]string) (*Mixed, error) {
	npm, err := NewNpm()
	if err != nil {
		return nil, err
	}
	pypi, err := NewPyPI()
	if err != nil {
		return nil, err
	}
	modules, err := NewGo(goproxy)
	if err != nil {
		return nil, err
	}
	npm.Withheld = withheld
	modules.Withheld = withheld
	routeOf := func(project string) Route { return Route{Withheld: withheld[project] != ""} }
	return &Mixed{npm: npm, pypi: pypi.Following(routeOf), modules: modules}, nil
}

// Get implements Registry.
func (m *Mixed) Get(ctx context.Context, path string, header http.Header) (*http.Response, error) {
	if module, isGo := strings.CutPrefix(path, GoPath); isGo {
		return m.modules.Get(ctx, module, header)
	}
	if pypiProject.MatchString(path) || strings.HasSuffix(path, ".whl") {
		return m.pypi.Get(ctx, path, header)
	}
	return m.npm.Get(ctx, path, header)
}
