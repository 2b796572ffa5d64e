package pinning

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/pinning/internal/tree"
)

// PackUpload archives a target that is on this machine, without what pinning would leave out, and returns its name in the archive.
// For any other target it returns no name. scratch is an empty folder.
func PackUpload(targetText, scratch string, private []string, out io.Writer) (string, error) {
	t, err := parseTarget(targetText)
	if err != nil || !t.local {
		return "", err
	}
	name := filepath.Base(t.name)
	switch t.kind {
	case folderTarget:
		if err = os.Mkdir(filepath.Join(scratch, name), 0o755); err == nil {
			_, err = copyFolder(t.name, filepath.Join(scratch, name), private)
		}
		if err == nil {
			if err = copyFile(filepath.Join(t.name, lockfile.Name), scratch, name+"/"+lockfile.Name); errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
		}
	case bundleTarget, serverJSONTarget, wasmTarget:
		err = copyFile(t.name, scratch, name)
	default:
		err = errors.New("an image or a repository on this machine cannot be uploaded\n  next: push it, and name it by its URL")
	}
	if err != nil {
		return "", err
	}
	return name, tree.WriteTar(out, scratch, "upload")
}

func copyFile(from, dir, name string) error {
	root, err := os.OpenRoot(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer root.Close()
	content, err := root.ReadFile(filepath.Base(from))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), content, 0o644)
}

// ReceiveUpload unpacks such an archive into an empty folder, and returns the path of the target in it.
func ReceiveUpload(archive io.Reader, name, dir string) (string, error) {
	if !filepath.IsLocal(name) || name != filepath.Base(name) {
		return "", fmt.Errorf("%q cannot be the name of an upload", name)
	}
	if err := cmp.Or(tree.Untar(archive, dir), tree.CheckLinks(dir)); err != nil {
		return "", fmt.Errorf("unpack the upload: %w", err)
	}
	path, err := filepath.EvalSymlinks(filepath.Join(dir, "upload", name)) // as pinning will name it
	if err != nil {
		return "", fmt.Errorf("the upload has no upload/%s", name)
	}
	return path, nil
}
