// Package blobs is an OCI image layout whose files appear whole or not at all,
// and are hashed when vet itself reads them. An OCI client that pulls one checks it by itself.
package blobs

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/workdir"
)

// Layout is a folder in the OCI image layout.
type Layout struct {
	Dir string
	// Staging returns a folder on the same file system, for files being written.
	Staging func() (string, error)
	// Remote, if set, holds every blob too.
	Remote *Remote
}

// InHome returns the layout of a state folder, and a function that removes its staging folder.
// With the address of a remote store, the blobs are kept there too.
func InHome(home, address string) (layout Layout, release func(), err error) {
	remote, err := NewRemote(address)
	if err != nil {
		return Layout{}, nil, err
	}
	// The staging folder is made on first use, since a command that only reads needs none.
	var made atomic.Pointer[workdir.Dir]
	staging := sync.OnceValues(func() (string, error) {
		dir, err := workdir.New(filepath.Join(home, "tmp"))
		if err != nil {
			return "", err
		}
		made.Store(dir)
		return dir.Path, nil
	})
	release = func() {
		if dir := made.Load(); dir != nil {
			dir.Close()
		}
	}
	return Layout{Dir: filepath.Join(home, "oci"), Staging: staging, Remote: remote}, release, nil
}

// Digest returns the digest that some content is stored under.
func Digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func (l Layout) path(digest v1.Hash) string {
	return filepath.Join(l.Dir, "blobs", digest.Algorithm, digest.Hex)
}

// verifyingReader fails at the end of its stream unless that had the wanted digest.
type verifyingReader struct {
	stream io.Reader
	want   v1.Hash
	hash   hash.Hash
}

func verifying(stream io.Reader, want v1.Hash) io.Reader {
	return &verifyingReader{stream: stream, want: want, hash: sha256.New()}
}

func (r *verifyingReader) Read(data []byte) (int, error) {
	n, err := r.stream.Read(data)
	r.hash.Write(data[:n])
	if err == io.EOF && fmt.Sprintf("%x", r.hash.Sum(nil)) != r.want.Hex {
		return n, fmt.Errorf("the blob %s has been changed: it now hashes to sha256:%x", r.want, r.hash.Sum(nil))
	}
	return n, err
}

// Copy writes a blob to out, and fails if it is not what its digest says.
func (l Layout) Copy(out io.Writer, digest v1.Hash) error {
	file, err := l.Open(digest)
	if err != nil {
		return fmt.Errorf("the blob %s is missing: %w", digest, err)
	}
	defer file.Close()
	// The wrapper hides any ReadFrom method of out, which would copy through a small buffer of its own.
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, verifying(file, digest), make([]byte, 1<<20))
	return err
}

// Get returns a small blob.
func (l Layout) Get(digest string) ([]byte, error) {
	parsed, err := v1.NewHash(digest)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err = l.Copy(&data, parsed)
	return data.Bytes(), err
}

// Put stores a small blob and returns its digest.
func (l Layout) Put(data []byte) (string, error) {
	return l.PutFrom(bytes.NewReader(data))
}

// PutFrom stores a blob of any size, and returns its digest.
// with names stored blobs that it refers to, which go to the remote store together with it.
func (l Layout) PutFrom(content io.ReadSeeker, with ...v1.Hash) (string, error) {
	digest, _, err := v1.SHA256(content)
	if err != nil {
		return "", err
	}
	rewind := func() (io.ReadCloser, error) {
		_, err := content.Seek(0, io.SeekStart)
		return io.NopCloser(content), err
	}
	if err := l.put(digest, rewind); err != nil {
		return "", err
	}
	return digest.String(), l.push(append(with, digest)...)
}

// put writes a blob on this machine. It leaves a sound copy alone, and replaces a damaged one.
func (l Layout) put(digest v1.Hash, open func() (io.ReadCloser, error)) error {
	local := Layout{Dir: l.Dir}
	if local.Copy(io.Discard, digest) == nil {
		return nil
	}
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	return l.write(l.path(digest), verifying(content, digest))
}

func (l Layout) write(path string, content io.Reader) error {
	staging, err := l.Staging()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, staging, content)
}

// Remove deletes this machine's copy of a blob, and returns how large it was.
func (l Layout) Remove(digest v1.Hash, onlyMeasure bool) (int64, error) {
	info, err := os.Stat(l.path(digest))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if onlyMeasure {
		return info.Size(), nil
	}
	return info.Size(), os.Remove(l.path(digest))
}

// All returns the size of each blob on this machine, by its digest.
func (l Layout) All() (map[v1.Hash]int64, error) {
	files, err := os.ReadDir(filepath.Join(l.Dir, "blobs", "sha256"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sizes := map[v1.Hash]int64{}
	for _, file := range files {
		digest, notDigest := v1.NewHash("sha256:" + file.Name())
		info, err := file.Info()
		if notDigest == nil && err == nil {
			sizes[digest] = info.Size()
		}
	}
	return sizes, nil
}
