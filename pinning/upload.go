package pinning

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/pinning/internal/tree"
)

// uploadFolder is the folder of an upload's archive that holds the target.
const uploadFolder = "upload"

// PackUpload archives a target that is on this machine, without what pinning would leave out, and returns its name
// in the archive. For any other target it returns no name. scratch is an empty folder.
func PackUpload(targetText, scratch string, private []string, out io.Writer) (string, error) {
	t, err := parseTarget(targetText)
	if err != nil || !t.local {
		return "", err
	}
	name := filepath.Base(t.name)
	if err := copyForUpload(t, filepath.Join(scratch, name), private); err != nil {
		return "", err
	}
	return name, tree.WriteTar(out, scratch, uploadFolder)
}

func copyForUpload(t target, to string, private []string) error {
	switch t.kind {
	case folderTarget:
		return copyFolderWithLock(t.name, to, private)
	case bundleTarget, serverJSONTarget, wasmTarget:
		return copyFile(t.name, to)
	}
	return errors.New("an image or a repository on this machine cannot be uploaded\n" +
		"  next: push it, and name it by its URL")
}

// copyFolderWithLock copies what belongs in the image of a folder, and also its vet.lock, which is to be checked.
func copyFolderWithLock(from, to string, private []string) error {
	if err := os.Mkdir(to, 0o755); err != nil {
		return err
	}
	if _, err := copyFolder(from, to, private); err != nil {
		return err
	}
	err := copyFile(filepath.Join(from, lockfile.Name), filepath.Join(to, lockfile.Name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// copyFile copies a file, unless it is a link that leads out of its folder.
func copyFile(from, to string) error {
	root, err := os.OpenRoot(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer root.Close()
	content, err := root.ReadFile(filepath.Base(from))
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o644)
}

// ReceiveUpload unpacks what PackUpload wrote into an empty folder, and returns the path of the target in it.
func ReceiveUpload(archive io.Reader, name, dir string) (string, error) {
	if !filepath.IsLocal(name) || name != filepath.Base(name) {
		return "", fmt.Errorf("%q cannot be the name of an upload", name)
	}
	if err := tree.Untar(archive, dir); err != nil {
		return "", fmt.Errorf("unpack the upload: %w", err)
	}
	if err := tree.CheckLinks(dir); err != nil {
		return "", fmt.Errorf("unpack the upload: %w", err)
	}
	path, err := filepath.EvalSymlinks(filepath.Join(dir, uploadFolder, name)) // as pinning will name it
	if err != nil {
		return "", fmt.Errorf("the upload has no upload/%s", name)
	}
	return path, nil
}
