package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/reports"
)

const npmProgram = "/usr/bin/npm"

// npmFlags leave npm no way to run anything: git is how it would reach a dependency's prepare script.
// They are part of the key of a cached install.
var npmFlags = []string{
	"--ignore-scripts",
	"--git=/usr/bin/false",
	"--script-shell=/usr/bin/false",
	"--registry=" + relayURL,
	"--replace-registry-host=always",
	"--omit-lockfile-registry-resolved",
	"--no-audit",
	"--no-fund",
	"--no-update-notifier",
	"--fetch-retries=1",
	"--fetch-retry-mintimeout=200",
	"--loglevel=error",
}

func npm(subcommand string, arguments ...string) []string {
	return slices.Concat([]string{npmProgram}, npmFlags, []string{subcommand}, arguments)
}

// npmInstall is one run of npm install.
type npmInstall struct {
	task      string
	arguments []string
	reusable  bool // App holds nothing that was submitted, so the outcome may be cached
}

// installWithNpm installs into App from the host's registry, held to the job's pins and the folder's lock file.
func (b builder) installWithNpm(ctx context.Context, install npmInstall) (Installed, error) {
	registry, err := proxy.NewNpm()
	if err != nil {
		return Installed{}, err
	}
	locked, err := b.App.takeForeignLock(b.Pins)
	if err != nil {
		return Installed{}, err
	}
	registry.Locked = locked.versions()
	if err := b.checkDependencySources(); err != nil {
		return Installed{}, err
	}
	if err := b.runNpmInstall(ctx, install, registry); err != nil {
		return Installed{}, err
	}
	return b.readNpmLock(locked)
}

// checkDependencySources refuses a package.json that needs a dependency from a URL or a repository.
func (j *Job) checkDependencySources() error {
	pkg, _ := j.App.nodePackage(".")
	outside := pkg.outsideRegistry("dependencies")
	if len(outside) == 0 {
		return nil
	}
	j.refuse(outside)
	return fmt.Errorf("package.json depends on %s, which is not a registry package\n"+
		"  next: depend only on packages of the registry", outside[0])
}

func (b builder) runNpmInstall(ctx context.Context, install npmInstall, registry proxy.Registry) error {
	s := step{task: install.task, command: npm("install", install.arguments...), registry: registry}
	var err error
	if install.reusable {
		err = b.runOrReuse(ctx, s)
	} else {
		_, err = b.run(ctx, s)
	}
	if !strings.Contains(failureOutput(err), "ERESOLVE") {
		return err
	}
	// pnpm and yarn only warn of the peer conflicts that npm refuses.
	s.command = append(s.command, "--legacy-peer-deps")
	_, err = b.run(ctx, s)
	return err
}

// removeBuildTools uninstalls the development dependencies, and returns what is left of installed.
// Its Lock still names them, since they shaped what was built.
func (b builder) removeBuildTools(ctx context.Context, installed Installed) (Installed, error) {
	prune := step{task: "remove its build tools", command: npm("prune", "--omit=dev", "--offline")}
	if _, err := b.run(ctx, prune); err != nil {
		return Installed{}, err
	}
	remaining := b.App.installedNodePackages()
	installed.Dependencies = slices.DeleteFunc(installed.Dependencies, func(dependency reports.Package) bool {
		return !remaining[dependency.Name]
	})
	installed.Scripts = slices.DeleteFunc(installed.Scripts, func(script sandbox.Script) bool {
		return !b.App.has(relativeToApp(script.Dir + "/package.json"))
	})
	return installed, nil
}

// installedNodePackages returns the names in npm's own record of what is on disk.
func (a App) installedNodePackages() map[string]bool {
	var record struct {
		Packages map[string]struct{ Name string }
	}
	_ = a.readJSON("node_modules/.package-lock.json", &record) // there is none if nothing is installed
	names := map[string]bool{}
	for dir, entry := range record.Packages {
		name, _ := nameInNodeModules(dir)
		names[cmp.Or(entry.Name, name)] = true
	}
	return names
}
