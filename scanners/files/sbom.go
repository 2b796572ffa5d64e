package files

import (
	"context"
	"fmt"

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

// catalogue lists what is installed, rather than what a lock file claims.
func (j *job) catalogue(ctx context.Context) error {
	root, catalogers := j.app, []string{"javascript-package-cataloger", "python-installed-package-cataloger", "go-module-binary-cataloger"}
	if j.WholeImage {
		root, catalogers = filescan.ImagePath, append(catalogers, "dpkg-db-cataloger", "apk-db-cataloger", "binary-classifier-cataloger", "cargo-auditable-binary-cataloger", "java-archive-cataloger")
	}
	directory, err := directorysource.New(directorysource.Config{Path: root, Base: root, Alias: source.Alias{Name: j.Name}})
	if err != nil {
		return err
	}
	defer directory.Close()
	// CPEs are slow to guess, and advisories are matched by package URL.
	config := syft.DefaultCreateSBOMConfig().WithoutFiles().
		WithPackagesConfig(pkgcataloging.DefaultConfig().WithGolangConfig(golang.CatalogerConfig{})).
		WithDataGenerationConfig(cataloging.DataGenerationConfig{GenerateCPEs: false}).
		WithRelationshipsConfig(cataloging.RelationshipsConfig{}).
		WithCatalogerSelection(cataloging.NewSelectionRequest().WithDefaults(catalogers...).WithRemovals("file"))
	bill, err := syft.CreateSBOM(ctx, directory, config)
	if err != nil {
		return err
	}
	if j.Runtime != "" {
		runtime := pkg.Package{Name: j.Runtime, Version: j.RuntimeVersion, Type: pkg.BinaryPkg, PURL: fmt.Sprintf("pkg:generic/%s@%s", j.Runtime, j.RuntimeVersion)}
		runtime.SetID()
		bill.Artifacts.Packages.Add(runtime)
	}
	encoder, err := cyclonedxjson.NewFormatEncoderWithConfig(cyclonedxjson.DefaultEncoderConfig())
	if err != nil {
		return err
	}
	j.Packages = bill.Artifacts.Packages.PackageCount()
	j.SBOM, err = format.Encode(*bill, encoder)
	return err
}
