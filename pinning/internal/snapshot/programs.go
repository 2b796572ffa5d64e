package snapshot

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/pinning/internal/tree"
)

// IsCopiedFromMachine reports whether a copy of the host's file of that name serves for a program. That also holds
// for one that the host lacks and nothing else can supply, so that the copy fails and says why.
func IsCopiedFromMachine(program runtimes.Program) bool {
	if program.FromConda || program.IsBrowser() {
		return false
	}
	_, isThere := findProgram(program.Name)
	return isThere || program.CondaPackage() == ""
}

// HasProgram reports whether the runtime has a program of some name on its PATH.
func (r Runtime) HasProgram(name string) bool {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return false
	}
	defer root.Close()
	for _, folder := range programFolders {
		if _, err := root.Lstat(inLayer(path.Join(folder, name))); err == nil {
			return true
		}
	}
	return false
}

// Program returns a layer that holds one program, to lie on top of a runtime.
func (c Cache) Program(ctx context.Context, program runtimes.Program, below Runtime) (Runtime, error) {
	// The host's programs need the host's C library.
	fitsMachine := below.Origin != runtimes.Image
	switch {
	case program.IsBrowser() && fitsMachine:
		return c.browser(ctx)
	case fitsMachine && IsCopiedFromMachine(program):
		return c.machineProgram(ctx, program.Name)
	case program.CondaPackage() != "":
		return c.condaProgram(ctx, program)
	}
	return Runtime{}, fmt.Errorf("the base image has no program %q, and this machine's would not run in it\n"+
		"  next: add it to the image, or write conda:NAME under programs in vet.yaml", program.Name)
}

func (c Cache) machineProgram(ctx context.Context, name string) (Runtime, error) {
	file, isThere := findProgram(name)
	if !isThere {
		return Runtime{}, missingProgramError(name)
	}
	return c.addition(interpreter{
		name:     name,
		identity: []string{loaderCache, file},
		copyFiles: func(w *tree.Writer) error {
			if err := w.CopyFile("usr/bin/"+name, file); err != nil {
				return err
			}
			shell, _ := findProgram("sh") // it tells where the C library is, should the program be static
			return addLibraries(ctx, w, []string{shell, file})
		},
	})
}

func (c Cache) condaProgram(ctx context.Context, program runtimes.Program) (Runtime, error) {
	environment, err := c.Conda(ctx, strings.TrimSuffix(program.CondaPackage()+"="+program.Version, "="))
	if err != nil {
		return Runtime{}, fmt.Errorf("%w\n"+
			"  next: check the name and version, and runtimes.conda_channel in the policy", err)
	}
	content := environment.interpreter(program.Name)
	content.copyFiles = func(w *tree.Writer) error {
		if err := environment.copyTo(w, program.Name); err != nil {
			return err
		}
		// git's helpers may be started only from the place where a distribution has them.
		const helpers = "libexec/git-core"
		if program.Name != "git" || !isFolder(filepath.Join(environment.Dir, helpers)) {
			return nil
		}
		return w.Link("usr/lib/git-core", path.Join(environment.Prefix, helpers))
	}
	return c.addition(content)
}

// addition returns a layer that holds only what content copies, and makes it first if the cache has none.
func (c Cache) addition(content interpreter) (Runtime, error) {
	dir, err := c.keyed("program", content.name+" "+content.key, content.identity, func(scratch, dir string) error {
		c.Progress("taking a snapshot of a program, once: " + content.name)
		w, err := tree.NewWriter(scratch)
		if err != nil {
			return err
		}
		defer w.Close()
		if err := content.copyFiles(w); err != nil {
			return err
		}
		return saveRuntime(content, scratch, dir)
	})
	if err != nil {
		return Runtime{}, fmt.Errorf("snapshot %s: %w", content.name, err)
	}
	return loadRuntime(dir)
}
