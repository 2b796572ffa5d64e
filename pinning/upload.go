package pinning

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/pinning/internal/tree"
)

const (
	// uploadFolder is the folder of an upload's archive that holds the target.
	uploadFolder = "upload"
	// uploadNotes is the file beside it that names the project's own sources, which may be known from files that
	// were not sent. It also marks the top of an unpacked upload, above which nothing is read.
	uploadNotes = ".vet-upload"
)

// PackUpload archives a target that is on this machine, without what pinning would leave out, and returns its name
// in the archive. For any other target it returns no name. scratch is an empty folder.
func PackUpload(targetText, scratch string, private []string, out io.Writer) (string, error) {
	t, err := parseTarget(targetText)
	if err != nil || !t.local {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(scratch, uploadFolder), 0o755); err != nil {
		return "", err
	}
	name := filepath.Base(t.name)
	if err := copyForUpload(t, scratch, name, private); err != nil {
		return "", err
	}
	return name, tree.WriteTar(out, scratch, "")
}

func copyForUpload(t target, scratch, name string, private []string) error {
	switch t.kind {
	case folderTarget:
		found, err := findProject(topOf(t.name, private), t.name, false)
		if err != nil {
			return err
		}
		return found.copyForUpload(scratch, name, private)
	case bundleTarget, serverJSONTarget, wasmTarget:
		return copyFile(t.name, filepath.Join(scratch, uploadFolder, name))
	case dockerfileTarget:
		return errNoDockerfiles
	}
	return errors.New("an image or a repository on this machine cannot be uploaded\n" +
		"  next: push it, and name it by its URL")
}

// copyForUpload copies what belongs in the image, and also the member's vet.lock, which is to be checked.
// A larger project goes beside the upload's folder, and the target there is a link to its member.
func (p project) copyForUpload(scratch, name string, private []string) error {
	target := filepath.Join(scratch, uploadFolder, name)
	root := target
	if p.member != "." {
		root = filepath.Join(scratch, "project")
		if err := os.Symlink(filepath.Join("../project", p.member), target); err != nil {
			return err
		}
	}
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	if _, err := p.copyTo(root, private); err != nil {
		return err
	}
	notes, err := json.Marshal(p.ownSources)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(scratch, uploadNotes), notes, 0o644); err != nil {
		return err
	}
	err = copyFile(filepath.Join(p.root, p.member, lockfile.Name), filepath.Join(target, lockfile.Name))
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
	if notes := filepath.Join(dir, uploadNotes); !exists(notes) {
		if err := os.WriteFile(notes, nil, 0o644); err != nil {
			return "", err
		}
	}
	path, err := filepath.EvalSymlinks(filepath.Join(dir, uploadFolder, name)) // as pinning will name it
	if err != nil {
		return "", fmt.Errorf("the upload has no upload/%s", name)
	}
	return path, nil
}
