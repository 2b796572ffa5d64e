package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
)

// Where a step sees the toolchain and its caches.
const (
	goRoot    = "/usr/local/go"
	goProgram = goRoot + "/bin/go"
	goModules = "/var/cache/go-modules"
	goCache   = "/var/cache/go-build"
)

// goBuilder is the Go toolchain, set up for one submission.
type goBuilder struct {
	builder
	toolchain snapshot.GoToolchain
	modules   string // this submission's own module cache
	registry  *proxy.Go
	project   *goProject
}

func (j *Job) newGoBuilder(ctx context.Context) (goBuilder, error) {
	b, err := j.onBareRuntime(ctx)
	if err != nil {
		return goBuilder{}, err
	}
	toolchain, err := j.Snapshots.Go(ctx)
	if err != nil {
		return goBuilder{}, err
	}
	modules, err := j.Work.Sub("modules")
	if err != nil {
		return goBuilder{}, err
	}
	registry, err := proxy.NewGo(toolchain.Settings.GOPROXY)
	if err != nil {
		return goBuilder{}, err
	}
	alone := &goProject{app: j.App, home: "."}
	return goBuilder{builder: b, toolchain: toolchain, modules: modules, registry: registry, project: alone}, nil
}

// env returns the toolchain's environment for a GOPROXY. It leaves no way to run submitted code: no cgo, no other
// toolchain, no version control.
func (g goBuilder) env(goproxy string) []string {
	modFlag := "-mod=mod"
	workFile := "off"
	if g.project.needsWorkspace() {
		modFlag = "-mod=readonly" // go refuses to change a workspace's modules, though it adds to its checksums
		workFile = inApp(g.project.workFile)
	}
	if g.project.isVendored() {
		modFlag = "-mod=vendor"
	}
	sumdb := "sum.golang.org"
	if g.toolchain.Settings.GOSUMDB == "off" || goproxy == "off" {
		sumdb = "off"
	}
	return []string{
		"GOROOT=" + goRoot,
		"GOMODCACHE=" + goModules,
		"GOCACHE=" + goCache,
		"GOPROXY=" + goproxy,
		"GOSUMDB=" + sumdb,
		"GONOSUMDB=" + g.toolchain.Settings.GONOSUMDB,
		"GOFLAGS=-trimpath -buildvcs=false -modcacherw " + modFlag,
		"CGO_ENABLED=0",
		"GOTOOLCHAIN=local",
		"GOVCS=*:off",
		"GOWORK=" + workFile,
		"GOTELEMETRY=off",
	}
}

// mounts returns the toolchain and its caches. The shared build cache lies under a throwaway layer, so that no
// submission can write to it.
func (g goBuilder) mounts(modulesAccess sandbox.Access) []sandbox.Mount {
	return []sandbox.Mount{
		{Host: g.toolchain.Root, Path: goRoot},
		{Host: g.modules, Path: goModules, Access: modulesAccess},
		{Host: g.toolchain.StdCache, Path: goCache, Access: sandbox.Throwaway},
	}
}

// runOnline runs a go command in the server's folder that may download modules, and returns what it prints.
func (g goBuilder) runOnline(ctx context.Context, task string, arguments ...string) (string, error) {
	return g.run(ctx, step{
		task:     task,
		command:  append([]string{goProgram}, arguments...),
		dir:      inApp(g.Member),
		env:      g.env(relayURL),
		mounts:   append(g.mounts(sandbox.Writable), g.App.mount()),
		registry: g.registry,
	})
}

// runOffline runs a go command in the server's folder with no proxy.
func (g goBuilder) runOffline(ctx context.Context, task string, arguments ...string) error {
	_, err := g.run(ctx, step{
		task:    task,
		command: append([]string{goProgram}, arguments...),
		dir:     inApp(g.Member),
		env:     g.env("off"),
		mounts:  append(g.mounts(sandbox.Writable), g.App.mount()),
	})
	return err
}

// compileStandardLibrary compiles those standard packages into the shared cache that are not there yet, in a
// sandbox that holds nothing of the submission.
func (g goBuilder) compileStandardLibrary(ctx context.Context, packages []string) error {
	var missing []string
	for _, name := range packages {
		_, err := os.Stat(g.compiledStamp(name))
		if err != nil && module.CheckImportPath(name) == nil {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	g.project = &goProject{app: g.App, home: "."} // the step cannot see the submission's go.work
	_, err := g.run(ctx, step{
		task:    "compile Go's standard library, once",
		command: append([]string{goProgram, "build", "-mod=vendor"}, missing...),
		dir:     goRoot + "/src",
		env:     g.env("off"),
		mounts: []sandbox.Mount{
			{Host: g.toolchain.Root, Path: goRoot},
			{Host: g.toolchain.StdCache, Path: goCache, Access: sandbox.Writable},
		},
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(g.stampFolder(), 0o755); err != nil {
		return err
	}
	for _, name := range missing {
		if err := os.WriteFile(g.compiledStamp(name), nil, 0o644); err != nil {
			return fmt.Errorf("note what the cache holds: %w", err)
		}
	}
	return nil
}

func (g goBuilder) stampFolder() string { return g.toolchain.StdCache + ".done" }

// compiledStamp returns the empty file that says that a standard package is in the shared cache.
func (g goBuilder) compiledStamp(name string) string {
	return filepath.Join(g.stampFolder(), strings.ReplaceAll(name, "/", "+"))
}
