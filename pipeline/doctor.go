package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// Check is one thing that vet needs of the machine.
type Check struct {
	Name     string `json:"name"`
	OK       bool   `json:"ok"`
	Required bool   `json:"required"`
	Detail   string `json:"detail"`
}

// Doctor tries what a submission would need.
func Doctor(ctx context.Context, home Home, loadPolicy func() (policy.Policy, error), open func() (*registry.Registry, error)) []Check {
	var checks []Check
	try := func(name string, required bool, check func() (string, error)) {
		detail, err := check()
		if err != nil {
			detail = err.Error()
		}
		checks = append(checks, Check{name, err == nil, required, detail})
	}
	try("registry", true, func() (string, error) {
		r, err := open()
		if err != nil {
			return "", err
		}
		defer r.Close()
		_, err = r.Checkpoint(ctx) // which needs the private key
		return fmt.Sprintf("%s, verified by %s", home, r.PublicKeyPath()), err
	})
	inForce := policy.Default()
	try("policy", true, func() (string, error) {
		p, err := loadPolicy()
		if err == nil {
			inForce = p
		}
		return fmt.Sprintf("reject at %s, review at %s", p.RejectAt, p.ReviewAt), err
	})
	trySandboxes(ctx, home, inForce, try)
	for _, tool := range []struct {
		serves  string
		command []string
	}{
		{"Node servers", []string{cmp.Or(os.Getenv("VET_NODE"), "node"), "--version"}},
		{"Python servers", []string{cmp.Or(os.Getenv("VET_PYTHON"), "python3"), "-I", "-c", "import pip, platform; print(platform.python_version(), 'with pip', pip.__version__)"}},
		{"Go servers", []string{"go", "version"}},
		{"git targets", []string{"git", "--version"}},
	} {
		try(filepath.Base(tool.command[0]), false, func() (string, error) {
			cmd := exec.CommandContext(ctx, tool.command[0], tool.command[1:]...)
			cmd.Dir = "/"
			out, err := cmd.Output()
			if err != nil {
				return "", fmt.Errorf("%w; it is needed only for %s", err, tool.serves)
			}
			return strings.TrimSpace(string(out)), nil
		})
	}
	return checks
}

// trySandboxes tries the one that a submission would get, which is required, and then every other.
func trySandboxes(ctx context.Context, home Home, p policy.Policy, try func(string, bool, func() (string, error))) {
	work, err := workdir.New(home.Work())
	if err != nil {
		try("sandbox", true, func() (string, error) { return "", err })
		return
	}
	defer work.Close()
	boxes := newSandboxes(p, "", work, &journal{})
	defer boxes.close()
	try("sandbox", true, func() (string, error) { return boxes.tryKind(ctx, "") })
	for _, kind := range sandbox.Kinds {
		try(kind, false, func() (string, error) { return boxes.tryKind(ctx, kind) })
	}
}
