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

// onDisk returns a job as the guest finds it, with its layers and folders on the disk.
func onDisk(spec sandbox.Spec) sandbox.Spec {
	spec.Layers = slices.Clone(spec.Layers)
	for i := range spec.Layers {
		spec.Layers[i] = guest.Disk + "/" + layerName(i)
	}
	spec.Mounts = slices.Clone(spec.Mounts)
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
	go func() { writer.CloseWithError(writeFolders(writer, spec)) }()
	return errors.Join(tar2ext4.Convert(reader, out), out.Close())
}

// writeFolders writes a job's layers and mounts as a tar stream. The layers are root's, and the mounts the command's.
func writeFolders(out io.Writer, spec sandbox.Spec) error {
	contents := tar.NewWriter(out)
	for i, layer := range spec.Layers {
		if err := archive.Add(contents, layer, layerName(i), 0); err != nil {
			return err
		}
	}
	for i, m := range spec.Mounts {
		if err := archive.Add(contents, m.Host, mountName(i), box.SpareID); err != nil {
			return err
		}
	}
	return contents.Close()
}
