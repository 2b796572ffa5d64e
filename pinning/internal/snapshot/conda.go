package snapshot

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/pinning/internal/conda"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

// condaFolder holds an image's environments. It lies under /usr, where the harness expects a runtime's own files.
const condaFolder = "/usr/lib/conda"

// What an environment's folder in the cache holds.
const (
	environmentFolder = "environment"
	packagesFile      = "packages.json"
)

// Environment is a set of conda-forge's packages, installed.
type Environment struct {
	Dir      string // on the host
	Prefix   string // where a sandbox must see Dir
	Packages []runtimes.Component
}

// Conda returns the environment for some specs, such as nodejs=22, which is named after the first. It is made from
// the channel's newest packages that fit, and then stays as it is for as long as the cache keeps it.
func (c Cache) Conda(ctx context.Context, specs ...string) (Environment, error) {
	wanted := strings.Join(specs, " ")
	address, isOn := c.Sources.Channel()
	if !isOn {
		return Environment{}, fmt.Errorf("%s was not taken from conda-forge: the policy turns that off", wanted)
	}
	name, _, _ := strings.Cut(specs[0], "=")
	environment := Environment{Prefix: path.Join(condaFolder, name)}
	dir, err := c.keyed("conda", address+" "+wanted, nil, func(scratch, dir string) error {
		c.Progress("fetching from conda-forge, once: " + wanted)
		return c.installFromConda(ctx, address, specs, environment.Prefix, scratch, dir)
	})
	if err != nil {
		return Environment{}, fmt.Errorf("take %s from conda-forge: %w", wanted, err)
	}
	environment.Dir = filepath.Join(dir, environmentFolder)
	listed, err := os.ReadFile(filepath.Join(dir, packagesFile))
	if err != nil {
		return Environment{}, err
	}
	if err := json.Unmarshal(listed, &environment.Packages); err != nil {
		return Environment{}, fmt.Errorf("the cached environment is damaged: %w\n  next: remove %s", err, dir)
	}
	return environment, nil
}

func (c Cache) installFromConda(
	ctx context.Context, address string, specs []string, prefix, scratch, dir string,
) error {
	channel, err := proxy.NewConda(address)
	if err != nil {
		return err
	}
	solverFolder, err := c.keyed("conda", conda.SolverName, nil, func(scratch, dir string) error {
		return conda.FetchSolver(ctx, channel, scratch, dir)
	})
	if err != nil {
		return err
	}
	base, err := c.Bare(ctx, nil)
	if err != nil {
		return err
	}
	installer := conda.Installer{
		Channel: channel,
		Solver:  filepath.Join(solverFolder, conda.SolverName),
		Root:    base.Root,
		Sandbox: c.Sandbox,
		Limits:  c.Limits,
		Scratch: scratch,
	}
	packages, err := installer.Install(ctx, specs, prefix, filepath.Join(dir, environmentFolder))
	if err != nil {
		return err
	}
	var components []runtimes.Component
	for _, p := range packages {
		components = append(components, runtimes.Component{
			Name:    p.Name,
			Version: p.Version,
			Origin:  runtimes.CondaForge,
			Digest:  "sha256:" + p.SHA256,
		})
	}
	listed, err := json.Marshal(components)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, packagesFile), listed, 0o644)
}

// key changes exactly when the environment's files do.
func (e Environment) key() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, e.Prefix, e.Packages)))
}

// version returns that of the package after which the environment is named.
func (e Environment) version() string {
	for _, p := range e.Packages {
		if p.Name == path.Base(e.Prefix) {
			return p.Version
		}
	}
	return ""
}

// copyTo writes the environment into a layer, and puts some of its programs on the PATH.
func (e Environment) copyTo(w *tree.Writer, programs ...string) error {
	const authorities = "ssl/cacert.pem"
	err := tree.Copy(w, inLayer(e.Prefix), e.Dir, func(name string, entry fs.DirEntry) (skip bool) {
		return name == authorities || isUnusedByPython(name, entry)
	})
	if err != nil {
		return err
	}
	// A sandbox has its own authority, which it puts in the system's list.
	if err := w.Link(inLayer(path.Join(e.Prefix, authorities)), "/etc/ssl/certs/ca-certificates.crt"); err != nil {
		return err
	}
	for _, program := range programs {
		if _, err := os.Lstat(filepath.Join(e.Dir, "bin", program)); err != nil {
			return fmt.Errorf("conda-forge's package %s has no program %q", path.Base(e.Prefix), program)
		}
		if err := w.Link("usr/bin/"+program, path.Join(e.Prefix, "bin", program)); err != nil {
			return err
		}
	}
	return nil
}

// isUnusedByPython picks out the largest parts of a Python's standard library that no server uses.
func isUnusedByPython(name string, entry fs.DirEntry) bool {
	isInLibrary, _ := path.Match("lib/python3.*/*", name)
	return isInLibrary && slices.Contains([]string{"test", "idlelib", "turtledemo"}, entry.Name())
}

// condaRuntime returns a runtime with the newest interpreter of conda-forge that a spec covers.
func (c Cache) condaRuntime(ctx context.Context, spec runtimes.Spec, extraPrograms []string) (Runtime, error) {
	describe := c.condaNode
	if spec.Name == runtimes.Python {
		describe = c.condaPython
	}
	language, err := describe(ctx, spec.Version)
	if err != nil {
		return Runtime{}, err
	}
	return c.runtime(ctx, language, extraPrograms)
}

func (c Cache) condaNode(ctx context.Context, version string) (interpreter, error) {
	environment, err := c.Conda(ctx, "nodejs="+version)
	if err != nil {
		return interpreter{}, err
	}
	language := environment.interpreter(runtimes.Node)
	language.copyFiles = func(w *tree.Writer) error { return environment.copyTo(w, "node", "npm", "npx") }
	return language, nil
}

func (c Cache) condaPython(ctx context.Context, version string) (interpreter, error) {
	environment, err := c.Conda(ctx, "python="+version, "pip")
	if err != nil {
		return interpreter{}, err
	}
	language := environment.interpreter(runtimes.Python)
	name := "python" + runtimes.LineOf(runtimes.Python, language.version).Version
	library := path.Join(environment.Prefix, "lib", name)
	language.copyFiles = func(w *tree.Writer) error {
		return errors.Join(
			environment.copyTo(w, name, "python3", "python"),
			w.Link(inLayer(PipPath)+"/pip", library+"/site-packages/pip"),
		)
	}
	language.finish = func(ctx context.Context, root string) error { return c.compileLibrary(ctx, root, library) }
	return language, nil
}

// interpreter describes the environment as one, but for how its files are copied.
func (e Environment) interpreter(name string) interpreter {
	return interpreter{
		name:       name,
		version:    e.version(),
		key:        e.key(),
		origin:     runtimes.CondaForge,
		components: e.Packages,
	}
}
