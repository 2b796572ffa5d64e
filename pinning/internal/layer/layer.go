// Package layer turns folders into the layers of a reproducible OCI image.
package layer

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"vet.invalid/vet/pinning/internal/tree"
)

const bufferSize = 1 << 20

// File is a layer kept as an uncompressed tar. Compressed, its digest would
// depend on the version of the compressor.
type File struct {
	Path  string `json:"-"`
	Hash  v1.Hash
	Bytes int64
}

// Pack archives dir under prefix as tarPath, and unpacks that very archive into
// unpacked. Sandboxes mount the latter, so what runs is what the digest names.
func Pack(dir, prefix, tarPath, unpacked string) (File, error) {
	out, err := os.Create(tarPath)
	if err != nil {
		return File{}, err
	}
	defer out.Close()
	hash := sha256.New()
	if err := archiveAndUnpack(io.MultiWriter(out, hash), dir, prefix, unpacked); err != nil {
		return File{}, err
	}
	size, err := out.Seek(0, io.SeekCurrent)
	if err != nil {
		return File{}, err
	}
	digest := v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(hash.Sum(nil))}
	return File{Path: tarPath, Hash: digest, Bytes: size}, out.Close()
}

// archiveAndUnpack writes an archive of dir to out, and at the same time unpacks those bytes into unpacked.
func archiveAndUnpack(out io.Writer, dir, prefix, unpacked string) error {
	reader, writer := io.Pipe()
	unpacking := make(chan error, 1)
	go func() {
		err := unpackAll(reader, unpacked)
		reader.CloseWithError(err)
		unpacking <- err
	}()
	err := archive(io.MultiWriter(out, writer), dir, prefix)
	writer.CloseWithError(err)
	unpackErr := <-unpacking
	if err != nil {
		return err
	}
	return unpackErr
}

func archive(out io.Writer, dir, prefix string) error {
	buffered := bufio.NewWriterSize(out, bufferSize)
	if err := tree.WriteTar(buffered, dir, prefix); err != nil {
		return err
	}
	return buffered.Flush()
}

// unpackAll unpacks an archive and reads whatever follows it, so that the writer is never left waiting.
func unpackAll(in io.Reader, dir string) error {
	if err := tree.Untar(bufio.NewReaderSize(in, bufferSize), dir); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, in)
	return err
}

// Image stacks layers, lowest first, under a configuration that holds no time.
func Image(config v1.Config, layers ...v1.Layer) (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		Config:       config,
		RootFS:       v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layers...)
}

// Digest implements v1.Layer.
func (f File) Digest() (v1.Hash, error) { return f.Hash, nil }

// DiffID implements v1.Layer.
func (f File) DiffID() (v1.Hash, error) { return f.Hash, nil }

// Compressed implements v1.Layer: it is the blob as stored.
func (f File) Compressed() (io.ReadCloser, error) { return os.Open(f.Path) }

// Uncompressed implements v1.Layer.
func (f File) Uncompressed() (io.ReadCloser, error) { return os.Open(f.Path) }

// Size implements v1.Layer.
func (f File) Size() (int64, error) { return f.Bytes, nil }

// MediaType implements v1.Layer.
func (f File) MediaType() (types.MediaType, error) { return types.OCIUncompressedLayer, nil }
