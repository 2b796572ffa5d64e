package maintenance

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
)

// A backup is a tar archive. Its first member names the format, and its last shows that the archive is whole.
const (
	firstMember = "vet.backup-v1"
	lastMember  = "end"
)

// besideDatabase are the other files and folders of a registry's home that a backup holds, if they exist.
var besideDatabase = []string{"keys", "oci", "policy.yaml"}

// Backup archives a registry that may be in use: its database, checkpoint, keys, blobs and policy.
// It refuses one that was rolled back or is damaged, so that such a backup does not take a good one's place.
func Backup(ctx context.Context, s *store.Store, log *audit.Log, out io.Writer) error {
	if s.DB.Postgres || s.Blobs.Remote != nil {
		return errors.New("this registry is not kept in its folder alone\n  next: follow docs/service.md, with pg_dump")
	}
	var holds workdir.Holds // against a prune
	defer holds.Release()
	holds.Hold(s.Blobs.Dir)
	if err := log.CheckNotRolledBack(ctx, s.Reader); err != nil {
		return err
	}
	if err := CheckForDamage(ctx, s); err != nil {
		return err
	}
	scratch := filepath.Join(s.Home, "tmp")
	if s.IsReadOnly() {
		scratch = filepath.Join(os.TempDir(), fmt.Sprint("vet-", os.Getuid()))
	}
	work, err := workdir.New(scratch)
	if err != nil {
		return err
	}
	defer work.Close()
	// The checkpoint is copied before the database, which so cannot be older. Blobs are stored before the rows that
	// name them, and are copied last, so none can be missing.
	if err := copyCheckpoint(s.Home, work.Path); err != nil {
		return err
	}
	if err := s.CopyDatabase(ctx, filepath.Join(work.Path, store.DatabaseFile)); err != nil {
		return err
	}
	return writeArchive(tar.NewWriter(out), work.Path, s.Home)
}

func copyCheckpoint(from, to string) error {
	checkpoint, err := os.ReadFile(filepath.Join(from, store.CheckpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, store.CheckpointFile), checkpoint, 0o600)
}

func writeArchive(archive *tar.Writer, databaseDir, home string) error {
	if err := archive.WriteHeader(&tar.Header{Name: firstMember}); err != nil {
		return err
	}
	for _, name := range []string{store.DatabaseFile, store.CheckpointFile} {
		if err := addTree(archive, databaseDir, name); err != nil {
			return err
		}
	}
	for _, name := range besideDatabase {
		if err := addTree(archive, home, name); err != nil {
			return err
		}
	}
	if err := archive.WriteHeader(&tar.Header{Name: lastMember}); err != nil {
		return err
	}
	return archive.Close()
}

// addTree adds the file or the folder top in dir, if it exists.
func addTree(archive *tar.Writer, dir, top string) error {
	return fs.WalkDir(os.DirFS(dir), top, func(name string, entry fs.DirEntry, err error) error {
		if name == top && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() {
			return err
		}
		return addFile(archive, dir, name)
	})
}

func addFile(archive *tar.Writer, dir, name string) error {
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// Restore unpacks an archive as a new state folder, whole or not at all.
func Restore(in io.Reader, home string) error {
	if present, _ := os.ReadDir(home); len(present) > 0 {
		return fmt.Errorf("%s is not empty\n  next: move it away, or set VET_HOME to a new folder", home)
	}
	// It is unpacked inside the folder, which may be a mount of its own.
	work, err := workdir.New(home)
	if err != nil {
		return err
	}
	defer work.Close()
	if err := unpack(tar.NewReader(in), work.Path); err != nil {
		return fmt.Errorf("it is not a whole backup of this format: %w", err)
	}
	// The database is moved last, since it is what makes the folder a registry.
	for _, name := range append(besideDatabase, store.CheckpointFile, store.DatabaseFile) {
		err := os.Rename(filepath.Join(work.Path, name), filepath.Join(home, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// unpack writes an archive's files under dir, and nowhere else whatever their names.
func unpack(archive *tar.Reader, dir string) error {
	if first, err := archive.Next(); err != nil || first.Name != firstMember {
		return errors.New("it does not start with " + firstMember)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		member, err := archive.Next()
		if err != nil {
			return err // io.EOF too, since the last member has not come
		}
		if member.Name == lastMember {
			return nil
		}
		if err := createFile(root, member.Name, archive); err != nil {
			return err
		}
	}
}

func createFile(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return file.Close()
}
