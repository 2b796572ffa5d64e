package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
)

// Node returns a runtime with the host's Node.js and npm.
func (c Cache) Node(ctx context.Context, programs []string) (Runtime, error) {
	out, err := ask(ctx, cmp.Or(os.Getenv("VET_NODE"), "node"), "-p", "process.versions.node + ' ' + process.execPath")
	if err != nil {
		return Runtime{}, fmt.Errorf("this server needs Node.js: %w\n  next: install it, or set VET_NODE to its path", err)
	}
	version, node, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	npm, err := findNpm(node)
	if err != nil {
		return Runtime{}, err
	}
	return c.runtime(ctx, interpreter{
		name: "node", version: version, identity: []string{node, filepath.Join(npm, "package.json")},
		add: func(w *tree.Writer) ([]string, error) {
			errs := []error{
				w.CopyFile("usr/bin/node", node),
				// npmrc holds the host's settings, and perhaps its tokens.
				copyTree(w, "usr/lib/node_modules/npm", npm, "docs", "man", "npmrc", ".npmrc", "__pycache__"),
				w.Link("usr/bin/npm", "../lib/node_modules/npm/bin/npm-cli.js"),
				w.Link("usr/bin/npx", "../lib/node_modules/npm/bin/npx-cli.js"),
			}
			// Debian's own build keeps parts of Node and of npm here.
			if shared := "/usr/share/nodejs"; strings.HasPrefix(npm, shared) {
				errs = append(errs, copyTree(w, shared[1:], shared, "npmrc"))
			}
			return []string{node}, errors.Join(errs...)
		},
	}, programs)
}

func findNpm(node string) (string, error) {
	candidates := []string{filepath.Join(node, "../../lib/node_modules/npm")}
	if program, err := exec.LookPath("npm"); err == nil {
		if script, err := filepath.EvalSymlinks(program); err == nil {
			candidates = append(candidates, filepath.Join(script, "../.."))
		}
	}
	for _, dir := range candidates {
		if fileExists(filepath.Join(dir, "bin/npm-cli.js")) {
			return dir, nil
		}
	}
	return "", fmt.Errorf("npm was not found beside %s or on the PATH\n  next: install npm", node)
}
