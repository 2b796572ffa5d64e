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
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline/internal/journal"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// Check is one thing that vet needs of the machine.
type Check struct {
	Name     string `json:"name"`
	OK       bool   `json:"ok"`
	Required bool   `json:"required"`
	Detail   string `json:"detail"`
	Warning  string `json:"warning,omitempty"` // on something that works, but should be replaced
}

// optional returns the Check of something that was tried. Its detail is the error, if there is one.
func optional(name, detail string, err error) Check {
	if err != nil {
		return Check{Name: name, Detail: err.Error()}
	}
	return Check{Name: name, OK: true, Detail: detail}
}

func required(name, detail string, err error) Check {
	check := optional(name, detail, err)
	check.Required = true
	return check
}

// Doctor tries what a submission would need: the registry, the policy, each sandbox and each runtime.
func Doctor(
	ctx context.Context, home Home, loadPolicy func() (policy.Policy, error), open func() (*registry.Registry, error),
) []Check {
	detail, err := tryRegistry(ctx, home, open)
	checks := []Check{required("registry", detail, err)}

	inForce, err := loadPolicy()
	detail = fmt.Sprintf("reject at %s, review at %s", inForce.RejectAt, inForce.ReviewAt)
	checks = append(checks, required("policy", detail, err))
	if err != nil {
		inForce = policy.Default()
	}

	checks = append(checks, checkSandboxes(ctx, home, inForce)...)
	return append(checks,
		checkProgram(ctx, "Node servers", cmp.Or(os.Getenv("VET_NODE"), "node"), "--version"),
		checkProgram(ctx, "Python servers", cmp.Or(os.Getenv("VET_PYTHON"), "python3"), "-I", "-c", pythonVersions),
		checkProgram(ctx, "Go servers", "go", "version"),
		checkProgram(ctx, "git targets", "git", "--version"),
	)
}

const pythonVersions = "import pip, platform; print(platform.python_version(), 'with pip', pip.__version__)"

func tryRegistry(ctx context.Context, home Home, open func() (*registry.Registry, error)) (string, error) {
	r, err := open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	// Making a checkpoint shows that the private key can sign.
	if _, err := r.Checkpoint(ctx); err != nil {
		return "", err
	}
	if err := r.CheckForDamage(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, verified by %s", home, r.PublicKeyPath()), nil
}

// checkProgram asks a program for its version. neededFor says what cannot be vetted without it.
func checkProgram(ctx context.Context, neededFor, program string, args ...string) Check {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w; it is needed only for %s", err, neededFor)
	}
	return optional(filepath.Base(program), strings.TrimSpace(string(out)), err)
}

// checkSandboxes tries the sandbox that a submission would get, which is required, and then every kind.
func checkSandboxes(ctx context.Context, home Home, inForce policy.Policy) []Check {
	own := CheckSandbox(ctx, home, inForce)
	own.Name = "sandbox"
	own.Required = true
	checks := []Check{own}
	for _, kind := range sandbox.Kinds {
		checks = append(checks, checkSandbox(ctx, home, inForce, kind))
	}
	return checks
}

// CheckSandbox tries the sandbox that a submission would get.
func CheckSandbox(ctx context.Context, home Home, inForce policy.Policy) Check {
	return checkSandbox(ctx, home, inForce, "")
}

// checkSandbox tries a kind of sandbox, or with none, the policy's.
func checkSandbox(ctx context.Context, home Home, inForce policy.Policy, kind string) Check {
	work, err := workdir.New(home.Work())
	if err != nil {
		return optional(kind, "", err)
	}
	defer work.Close()
	available := newSandboxes(inForce, "", work, journal.Discarding())
	defer available.close()
	opened, err := available.open(ctx, kind)
	if err != nil {
		return optional(kind, "", err)
	}
	detail, err := trySandbox(ctx, opened, inForce.Limits)
	check := optional(kind, detail, err)
	check.Warning = opened.Outdated()
	return check
}

// trySandbox runs vet-scan in a sandbox, if its kind runs scans.
func trySandbox(ctx context.Context, opened *dynamic.Sandbox, limits policy.Limits) (string, error) {
	detail := fmt.Sprintf("%s started (%s; %s)", opened.Kind, opened.Detail(), opened.Strength())
	if opened.Kind == sandbox.MicroVM || opened.Kind == sandbox.Wasm {
		return detail, nil
	}
	helper, err := findHelper()
	if err != nil {
		return "", err
	}
	result, err := opened.Run(ctx, sandbox.Spec{
		Command: []string{sandbox.Helper, "ready"},
		Dir:     "/",
		Limits:  limits.ForBuild(),
		Mounts:  []sandbox.Mount{{Host: helper, Path: sandbox.Helper}},
	})
	if err != nil {
		return "", err
	}
	if !result.Succeeded() {
		return "", fmt.Errorf("vet-scan %s inside it%s\n  next: build it with make build, which links it statically",
			result.Ending, safetext.Quote(result.Stderr, 3))
	}
	return detail, nil
}
