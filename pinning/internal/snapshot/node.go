package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
)

// debianNodeFolder is where Debian's own build keeps parts of Node and of npm.
const debianNodeFolder = "/usr/share/nodejs"

// hostNode is a Node.js that is installed on the host.
type hostNode struct {
	version    string
	executable string
	npmFolder  string
}

// DefaultNode returns the Node.js that the user has chosen, or else the one on the PATH.
func DefaultNode() string { return cmp.Or(os.Getenv("VET_NODE"), "node") }

// hostNodeInterpreter describes a Node.js of the host, and its npm.
func hostNodeInterpreter(ctx context.Context, executable string) (interpreter, error) {
	node, err := inspectNode(ctx, executable)
	if err != nil {
		return interpreter{}, err
	}
	return interpreter{
		name:      "node",
		version:   node.version,
		identity:  []string{node.executable, filepath.Join(node.npmFolder, "package.json")},
		binaries:  []string{node.executable},
		copyFiles: node.copyFiles,
	}, nil
}

// inspectNode asks Node.js for its version and its real path, since executable may be a version manager's shim.
func inspectNode(ctx context.Context, executable string) (hostNode, error) {
	out, err := hostOutput(ctx, executable, "-p", "process.versions.node + ' ' + process.execPath")
	if err != nil {
		return hostNode{}, fmt.Errorf("this server needs Node.js: %w\n"+
			"  next: install it, or set VET_NODE to its path", err)
	}
	version, realPath, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	npmFolder, err := findNpm(realPath)
	if err != nil {
		return hostNode{}, err
	}
	return hostNode{version: version, executable: realPath, npmFolder: npmFolder}, nil
}

// findNpm returns the folder of the npm that came with node, or else of the one on the PATH.
func findNpm(node string) (string, error) {
	candidates := []string{filepath.Join(node, "../../lib/node_modules/npm")}
	if program, err := exec.LookPath("npm"); err == nil {
		if script, resolves := resolveLinks(program); resolves {
			candidates = append(candidates, filepath.Join(script, "../.."))
		}
	}
	for _, dir := range candidates {
		if isFile(filepath.Join(dir, "bin/npm-cli.js")) {
			return dir, nil
		}
	}
	return "", fmt.Errorf("npm was not found beside %s or on the PATH\n  next: install npm", node)
}

func (n hostNode) copyFiles(w *tree.Writer) error {
	if err := w.CopyFile("usr/bin/node", n.executable); err != nil {
		return err
	}
	// npmrc holds the host's settings, and perhaps its tokens.
	without := []string{"docs", "man", "npmrc", ".npmrc", "__pycache__"}
	if err := copyHostFolder(w, "usr/lib/node_modules/npm", n.npmFolder, without...); err != nil {
		return err
	}
	if err := w.Link("usr/bin/npm", "../lib/node_modules/npm/bin/npm-cli.js"); err != nil {
		return err
	}
	if err := w.Link("usr/bin/npx", "../lib/node_modules/npm/bin/npx-cli.js"); err != nil {
		return err
	}
	if !strings.HasPrefix(n.npmFolder, debianNodeFolder) {
		return nil
	}
	return copyHostFolder(w, inLayer(debianNodeFolder), debianNodeFolder, "npmrc")
}
