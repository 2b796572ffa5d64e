// Package promises holds the source to the shape of the house, and to the Go API and formats of earlier releases.
package promises

import (
	"go/types"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "vet.invalid/vet"

var loadModule = sync.OnceValues(func() ([]*packages.Package, error) {
	// With syntax, a package is checked from its source, and so keeps its unexported types.
	const mode = packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode}, module+"/...")
})

// modulePackages returns the module's packages, with their types.
func modulePackages(t *testing.T) []*types.Package {
	t.Helper()
	loaded, err := loadModule()
	if err != nil {
		t.Fatal(err)
	}
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("the module does not build")
	}
	var all []*types.Package
	for _, p := range loaded {
		all = append(all, p.Types)
	}
	return all
}

func inModule(p *types.Package) bool {
	return p != nil && strings.HasPrefix(p.Path(), module+"/")
}

// isPublic reports whether another module can import a package. The tests' own helpers in e2e promise nothing.
func isPublic(p *types.Package) bool {
	folders := strings.Split(strings.TrimPrefix(p.Path(), module+"/"), "/")
	return inModule(p) && p.Name() != "main" && folders[0] != "e2e" && !slices.Contains(folders, "internal")
}
