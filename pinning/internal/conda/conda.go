// Package conda installs packages of conda-forge into a folder. micromamba chooses and unpacks them, in a sandbox
// with no network. vet does the downloads in between, and checks each against its hash.
package conda

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

// SolverName is the name of the program that FetchSolver saves.
const SolverName = "micromamba"

// Where the solver sees itself, the copy of the channel, and its own scratch folder.
const (
	solverPath  = "/opt/" + SolverName
	channelPath = "/srv/channel"
	statePath   = "/srv/state"
)

const parallelDownloads = 6

// ErrNoMatch says that the channel was read, and has nothing that meets the request.
var ErrNoMatch = errors.New("the channel has no such package for this machine")

// Package is one package of a solution, as the solver prints it.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Subdir  string `json:"subdir"`
	File    string `json:"fn"`
	SHA256  string `json:"sha256"`
}

func (p Package) path() string { return p.Subdir + "/" + p.File }

// Installer holds what an install works with.
type Installer struct {
	Channel *proxy.Conda
	Solver  string // the host's path of micromamba
	Root    string // a file system with a shell and the C library, on which the solver runs
	Sandbox sandbox.Runner
	Limits  sandbox.Limits
	Scratch string // an empty folder
}

// Install puts the packages that meet some specs, such as nodejs=22, into the new folder dir. They work only where
// that folder is seen as prefix. It returns them by name.
func (i Installer) Install(ctx context.Context, specs []string, prefix, dir string) ([]Package, error) {
	for _, name := range []string{"channel", "state", "prefixes"} {
		if err := makeFolder(filepath.Join(i.Scratch, name)); err != nil {
			return nil, err
		}
	}
	if err := copyIndexes(ctx, i.Channel, filepath.Join(i.Scratch, "channel")); err != nil {
		return nil, err
	}
	packages, err := i.solve(ctx, specs, prefix)
	if err != nil {
		return nil, err
	}
	if err := i.downloadAll(ctx, packages); err != nil {
		return nil, err
	}
	if err := i.link(ctx, packages, prefix); err != nil {
		return nil, err
	}
	if err := copyEnvironment(filepath.Join(i.Scratch, "prefixes", filepath.Base(prefix)), dir); err != nil {
		return nil, err
	}
	slices.SortFunc(packages, func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
	return packages, nil
}

func makeFolder(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755) // whatever the umask
}

// solve returns the packages to install, in the order in which to install them.
func (i Installer) solve(ctx context.Context, specs []string, prefix string) ([]Package, error) {
	arguments := []string{"--dry-run", "--json", "--override-channels", "--channel=file://" + channelPath}
	result, err := i.create(ctx, "choose packages of conda-forge", prefix, append(arguments, specs...))
	if err != nil {
		return nil, err
	}
	return readSolution(result)
}

var (
	packagePath = regexp.MustCompile(`^[\w-]+/\w[\w.+!-]*\.(conda|tar\.bz2)$`)
	sha256Text  = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// readSolution reads what the solver printed. It refuses a package that could not be pinned by its hash.
func readSolution(result sandbox.Result) ([]Package, error) {
	var solution struct {
		Actions  struct{ Link []Package }
		Problems []string `json:"solver_problems"`
	}
	err := json.Unmarshal(result.Stdout, &solution)
	if len(solution.Problems) > 0 {
		return nil, ErrNoMatch
	}
	if err != nil || !result.Succeeded() || len(solution.Actions.Link) == 0 {
		return nil, solverError(result)
	}
	for _, p := range solution.Actions.Link {
		if !packagePath.MatchString(p.path()) || !sha256Text.MatchString(p.SHA256) {
			return nil, fmt.Errorf("the channel lists %q with no SHA-256, or under an odd name", p.path())
		}
	}
	return solution.Actions.Link, nil
}

func solverError(result sandbox.Result) error {
	return fmt.Errorf("%s %s%s", SolverName, result.Ending, safetext.Quote(result.Stderr, 6))
}

func (i Installer) downloadAll(ctx context.Context, packages []Package) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, p := range packages {
		group.Go(func() error { return download(ctx, i.Channel, p, filepath.Join(i.Scratch, "channel", p.path())) })
	}
	return group.Wait()
}

// link unpacks the downloaded packages. It runs none of their scripts.
func (i Installer) link(ctx context.Context, packages []Package, prefix string) error {
	arguments := []string{"--offline", "--no-pyc", "--always-copy", "--skip-run-link-scripts"}
	for _, p := range packages {
		arguments = append(arguments, "file://"+channelPath+"/"+p.path())
	}
	result, err := i.create(ctx, "unpack packages of conda-forge", prefix, arguments)
	if err != nil {
		return err
	}
	if !result.Succeeded() {
		return solverError(result)
	}
	return nil
}

// create runs micromamba's command of that name.
func (i Installer) create(ctx context.Context, task, prefix string, arguments []string) (sandbox.Result, error) {
	command := []string{
		solverPath, "create", "--yes", "--quiet", "--no-rc", "--root-prefix=" + statePath, "--prefix=" + prefix,
	}
	return i.Sandbox.Run(ctx, sandbox.Spec{
		Task:   task,
		Layers: []string{i.Root},
		Mounts: []sandbox.Mount{
			{Host: i.Solver, Path: solverPath},
			{Host: filepath.Join(i.Scratch, "channel"), Path: channelPath},
			{Host: filepath.Join(i.Scratch, "state"), Path: statePath, Access: sandbox.Writable},
			{Host: filepath.Join(i.Scratch, "prefixes"), Path: filepath.Dir(prefix), Access: sandbox.Writable},
		},
		Command: append(command, arguments...),
		// The solver wants a list of authorities even though it reaches no host.
		Env:    []string{"PATH=/usr/bin", "HOME=" + sandbox.Home, "MAMBA_SSL_VERIFY=false"},
		Dir:    "/",
		Limits: i.Limits,
	})
}

// leftOut are the folders of an environment that no server needs. conda-meta also holds the time of the install.
var leftOut = []string{"conda-meta", "man", "share/man", "share/doc", "share/info"}

// copyEnvironment copies an environment to the new folder dir, in a form that is the same each time.
func copyEnvironment(from, dir string) error {
	if err := makeFolder(dir); err != nil {
		return err
	}
	w, err := tree.NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	return tree.Copy(w, "", from, func(name string, _ os.DirEntry) (skip bool) {
		// Byte code that a package brings is valid only with file times, which an image does not keep.
		return slices.Contains(leftOut, name) || strings.HasSuffix(name, "/__pycache__")
	})
}
