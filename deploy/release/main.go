// Command release makes the parts of a release that deploy/dist needs a library for.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/anchore/syft/syft"
	"github.com/anchore/syft/syft/cataloging"
	"github.com/anchore/syft/syft/format/cyclonedxjson"
	"github.com/anchore/syft/syft/source"
	"github.com/anchore/syft/syft/source/directorysource"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 3 && args[0] == "sbom":
		return printSBOM(args[1], args[2])
	case len(args) > 3 && args[0] == "image":
		return writeImage(args[1], args[2], args[3:])
	}
	return errors.New("usage: release sbom FOLDER VERSION, or release image FILE VERSION LAYERS")
}

// printSBOM prints the modules of the Go programs in a folder, as CycloneDX.
func printSBOM(folder, version string) error {
	programs, err := directorysource.New(directorysource.Config{
		Path:  folder,
		Base:  folder,
		Alias: source.Alias{Name: "vet", Version: version},
	})
	if err != nil {
		return err
	}
	onlyGoPrograms := cataloging.NewSelectionRequest().WithDefaults("go-module-binary-cataloger")
	config := syft.DefaultCreateSBOMConfig().WithoutFiles().WithCatalogerSelection(onlyGoPrograms)
	bill, err := syft.CreateSBOM(context.Background(), programs, config)
	if err != nil {
		return err
	}
	encoder, err := cyclonedxjson.NewFormatEncoderWithConfig(cyclonedxjson.DefaultEncoderConfig())
	if err != nil {
		return err
	}
	return encoder.Encode(os.Stdout, *bill)
}

// writeImage stacks tar files as layers, and writes an archive that docker load and crane push both take.
func writeImage(file, version string, layers []string) error {
	// A version may hold characters that a tag may not.
	tag, err := name.NewTag("vet:" + strings.NewReplacer("~", "-", "+", "-").Replace(version))
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, imageConfig(version))
	if err != nil {
		return err
	}
	for _, archive := range layers {
		layer, err := tarball.LayerFromFile(archive, tarball.WithCompressedCaching)
		if err != nil {
			return err
		}
		image, err = mutate.AppendLayers(image, layer)
		if err != nil {
			return err
		}
	}
	return tarball.WriteToFile(file, tag, image)
}

// imageConfig runs the service as an ordinary user.
func imageConfig(version string) *v1.ConfigFile {
	return &v1.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/usr/bin/vet"},
			Cmd:        []string{"serve"},
			User:       "1000:1000",
			WorkingDir: "/var/lib/vet",
			Env:        []string{"PATH=/usr/bin:/bin", "HOME=/var/lib/vet", "VET_HOME=/var/lib/vet"},
			Labels: map[string]string{
				"org.opencontainers.image.title":   "vet",
				"org.opencontainers.image.version": version,
			},
		},
	}
}
