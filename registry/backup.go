package registry

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/files/workdir"
)

// The first and last members. One names the format, and the other shows that the archive is whole.
const backupOpening, backupClosing = "vet.backup-v1", "end"

// Backup archives a registry that may be in use: its database, keys, blobs and policy.
func (r *Registry) Backup(ctx context.Context, out io.Writer) error {
	home := r.home
	db, store := r.Stores()
	if db.Postgres || store.Remote != nil {
		return errors.New("this registry is not kept in its folder alone\n  next: follow docs/service.md, with pg_dump")
	}
	work, err := workdir.New(filepath.Join(home, "tmp"))
	if err != nil {
		return err
	}
	defer work.Close()
	// The database goes first. Blobs are stored before the rows that name them, so none can then be missing.
	if _, err := db.ExecContext(ctx, "VACUUM INTO ?", work.Path+"/registry.db"); err != nil {
		return err
	}
	archive := tar.NewWriter(out)
	return cmp.Or(archive.WriteHeader(&tar.Header{Name: backupOpening}), addToBackup(archive, work.Path, "registry.db"),
		addToBackup(archive, home, "keys"), addToBackup(archive, home, "oci"), addToBackup(archive, home, "policy.yaml"), archive.WriteHeader(&tar.Header{Name: backupClosing}), archive.Close())
}

func addToBackup(archive *tar.Writer, dir, top string) error {
	return fs.WalkDir(os.DirFS(dir), top, func(name string, entry fs.DirEntry, err error) error {
		if name == top && errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size()})
		}
		if err == nil {
			_, err = io.Copy(archive, file)
		}
		return err
	})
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
	if err := unpackBackup(tar.NewReader(in), work.Path); err != nil {
		return fmt.Errorf("it is not a whole backup of this format: %w", err)
	}
	for _, name := range []string{"keys", "oci", "policy.yaml", "registry.db"} {
		if err := os.Rename(filepath.Join(work.Path, name), filepath.Join(home, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func unpackBackup(archive *tar.Reader, dir string) error {
	if first, err := archive.Next(); err != nil || first.Name != backupOpening {
		return errors.New("it does not start with " + backupOpening)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		member, err := archive.Next()
		if err != nil || member.Name == backupClosing {
			return err
		}
		if err := root.MkdirAll(filepath.Dir(member.Name), 0o700); err != nil {
			return err
		}
		file, err := root.OpenFile(member.Name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, archive)
		if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
}
