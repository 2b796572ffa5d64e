package sandboxspec

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/autorun"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

// planMounts returns all that a server sees of this machine, and its roots.
func planMounts(server Server, host Host) (mounts []sandbox.Mount, roots []string, err error) {
	mounts, err = stateMount(server, host)
	if err != nil {
		return nil, nil, err
	}
	folders, err := folderGrants(host.Folders)
	if err != nil {
		return nil, nil, err
	}
	for _, g := range slices.Concat(approvedGrants(server.Permissions), folders) {
		granted, err := g.mounts(host, autorun.Guard{Allowed: server.Permissions.Autorun})
		if err != nil {
			return nil, nil, err
		}
		mounts = append(mounts, granted...)
	}
	// A folder must be in place before what is mounted inside it.
	slices.SortStableFunc(mounts, func(a, b sandbox.Mount) int {
		return strings.Count(a.Path, "/") - strings.Count(b.Path, "/")
	})
	for _, folder := range folders {
		roots = append(roots, folder.source)
	}
	return mounts, append(roots, sandbox.Workspace), nil
}

// guardOf returns the guard over each of the user's folders that is mounted for writing.
// The server's private home is vet's own folder, where nothing runs by itself.
func guardOf(mounts []sandbox.Mount, server Server, host Host) autorun.Guard {
	guard := autorun.Guard{Allowed: server.Permissions.Autorun}
	for _, mount := range mounts {
		isPrivateHome := mount.Host == PrivateHome(server, host)
		if mount.Access == sandbox.Writable && !isPrivateHome {
			guard.Folders = append(guard.Folders, autorun.Survey(mount.Host, mount.Path))
		}
	}
	return guard
}

func newMount(source, target string, access sandbox.Access) sandbox.Mount {
	return sandbox.Mount{Host: source, Path: target, Access: access, Granted: true}
}

func isInHome(right string) bool { return strings.HasPrefix(right, "~/") }

// PrivateHome returns the folder that lasts from run to run for a server that writes under its home folder.
// Any other server has none.
func PrivateHome(server Server, host Host) string {
	if !slices.ContainsFunc(server.Permissions.Write, isInHome) {
		return ""
	}
	// The source is in the key, so that another server under the same name inherits nothing.
	key := sha256.Sum256([]byte(server.Name + "\n" + server.Source + "\n" + server.User))
	return filepath.Join(cmp.Or(host.State, filepath.Join(host.Home, "state")), fmt.Sprintf("%.12x", key))
}

// MakePrivateHome makes that folder, and the one inside it that every server expects.
func MakePrivateHome(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	// The server may have left a link in the folder, which must not lead vet out of it.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(strings.TrimPrefix(sandbox.State, sandbox.Home+"/"), 0o700)
}

func stateMount(server Server, host Host) ([]sandbox.Mount, error) {
	folder := PrivateHome(server, host)
	if folder == "" {
		return nil, nil
	}
	return []sandbox.Mount{newMount(folder, sandbox.Home, sandbox.Writable)}, MakePrivateHome(folder)
}

// approvedGrants returns the paths that the approval lets the server read or write.
func approvedGrants(permissions reports.Permissions) []grant {
	var grants []grant
	for _, right := range permissions.Read {
		if g, exists := grantFor(right, sandbox.ReadOnly); exists {
			grants = append(grants, g)
		}
	}
	for _, right := range permissions.Write {
		if isInHome(right) {
			continue // The server writes to its private home folder, never to the user's.
		}
		if g, exists := grantFor(right, sandbox.Writable); exists {
			grants = append(grants, g)
		}
	}
	return grants
}

// grantFor returns false for a path that this machine lacks, which is then as absent for the server as for the user.
func grantFor(right string, access sandbox.Access) (grant, bool) {
	source := right
	target := right
	if rest, inHome := strings.CutPrefix(right, "~/"); inHome {
		userHome, _ := os.UserHomeDir()
		source = filepath.Join(userHome, rest)
		target = path.Join(sandbox.Home, rest)
	}
	if _, err := os.Stat(source); err != nil || !path.IsAbs(target) {
		return grant{}, false
	}
	return grant{source: source, targets: []string{target}, access: access}, true
}

// folderGrants shows each of the user's folders at its own path, so that a path means the same
// to the model and to the server. The first is also the workspace, which the signed arguments name.
func folderGrants(folders []string) ([]grant, error) {
	var grants []grant
	for i, folder := range folders {
		folder, isReadOnly := strings.CutSuffix(folder, ":ro")
		folder, err := filepath.Abs(folder)
		if err != nil {
			return nil, err
		}
		g := grant{source: folder, targets: []string{folder}, access: sandbox.Writable}
		if isReadOnly {
			g.access = sandbox.ReadOnly
		}
		if i == 0 && folder != sandbox.Workspace {
			g.targets = append(g.targets, sandbox.Workspace)
		}
		grants = append(grants, g)
	}
	return grants, nil
}
