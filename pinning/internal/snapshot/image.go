package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/fetch"
)

// imagePrograms are the programs of each interpreter that builds expect in /usr/bin.
var imagePrograms = map[string][]string{
	runtimes.Node:   {"node", "npm", "npx"},
	runtimes.Python: {"python3", "python"},
}

// imageRuntime returns a runtime that is an OCI image's file system, as one layer. A tag is resolved each time.
func (c Cache) imageRuntime(ctx context.Context, spec runtimes.Spec, reference string) (Runtime, error) {
	const advice = "%s, the image for %s: %w\n  next: check runtimes.images in the policy"
	pinned, err := fetch.ResolveBaseImage(ctx, reference)
	if err != nil {
		return Runtime{}, fmt.Errorf(advice, reference, spec, err)
	}
	dir, err := c.keyed(spec.Name, spec.String()+" "+pinned.Name(), nil, func(scratch, dir string) error {
		c.Progress("fetching the base image, once: " + reference)
		return c.saveImage(ctx, spec, pinned, scratch, dir)
	})
	if err != nil {
		return Runtime{}, fmt.Errorf(advice, reference, spec, err)
	}
	return loadRuntime(dir)
}

func (c Cache) saveImage(ctx context.Context, spec runtimes.Spec, pinned name.Digest, scratch, dir string) error {
	root, env, err := fetch.BaseImage(ctx, pinned, scratch)
	if err != nil {
		return err
	}
	if err := linkIntoUsrBin(root, pathOf(env), imagePrograms[spec.Name]); err != nil {
		return err
	}
	prepare := c.prepareImageNode
	if spec.Name == runtimes.Python {
		prepare = c.prepareImagePython
	}
	version, err := prepare(ctx, root)
	if err != nil {
		return err
	}
	if !spec.Covers(version) {
		return fmt.Errorf("it holds %s %s", spec.Name, safetext.Line(safetext.Clip(version, 40)))
	}
	image := runtimes.Component{Name: pinned.Context().Name(), Origin: runtimes.Image, Digest: pinned.DigestStr()}
	language := interpreter{
		name:       spec.Name,
		version:    version,
		origin:     runtimes.Image,
		components: []runtimes.Component{image},
	}
	return saveRuntime(language, root, dir)
}

// pathOf returns the folders in which an image with some variables looks for programs.
func pathOf(env []string) []string {
	folders := []string{"/usr/local/bin", "/usr/bin", "/bin"}
	for _, assignment := range env {
		if value, isPath := strings.CutPrefix(assignment, "PATH="); isPath {
			folders = slices.Concat(strings.Split(value, ":"), folders)
		}
	}
	return folders
}

// linkIntoUsrBin makes /usr/bin, which is all the PATH of a build, hold what the image's own PATH would find: the
// interpreter's programs in place of any that are there, and those of /bin where it has none of the name.
func linkIntoUsrBin(dir string, folders, programs []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll("usr/bin", 0o755); err != nil {
		return err
	}
	basics, _ := fs.ReadDir(root.FS(), "bin") // it may have none
	for _, entry := range basics {
		err := root.Symlink("/bin/"+entry.Name(), "usr/bin/"+entry.Name())
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	for _, program := range programs {
		if err := linkFirstFound(root, folders, program); err != nil {
			return err
		}
	}
	return nil
}

// linkFirstFound makes /usr/bin/PROGRAM the first of that name in some folders, if any has one.
func linkFirstFound(root *os.Root, folders []string, program string) error {
	link := "usr/bin/" + program
	present, _ := root.Lstat(link)
	for _, folder := range folders {
		file := path.Join("/", folder, program)
		found, err := root.Lstat(inLayer(file))
		if err != nil {
			continue
		}
		if present != nil && os.SameFile(found, present) {
			return nil
		}
		if err := root.RemoveAll(link); err != nil {
			return err
		}
		return root.Symlink(file, link)
	}
	return nil
}

// prepareImageNode returns the version of the Node.js in root.
func (c Cache) prepareImageNode(ctx context.Context, root string) (version string, err error) {
	if _, err := os.Lstat(root + "/usr/bin/npm"); err != nil {
		return "", errors.New("it has no npm on its PATH")
	}
	out, err := c.askImage(ctx, root, "/usr/bin/node", "-p", "process.versions.node")
	return strings.TrimSpace(string(out)), err
}

// prepareImagePython readies the Python in root as a snapshot of the host's would be, and returns its version.
func (c Cache) prepareImagePython(ctx context.Context, dir string) (version string, err error) {
	out, err := c.askImage(ctx, dir, "/usr/bin/python3", "-I", "-B", "-c", describePython)
	if err != nil {
		return "", err
	}
	var python hostPython
	if err := json.Unmarshal(out, &python); err != nil {
		return "", err
	}
	if python.Pip == "" {
		return "", errors.New("its Python has no pip")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	// The library is about to be mounted writable, so it must lie inside the image.
	if _, err := root.Stat(inLayer(python.Library)); err != nil {
		return "", err
	}
	if err := root.MkdirAll(inLayer(PipPath), 0o755); err != nil {
		return "", err
	}
	if err := root.Symlink(python.Pip, inLayer(PipPath)+"/pip"); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return python.Version, c.compileLibrary(ctx, dir, python.Library)
}

// askImage runs a program of the file system at root, and returns what it printed.
func (c Cache) askImage(ctx context.Context, root string, command ...string) ([]byte, error) {
	result, err := c.Sandbox.Run(ctx, sandbox.Spec{
		Task:    "inspect the base image",
		Layers:  []string{root},
		Command: command,
		Env:     []string{"PATH=/usr/bin"},
		Dir:     "/",
		Limits:  c.Limits,
	})
	if err != nil {
		return nil, err
	}
	if !result.Succeeded() {
		return nil, fmt.Errorf("its %s %s%s", path.Base(command[0]), result.Ending, safetext.Quote(result.Stderr, 3))
	}
	return result.Stdout, nil
}
