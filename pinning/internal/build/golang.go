package build

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

const (
	goRoot     = "/usr/local/go"
	goProgram  = goRoot + "/bin/go"
	goModules  = "/var/cache/go-modules"
	goCache    = "/var/cache/go-build"
	goExecFile = ".bin/server"
)

// goBuild is the Go toolchain, set up for one submission.
type goBuild struct {
	*Job
	toolchain snapshot.GoToolchain
	modules   string // this submission's own module cache
	registry  *proxy.Go
}

func (j *Job) newGoBuild(ctx context.Context) (g *goBuild, err error) {
	g = &goBuild{Job: j}
	if j.Runtime, err = j.Snapshots.Bare(ctx, j.Manifest.Programs); err != nil {
		return nil, err
	}
	if g.toolchain, err = j.Snapshots.Go(ctx); err != nil {
		return nil, err
	}
	if g.modules, err = j.Work.Sub("modules"); err != nil {
		return nil, err
	}
	g.registry, err = proxy.NewGo(g.toolchain.Settings.GOPROXY)
	return g, err
}

// env leaves the toolchain no way to run submitted code: no cgo, no other toolchain, no version control.
func (g *goBuild) env(goproxy string) []string {
	flags, sumdb := "-mod=mod", "sum.golang.org"
	if g.has("vendor/modules.txt") {
		flags = "-mod=vendor"
	}
	if g.toolchain.Settings.GOSUMDB == "off" || goproxy == "off" {
		sumdb = "off"
	}
	return []string{
		"GOROOT=" + goRoot, "GOMODCACHE=" + goModules, "GOCACHE=" + goCache, "GOPROXY=" + goproxy, "GOSUMDB=" + sumdb,
		"GONOSUMDB=" + g.toolchain.Settings.GONOSUMDB, "GOFLAGS=-trimpath -buildvcs=false -modcacherw " + flags,
		"CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOVCS=*:off", "GOWORK=off", "GOTELEMETRY=off",
	}
}

// mounts shows the shared cache under a throwaway layer, so that no submission can write to it.
func (g *goBuild) mounts(modules sandbox.Access) []sandbox.Mount {
	return []sandbox.Mount{
		{Host: g.toolchain.Root, Path: goRoot}, {Host: g.modules, Path: goModules, Access: modules},
		{Host: g.toolchain.StdCache, Path: goCache, Access: sandbox.Throwaway},
	}
}

func (g *goBuild) download(ctx context.Context, task string, arguments ...string) (string, error) {
	return g.run(ctx, step{
		task: task, command: append([]string{goProgram}, arguments...), env: g.env(relayURL),
		mounts: append(g.mounts(sandbox.Writable), g.appMount()), registry: g.registry,
	})
}

func (j *Job) goFolder(ctx context.Context) error {
	g, err := j.newGoBuild(ctx)
	if err != nil {
		return err
	}
	return g.build(ctx, "")
}

// GoModule builds a main package of a published module. It returns the listing of the module's files.
func (j *Job) GoModule(ctx context.Context, packagePath, version string) (listing string, err error) {
	g, err := j.newGoBuild(ctx)
	if err != nil {
		return "", err
	}
	var found struct{ Path, Version, Dir string }
	// Only the registry knows where the module's path ends and the package's begins.
	for prefix := packagePath; found.Dir == ""; prefix = path.Dir(prefix) {
		if !strings.Contains(prefix, "/") {
			return "", err
		}
		out, downloadErr := g.download(ctx, "download "+prefix, "mod", "download", "-json", prefix+"@"+cmp.Or(version, "latest"))
		if err = cmp.Or(err, downloadErr); downloadErr == nil {
			if err := json.Unmarshal([]byte(out), &found); err != nil {
				return "", err
			}
		}
	}
	w, err := tree.NewWriter(j.App.Name())
	if err != nil {
		return "", err
	}
	defer w.Close()
	if err := tree.Copy(w, "", filepath.Join(g.modules, strings.TrimPrefix(found.Dir, goModules)), func(string, fs.DirEntry) bool { return false }); err != nil {
		return "", err
	}
	if listing, err = tree.Listing(j.App.Name()); err != nil {
		return "", err
	}
	j.Own, j.Command, j.Version = []string{"."}, j.Manifest.Command, found.Version
	if err := g.build(ctx, packagePath); err != nil {
		return "", err
	}
	if packagePath != found.Path {
		j.Name = path.Base(packagePath)
	}
	return listing, nil
}

