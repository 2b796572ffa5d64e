package microvm

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/Microsoft/hcsshim/ext4/tar2ext4"

	"vet.invalid/vet/dynamic/internal/archive"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
	"vet.invalid/vet/internal/sandbox"
)

func layerName(i int) string { return fmt.Sprint("layer", i) }
func mountName(i int) string { return fmt.Sprint("mount", i) }

// onDisk is a job as the guest finds it.
func onDisk(spec sandbox.Spec) sandbox.Spec {
	spec.Layers, spec.Mounts = slices.Clone(spec.Layers), slices.Clone(spec.Mounts)
	for i := range spec.Layers {
		spec.Layers[i] = guest.Disk + "/" + layerName(i)
	}
	for i := range spec.Mounts {
		spec.Mounts[i].Host = guest.Disk + "/" + mountName(i)
	}
	return spec
}

// writeDisk puts all the host folders of a job in one ext4 image.
func writeDisk(file string, spec sandbox.Spec) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		var errs []error
		contents := tar.NewWriter(writer)
		for i, layer := range spec.Layers {
			errs = append(errs, archive.Add(contents, layer, layerName(i), 0))
		}
		for i, m := range spec.Mounts {
			errs = append(errs, archive.Add(contents, m.Host, mountName(i), box.SpareID))
		}
		if err := errors.Join(errs...); err != nil {
			writer.CloseWithError(err)
		}
		writer.CloseWithError(contents.Close())
	}()
	return errors.Join(tar2ext4.Convert(reader, out), out.Close())
}
