package sandboxspec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"vet.invalid/vet/internal/config/autorun"
	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
)

var (
	// systemFolders are the sandbox's own, and nothing may be mounted over one.
	systemFolders = []string{
		"/", sandbox.App, "/usr", "/bin", "/lib", "/lib64", "/etc", "/proc", "/sys", "/dev", "/run",
	}
	// kernelFolders give control of this machine, so no part of one may be granted.
	kernelFolders = []string{"/proc", "/sys", "/dev", "/run"}
)

// grant is a file or folder of this machine that a server is to see.
type grant struct {
	source  string
	targets []string // where it appears in the sandbox; the first is its own path
	access  sandbox.Access
}

// mounts returns the mounts that show a grant, or an error if no server may be given it.
func (g grant) mounts(host Host, guard autorun.Guard) ([]sandbox.Mount, error) {
	resolved, err := filepath.EvalSymlinks(g.source)
	if err != nil {
		return nil, fmt.Errorf("grant a folder: %w", err)
	}
	if err := g.checkAllowed(resolved, host); err != nil {
		return nil, err
	}
	var mounts []sandbox.Mount
	for _, target := range g.targets {
		covers, err := coverClientConfigs(resolved, target, host.Cache, guard)
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, newMount(resolved, target, g.access))
		mounts = append(mounts, covers...)
	}
	return mounts, nil
}

// checkAllowed judges a grant by its source with all links resolved.
func (g grant) checkAllowed(resolved string, host Host) error {
	for _, protected := range slices.Concat(policy.Protected(host.Home), []string{host.Cache}) {
		if policy.Overlap(resolved, protected) {
			return fmt.Errorf("%s cannot be granted: it overlaps %s, which no server may reach\n"+
				"  next: grant a folder inside it", g.source, protected)
		}
	}
	reachesKernel := slices.ContainsFunc(kernelFolders, func(folder string) bool {
		return policy.Overlap(resolved, folder)
	})
	if reachesKernel || slices.Contains(systemFolders, g.targets[0]) {
		return fmt.Errorf("%s cannot be granted: it is a part of the system", g.source)
	}
	return nil
}

// coverClientConfigs hides each client configuration in a granted folder under an empty, read-only file or folder.
// They hold other servers' keys. One that the approval lets the server write is left as it is.
func coverClientConfigs(source, target, cache string, guard autorun.Guard) ([]sandbox.Mount, error) {
	var mounts []sandbox.Mount
	for _, config := range clientpaths.InProject() {
		info, err := os.Lstat(filepath.Join(source, config))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || guard.Allows(config) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("look for a client's configuration: %w", err)
		}
		if info.Mode()&os.ModeSymlink != 0 {
			continue // nothing can be mounted on a link
		}
		empty, err := makeEmpty(cache, info.IsDir())
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, newMount(empty, path.Join(target, config), sandbox.ReadOnly))
	}
	return mounts, nil
}

// makeEmpty returns the path of an empty folder or file in the cache.
func makeEmpty(cache string, isFolder bool) (string, error) {
	folder := filepath.Join(cache, "empty", "folder")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	file := filepath.Join(cache, "empty", "file")
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		return "", err
	}
	if isFolder {
		return folder, nil
	}
	return file, nil
}
