package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/anchore/syft/syft"
	"github.com/anchore/syft/syft/cataloging"
	"github.com/anchore/syft/syft/cataloging/pkgcataloging"
	"github.com/anchore/syft/syft/format"
	"github.com/anchore/syft/syft/format/cyclonedxjson"
	"github.com/anchore/syft/syft/pkg"
	"github.com/anchore/syft/syft/pkg/cataloger/golang"
	"github.com/anchore/syft/syft/source"
	"github.com/anchore/syft/syft/source/directorysource"

	"vet.invalid/vet/scanners/internal/filescan"
)

// The catalogers of syft that are run on an application, and those that are added for a whole image.
var (
	appCatalogers = []string{
		"javascript-package-cataloger",
		"python-installed-package-cataloger",
		"go-module-binary-cataloger",
	}
	imageCatalogers = []string{
		"dpkg-db-cataloger",
		"apk-db-cataloger",
		"binary-classifier-cataloger",
		"cargo-auditable-binary-cataloger",
		"java-archive-cataloger",
	}
)

// catalogue makes the SBOM. It lists what is installed, rather than what a lock file claims.
func (j *job) catalogue(ctx context.Context) error {
	root := j.app
	catalogers := appCatalogers
	if j.request.WholeImage {
		root = filescan.ImagePath
		catalogers = slices.Concat(appCatalogers, imageCatalogers)
	}
	alias := source.Alias{Name: j.request.Name}
	directory, err := directorysource.New(directorysource.Config{Path: root, Base: root, Alias: alias})
	if err != nil {
		return err
	}
	defer directory.Close()
	bill, err := syft.CreateSBOM(ctx, directory, syftConfig(catalogers))
	if err != nil {
		return err
	}
	if j.request.Runtime != "" {
		bill.Artifacts.Packages.Add(runtimePackage(j.request.Runtime, j.request.RuntimeVersion))
	}
	encoder, err := cyclonedxjson.NewFormatEncoderWithConfig(cyclonedxjson.DefaultEncoderConfig())
	if err != nil {
		return err
	}
	j.result.Packages = bill.Artifacts.Packages.PackageCount()
	j.result.SBOM, err = format.Encode(*bill, encoder)
	return err
}

// syftConfig asks for packages only, with no files and no relationships.
func syftConfig(catalogers []string) *syft.CreateSBOMConfig {
	// CPEs are slow to guess, and advisories are matched by package URL.
	return syft.DefaultCreateSBOMConfig().WithoutFiles().
		WithPackagesConfig(pkgcataloging.DefaultConfig().WithGolangConfig(golang.CatalogerConfig{})).
		WithDataGenerationConfig(cataloging.DataGenerationConfig{GenerateCPEs: false}).
		WithRelationshipsConfig(cataloging.RelationshipsConfig{}).
		WithCatalogerSelection(cataloging.NewSelectionRequest().WithDefaults(catalogers...).WithRemovals("file"))
}

// runtimePackage describes the interpreter, which lies outside the application's folder.
func runtimePackage(name, version string) pkg.Package {
	runtime := pkg.Package{
		Name:    name,
		Version: version,
		Type:    pkg.BinaryPkg,
		PURL:    fmt.Sprintf("pkg:generic/%s@%s", name, version),
	}
	runtime.SetID()
	return runtime
}
