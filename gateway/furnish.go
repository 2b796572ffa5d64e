package gateway

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
)

// furnish settles all that the server's sandboxes will hold.
func (s *server) furnish(launchers []string) error {
	command, env := (&launch.Plan{Launch: s.Launch}).Expand(s.secrets.held)
	for name, value := range s.secrets.held {
		if !slices.Contains(s.Launch.Secrets, name) { // an optional one, which the launch does not refer to
			env[name] = value
		}
	}
	s.spec = sandbox.Spec{
		Task: "serve a client", Layers: s.program.Layers, Image: s.program.Image, Command: command, Env: s.program.Environment(env), Dir: s.Launch.Dir,
		Files: s.program.NetworkFiles(s.authority.PEM), Scratch: []string{sandbox.Workspace}, Limits: s.Policy.Limits.ForServer(),
	}
	s.spec.Limits.Time, s.spec.Limits.OutputBytes = math.MaxInt64, math.MaxInt64
	if !slices.Contains(s.Permissions.Exec, "*") {
		s.spec.Programs = slices.Concat(launchers, s.Permissions.Exec, []string{command[0], sandbox.App})
	}
	for _, mount := range []func() error{s.mountState, s.mountApproved, s.mountFolders} {
		if err := mount(); err != nil {
			return err
		}
	}
	// A folder must be in place before what is mounted inside it.
	slices.SortStableFunc(s.spec.Mounts, func(a, b sandbox.Mount) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	return nil
}

func (s *server) mount(host, inside string, access sandbox.Access) {
	s.spec.Mounts = append(s.spec.Mounts, sandbox.Mount{Host: host, Path: inside, Access: access, Granted: true})
}

// mountState gives a server that writes under its home folder a private one, which lasts from run to run.
func (s *server) mountState() error {
	if !slices.ContainsFunc(s.Permissions.Write, func(right string) bool { return strings.HasPrefix(right, "~/") }) {
		return nil
	}
	// Another source under the same name inherits nothing.
	state := filepath.Join(s.Home, "state", fmt.Sprintf("%.12x", sha256.Sum256([]byte(s.Name+"\n"+s.Source+"\n"+s.client))))
	root, err := os.OpenRoot(s.Home)
	if err != nil {
		return err
	}
	defer root.Close()
	s.mount(state, sandbox.Home, sandbox.Writable)
	return root.MkdirAll(strings.TrimPrefix(state, s.Home+"/")+strings.TrimPrefix(sandbox.State, sandbox.Home), 0o700)
}

func (s *server) mountApproved() error {
	userHome, _ := os.UserHomeDir()
	for access, rights := range map[sandbox.Access][]string{sandbox.ReadOnly: s.Permissions.Read, sandbox.Writable: s.Permissions.Write} {
		for _, right := range rights {
			host, inside := right, right
			if rest, inHome := strings.CutPrefix(right, "~/"); inHome && access == sandbox.Writable {
				continue
			} else if inHome {
				host, inside = filepath.Join(userHome, rest), path.Join(sandbox.Home, rest)
			}
			if _, err := os.Stat(host); err != nil || !path.IsAbs(inside) {
				continue // it is as absent for the server as it is for the user
			}
			if err := s.grant(host, access, inside); err != nil {
				return err
			}
		}
	}
	return nil
}

// mountFolders shows each folder at its own path, so that paths mean the same to the model and to the server.
func (s *server) mountFolders() error {
	for i, folder := range s.Folders {
		folder, readOnly := strings.CutSuffix(folder, ":ro")
		folder, err := filepath.Abs(folder)
		if err != nil {
			return err
		}
		places := []string{folder}
		if s.roots = append(s.roots, folder); i == 0 && folder != sandbox.Workspace {
			places = append(places, sandbox.Workspace) // which is the folder that the signed arguments name
		}
		if err := s.grant(folder, map[bool]sandbox.Access{true: sandbox.ReadOnly, false: sandbox.Writable}[readOnly], places...); err != nil {
			return err
		}
	}
	s.roots = append(s.roots, sandbox.Workspace)
	return nil
}

var (
	systemFolders = []string{"/", sandbox.App, "/usr", "/bin", "/lib", "/lib64", "/etc", "/proc", "/sys", "/dev", "/run"}
	// A project can hold a client's configuration too.
	projectConfigs = []string{".mcp.json", ".vscode/mcp.json", ".cursor", ".claude", ".codex", ".gemini", ".zed"}
)

func (s *server) grant(host string, access sandbox.Access, places ...string) error {
	resolved, err := filepath.EvalSymlinks(host)
	if err != nil {
		return fmt.Errorf("grant a folder: %w", err)
	}
	for _, protected := range slices.Concat(policy.Protected(s.Home), []string{s.Cache}) {
		if policy.Overlap(resolved, protected) {
			return fmt.Errorf("%s cannot be granted: it overlaps %s, which no server may reach\n  next: grant a folder inside it", host, protected)
		}
	}
	if slices.Contains(systemFolders, places[0]) || slices.ContainsFunc([]string{"/proc", "/sys", "/dev", "/run"}, func(dir string) bool { return policy.Overlap(resolved, dir) }) {
		return fmt.Errorf("%s cannot be granted: it is a part of the system", host)
	}
	for _, inside := range places {
		s.mount(resolved, inside, access)
		for _, config := range projectConfigs {
			if err := s.cover(filepath.Join(resolved, config), path.Join(inside, config)); err != nil {
				return err
			}
		}
	}
	return nil
}

// cover hides a file or folder, if it is there, under an empty one that cannot be written.
func (s *server) cover(host, inside string) error {
	info, err := os.Lstat(host)
	if err != nil || info.Mode()&os.ModeSymlink != 0 {
		return nil //nolint:nilerr // there is nothing to hide
	}
	empty := filepath.Join(s.Cache, "empty")
	if err := os.MkdirAll(empty+"/folder", 0o755); err != nil {
		return err
	}
	s.mount(empty+map[bool]string{true: "/folder", false: "/file"}[info.IsDir()], inside, sandbox.ReadOnly)
	return os.WriteFile(empty+"/file", nil, 0o644)
}