func (g *goBuild) build(ctx context.Context, wanted string) error {
	if !g.has("go.mod") {
		version := strings.TrimPrefix(strings.Fields(g.toolchain.Settings.GOVERSION)[0], "go")
		if err := g.App.WriteFile("go.mod", []byte("module server\n\ngo "+version+"\n"), 0o644); err != nil {
			return err
		}
	} else if prefix, _, ok := module.SplitPathVersion(modfile.ModulePath([]byte(g.text("go.mod")))); ok && prefix != "" {
		g.Name = path.Base(prefix)
	}
	target, err := g.mainPackage(ctx, wanted)
	if err != nil {
		return err
	}
	const eachPackage = "{{if .Standard}}{{.ImportPath}}{{else}}{{with .Module}}{{with or .Replace .}}{{.Path}} {{.Version}} {{.Sum}} .{{end}}{{end}}{{end}}"
	listed, err := g.download(ctx, "download its modules", "list", "-deps", "-f", eachPackage, target)
	if err != nil {
		return err
	}
	var standard []string
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) == 1 {
			standard = append(standard, fields[0])
		} else if len(fields) > 2 {
			g.Dependencies = append(g.Dependencies, reports.Package{Ecosystem: reports.Go, Name: fields[0], Version: fields[1], Hash: strings.TrimSuffix(fields[2], ".")})
		}
	}
	g.Lock = g.text("go.sum")
	if err := g.warmCache(ctx, standard); err != nil {
		return err
	}
	output := g.settleCommand()
	g.ScanWith.Mounts, g.ScanWith.Env = g.mounts(sandbox.Throwaway), append(g.env("off"), "PATH="+goRoot+"/bin:/usr/bin", "VET_GO_MAIN="+target)
	_, err = g.run(ctx, step{
		task: "build it", command: []string{goProgram, "build", "-ldflags=-s -w", "-o", inApp(output), target}, env: g.env("off"),
		mounts: append(g.mounts(sandbox.Writable), g.appMount()),
	})
	return err
}

// mainPackage returns the import path of the program to build.
func (g *goBuild) mainPackage(ctx context.Context, wanted string) (string, error) {
	pattern := "./..."
	if c := g.Command; len(c) > 2 && c[0] == "go" && c[1] == "run" {
		if pattern = "./" + path.Clean(c[2]); path.Ext(pattern) == ".go" {
			pattern = "./" + path.Dir(c[2])
		}
	}
	out, err := g.download(ctx, "find its main package", "list", "-e", "-find", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, pattern)
	if err != nil {
		return "", err
	}
	mains := strings.Fields(out)
	for _, preferred := range []string{wanted, modfile.ModulePath([]byte(g.text("go.mod")))} {
		if slices.Contains(mains, preferred) {
			return preferred, nil
		}
	}
	if len(mains) == 0 {
		return "", errors.New("the Go module has no main package\n  next: submit the folder or package that holds the server's func main")
	}
	byName := map[string]string{}
	for _, main := range slices.Backward(mains) {
		byName[path.Base(main)] = main
	}
	return byName[chooseProgram(slices.Collect(maps.Keys(byName)), g.Name)], nil
}

// settleCommand returns where the program goes, which is where the manifest expects it.
func (g *goBuild) settleCommand() (output string) {
	switch c := g.Command; {
	case len(c) == 0:
		g.Command = []string{inApp(goExecFile)}
	case len(c) > 2 && c[0] == "go":
		arguments := slices.DeleteFunc(slices.Clone(c[3:]), func(word string) bool { return path.Ext(word) == ".go" })
		g.Command = append([]string{inApp(goExecFile)}, arguments...)
	case filepath.IsLocal(relativeToApp(c[0])) && !strings.HasSuffix(c[0], "sh"):
		g.Command = append([]string{inApp(relativeToApp(c[0]))}, c[1:]...)
		return relativeToApp(c[0])
	}
	return goExecFile
}

// warmCache compiles standard packages into the shared cache, in a sandbox that
// holds nothing of the submission.
func (g *goBuild) warmCache(ctx context.Context, packages []string) error {
	stamps := g.toolchain.StdCache + ".done"
	stamp := func(name string) string { return filepath.Join(stamps, strings.ReplaceAll(name, "/", "+")) }
	packages = slices.DeleteFunc(packages, func(name string) bool {
		_, err := os.Stat(stamp(name))
		return err == nil || module.CheckImportPath(name) != nil
	})
	if len(packages) == 0 {
		return nil
	}
	_, err := g.run(ctx, step{
		task: "compile Go's standard library, once", dir: goRoot + "/src", command: append([]string{goProgram, "build", "-mod=vendor"}, packages...), env: g.env("off"),
		mounts: []sandbox.Mount{{Host: g.toolchain.Root, Path: goRoot}, {Host: g.toolchain.StdCache, Path: goCache, Access: sandbox.Writable}},
	})
	if err = cmp.Or(err, os.MkdirAll(stamps, 0o755)); err != nil {
		return err
	}
	for _, name := range packages {
		if err := os.WriteFile(stamp(name), nil, 0o644); err != nil {
			return fmt.Errorf("note what the cache holds: %w", err)
		}
	}
	return nil
}
