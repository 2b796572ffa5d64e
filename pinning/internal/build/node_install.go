package build

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/npmfile"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/reports"
)

const (
	npmProgram = "/usr/bin/npm"
	noGit      = "/usr/bin/false"
)

// npmFlags leave npm no way to run anything: git is how it would reach a dependency's prepare script.
// They are part of the key of a cached install.
var npmFlags = []string{
	"--ignore-scripts",
	"--git=" + noGit,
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

// installer has npm install one nodeInstall from the host's registry.
type installer struct {
	builder
	*nodeInstall
	registry  *proxy.Npm
	git       *gitPackages
	locked    map[string]npmfile.Locked // by NAME@VERSION
	originals map[string][]byte         // the files that were rewritten for npm
}

// newInstaller holds the registry to the job's pins, the project's own sources and its lock file.
func (b builder) newInstaller(install *nodeInstall, sources OwnSources) (*installer, error) {
	registry, err := proxy.NewNpm()
	if err != nil {
		return nil, err
	}
	all := newOwnSources()
	all.add(b.OwnSources)
	all.add(sources)
	registry.Withheld = all.Names
	registry.Origins = all.Registries
	in := &installer{builder: b, nodeInstall: install, registry: registry, originals: map[string][]byte{}}
	in.git = &gitPackages{lock: install.lock, byID: map[string]*gitPackage{}}
	in.holdToLock()
	return in, nil
}

// installPublished installs one package of the registry into an App that holds nothing else.
func (b builder) installPublished(ctx context.Context, spec string) (Installed, error) {
	empty := &nodeInstall{nodeResolver: newNodeResolver(b.App, nodeWorkspace{root: "."}), home: "."}
	in, err := b.newInstaller(empty, OwnSources{})
	if err != nil {
		return Installed{}, err
	}
	s := step{task: "install " + spec, command: npm("install", "--save-exact", spec), registry: in.registry}
	b.Progress(s.task)
	err = b.installOrReuse(ctx, wholeInstall{
		inputs:   fmt.Sprintf("%q %v", s.command, b.Pins),
		registry: in.registry,
		run:      func() error { return in.runNpm(ctx, s) },
	})
	if err := in.retry(ctx, s, err); err != nil {
		return Installed{}, err
	}
	return in.readInstalled()
}

// install installs the dependencies of submitted packages.
func (in *installer) install(ctx context.Context) (Installed, error) {
	scope := "--omit=dev"
	if in.needsBuild {
		scope = "--include=dev"
	}
	s := step{task: in.task("install", "dependencies"), command: npm("install", scope), registry: in.registry}
	if err := in.retry(ctx, s, in.runNpm(ctx, s)); err != nil {
		return Installed{}, err
	}
	return in.readInstalled()
}

// task returns "install its dependencies", or for a folder "install the dependencies of lib".
func (in *installer) task(verb, object string) string {
	if in.root == "." {
		return verb + " its " + object
	}
	return verb + " the " + object + " of " + safetext.Line(in.root)
}

func (in *installer) runNpm(ctx context.Context, s step) error {
	s.dir = inApp(in.root)
	s.mounts = append(in.git.mounts(), in.App.mount())
	_, err := in.run(ctx, s)
	return err
}

// noMatchingVersion captures the name in "No matching version found for @acme/lib@^2.".
var noMatchingVersion = regexp.MustCompile(`No matching version found for (@?[^@\s]+)@`)

// retry runs a step that ended with err again, for as long as there is a remedy. None is used twice.
func (in *installer) retry(ctx context.Context, s step, err error) error {
	for err != nil {
		output := failureOutput(err)
		unmatched := noMatchingVersion.FindStringSubmatch(output)
		missing := in.git.missingIn(output)
		switch {
		case strings.Contains(output, "ERESOLVE") && !slices.Contains(s.command, "--legacy-peer-deps"):
			// pnpm and yarn only warn of the peer conflicts that npm refuses.
			s.command = append(s.command, "--legacy-peer-deps")
		case unmatched != nil && in.registry.Locked[unmatched[1]] != nil && len(in.Pins) == 0:
			// The lock is older than a package.json. The report will say so.
			delete(in.registry.Locked, unmatched[1])
		case strings.Contains(output, noGit) && in.registry.Redirect == nil:
			// Some package needs a repository. Redirect is not always set, since it has all metadata decoded.
			in.registry.Redirect = in.redirect
			in.Decisions = slices.DeleteFunc(in.Decisions, isGitArchive)
		case missing != nil:
			if err := in.supply(ctx, missing); err != nil {
				return err
			}
		default:
			return err
		}
		err = in.runNpm(ctx, s)
	}
	return nil
}

// isGitArchive reports whether npm tried to download a commit from a git host, as it does before it asks git.
func isGitArchive(decision proxy.Decision) bool {
	return !decision.Allowed && strings.Contains(decision.Request, "tar.gz")
}

// removeBuildTools uninstalls the development dependencies, and returns what is left of installed.
// Its Lock still names them, since they shaped what was built.
func (in *installer) removeBuildTools(ctx context.Context, installed Installed) (Installed, error) {
	prune := step{task: in.task("remove", "build tools"), command: npm("prune", "--omit=dev", "--offline")}
	if err := in.runNpm(ctx, prune); err != nil {
		return Installed{}, err
	}
	remaining := in.App.installedNodePackages(in.root)
	installed.Dependencies = slices.DeleteFunc(installed.Dependencies, func(dependency reports.Package) bool {
		return !remaining[dependency.Name]
	})
	installed.Scripts = slices.DeleteFunc(installed.Scripts, func(script sandbox.Script) bool {
		return !in.App.has(relativeToApp(script.Dir + "/package.json"))
	})
	return installed, nil
}

// installedNodePackages returns the names in npm's own record of what is on disk.
func (a App) installedNodePackages(root string) map[string]bool {
	var record struct {
		Packages map[string]struct{ Name string }
	}
	_ = a.readJSON(path.Join(root, "node_modules/.package-lock.json"), &record) // there is none if nothing is installed
	names := map[string]bool{}
	for dir, entry := range record.Packages {
		name, _ := npmfile.NameInNodeModules(dir)
		names[cmp.Or(entry.Name, name)] = true
	}
	return names
}
