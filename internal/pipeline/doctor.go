package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/policy"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/workdir"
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
	try("policy", true, func() (string, error) {
		p, err := loadPolicy()
		return fmt.Sprintf("reject at %s, review at %s", p.RejectAt, p.ReviewAt), err
	})
	try("sandbox", true, func() (string, error) { return trySandbox(ctx, home) })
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

// trySandbox really starts one, with vet-scan as its command.
func trySandbox(ctx context.Context, home Home) (string, error) {
	helper, err := findHelper()
	if err != nil {
		return "", err
	}
	empty, err := workdir.New(home.Work())
	if err != nil {
		return "", err
	}
	defer empty.Close()
	result, err := dynamic.Native{Journal: &journal{}}.Run(ctx, sandbox.Spec{
		Layers: []string{empty.Path}, Command: []string{sandbox.Helper, "ready"}, Dir: "/", Limits: policy.Default().Limits.ForBuild(),
		Mounts: []sandbox.Mount{{Host: helper, Path: sandbox.Helper}},
	})
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n  next:")
		return "", fmt.Errorf("%s\n  next: %s", cause, sandboxAdvice())
	}
	if !result.Succeeded() {
		return "", fmt.Errorf("vet-scan %s inside it%s\n  next: build it with make build, which links it statically", result.Ending, safetext.Quote(result.Stderr, 3))
	}
	return "native: it started, and ran vet-scan", nil
}

func sandboxAdvice() string {
	for _, setting := range []struct{ file, blocking, advice string }{
		{"kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor restricts user namespaces; give vet a profile with the userns rule, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"},
		{"kernel/unprivileged_userns_clone", "0", "user namespaces are off; run: sudo sysctl kernel.unprivileged_userns_clone=1"},
		{"user/max_user_namespaces", "0", "user namespaces are off; run: sudo sysctl user.max_user_namespaces=10000"},
	} {
		if value, _ := os.ReadFile("/proc/sys/" + setting.file); strings.TrimSpace(string(value)) == setting.blocking {
			return setting.advice
		}
	}
	return "vet needs Linux 5.14 or later with user namespaces; inside a container, its seccomp profile must allow them and /proc must be unmasked"
}
