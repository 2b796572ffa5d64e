package build

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// goOutput is where the program goes in App, unless the manifest expects it elsewhere.
const goOutput = ".bin/server"

// goFolder builds the Go module, or the loose Go files, in App.
func (j *Job) goFolder(ctx context.Context) (Result, error) {
	g, err := j.newGoBuilder(ctx)
	if err != nil {
		return Result{}, err
	}
	if g.project, err = j.App.readGoProject(path.Clean(j.Member)); err != nil {
		return Result{}, err
	}
	if err := g.project.replaceRequiredSiblings(); err != nil {
		return Result{}, err
	}
	g.project.sources.add(j.OwnSources)
	g.registry.Withheld = g.project.sources.Names
	return g.build(ctx, "")
}

// GoModule builds a main package of a published module. It also returns the listing of the module's files.
func (j *Job) GoModule(ctx context.Context, packagePath, version string) (result Result, listing string, err error) {
	g, err := j.newGoBuilder(ctx)
	if err != nil {
		return Result{}, "", err
	}
	downloaded, err := g.downloadModuleOf(ctx, packagePath, cmp.Or(version, "latest"))
	if err != nil || downloaded.Dir == "" {
		return Result{}, "", err
	}
	onHost := filepath.Join(g.modules, strings.TrimPrefix(downloaded.Dir, goModules))
	if err := tree.CopyAll(onHost, j.App.Name()); err != nil {
		return Result{}, "", err
	}
	listing, err = tree.Listing(j.App.Name())
	if err != nil {
		return Result{}, "", err
	}
	result, err = g.build(ctx, packagePath)
	if err != nil {
		return Result{}, "", err
	}
	result.Version = downloaded.Version
	if packagePath != downloaded.Path {
		result.Name = path.Base(packagePath)
	}
	return result, listing, nil
}

// downloadedModule is what "go mod download -json" prints.
type downloadedModule struct{ Path, Version, Dir string }

// downloadModuleOf downloads the module that holds a package. Only the registry knows where the module's path ends
// and the package's begins, so it asks for ever shorter paths that have a slash. If it finds none, it returns the
// zero value, with the first error if there was one.
func (g goBuilder) downloadModuleOf(ctx context.Context, packagePath, version string) (downloadedModule, error) {
	var firstErr error
	for prefix := packagePath; strings.Contains(prefix, "/"); prefix = path.Dir(prefix) {
		out, err := g.runOnline(ctx, "download "+prefix, "mod", "download", "-json", prefix+"@"+version)
		if err != nil {
			if firstErr == nil {
				firstErr = err
			}
			continue
		}
		var downloaded downloadedModule
		if err := json.Unmarshal([]byte(out), &downloaded); err != nil {
			return downloadedModule{}, err
		}
		if downloaded.Dir != "" {
			return downloaded, nil
		}
	}
	return downloadedModule{}, firstErr
}

// build compiles a main package of the module in App: wanted, if that is one.
func (g goBuilder) build(ctx context.Context, wanted string) (Result, error) {
	name := moduleName(g.goModulePath())
	submittedSums := g.project.sums()
	if err := g.ensureGoMod(); err != nil {
		return Result{}, err
	}
	mainPackage, err := g.findMainPackage(ctx, wanted, name)
	if err != nil {
		return Result{}, err
	}
	imports, err := g.runOnline(ctx, "download its modules", "list", "-deps", "-f", importFormat, mainPackage)
	if err != nil {
		return Result{}, err
	}
	standard, dependencies := parseImports(imports)
	g.reportUnsummed(submittedSums, dependencies)
	command, output := goCommand(g.Manifest.Command)
	if command[0] == inApp(output) {
		output = path.Join(g.Member, output)
		command[0] = inApp(output)
	}
	result := Result{
		Name:       name,
		Runtime:    g.runtime,
		Command:    command,
		Own:        []string{"."},
		Installed:  Installed{Lock: g.project.sums(), Dependencies: dependencies},
		ScanMounts: g.mounts(sandbox.Throwaway),
		ScanEnv:    append(g.env("off"), "PATH="+goRoot+"/bin:/usr/bin", "VET_GO_MAIN="+mainPackage),
	}
	if g.project.home != "." {
		result.ScanEnv = append(result.ScanEnv, "VET_GO_MODULE="+inApp(g.project.home))
	}
	if err := g.compileStandardLibrary(ctx, standard); err != nil {
		return Result{}, err
	}
	if err := g.runOffline(ctx, "build it", "build", "-ldflags=-s -w", "-o", inApp(output), mainPackage); err != nil {
		return Result{}, err
	}
	return result, nil
}

// goModulePath returns the path that a go.mod in the server's folder declares, if there is one.
func (j *Job) goModulePath() string {
	return modfile.ModulePath([]byte(j.App.text(path.Join(j.Member, "go.mod"))))
}

// moduleName returns notes for example.test/acme/notes/v2.
func moduleName(modulePath string) string {
	withoutVersion, _, ok := module.SplitPathVersion(modulePath)
	if !ok || withoutVersion == "" {
		return ""
	}
	return path.Base(withoutVersion)
}

// ensureGoMod gives loose Go files a go.mod for the host's version of Go.
func (g goBuilder) ensureGoMod() error {
	if g.App.has(path.Join(g.project.home, "go.mod")) {
		return nil
	}
	version := strings.TrimPrefix(strings.Fields(g.toolchain.Settings.GOVERSION)[0], "go")
	return g.App.WriteFile("go.mod", []byte("module server\n\ngo "+version+"\n"), 0o644)
}

// findMainPackage returns the import path of the program to build: wanted, or else the module's root, or else the
// one whose name is most like that of a server called name.
func (g goBuilder) findMainPackage(ctx context.Context, wanted, name string) (string, error) {
	const onlyMain = `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`
	pattern := mainPackagePattern(g.Manifest.Command)
	out, err := g.runOnline(ctx, "find its main package", "list", "-e", "-find", "-f", onlyMain, pattern)
	if err != nil {
		return "", err
	}
	mains := strings.Fields(out)
	if len(mains) == 0 {
		return "", errors.New("the Go module has no main package\n" +
			"  next: submit the folder or package that holds the server's func main")
	}
	for _, preferred := range []string{wanted, g.goModulePath()} {
		if slices.Contains(mains, preferred) {
			return preferred, nil
		}
	}
	byProgram := map[string]string{}
	for _, importPath := range slices.Backward(mains) { // so that the first of two namesakes stays
		byProgram[path.Base(importPath)] = importPath
	}
	return byProgram[chooseProgram(slices.Collect(maps.Keys(byProgram)), name)], nil
}

// mainPackagePattern returns where to look for the program: where a "go run" command points, or else everywhere.
func mainPackagePattern(command []string) string {
	if len(command) < 3 || command[0] != "go" || command[1] != "run" {
		return "./..."
	}
	target := path.Clean(command[2])
	if path.Ext(target) == ".go" {
		return "./" + path.Dir(command[2])
	}
	return "./" + target
}

// importFormat has go list print "PACKAGE" for the standard library, and "MODULE VERSION SUM ." for all else.
// The server's own module and local replacements have no version or sum, and the dot tells them from the former.
const importFormat = "{{if .Standard}}{{.ImportPath}}{{else}}{{with .Module}}{{with or .Replace .}}" +
	"{{.Path}} {{.Version}} {{.Sum}} .{{end}}{{end}}{{end}}"

// parseImports reads lines in importFormat. A module comes once for each of its packages.
func parseImports(listed string) (standard []string, dependencies []reports.Package) {
	for line := range strings.Lines(listed) {
		fields := strings.Fields(line)
		if len(fields) == 1 {
			standard = append(standard, fields[0])
		} else if len(fields) > 2 {
			dependencies = append(dependencies, reports.Package{
				Ecosystem: reports.Go,
				Name:      fields[0],
				Version:   fields[1],
				Hash:      strings.TrimSuffix(fields[2], "."), // a vendored module has no sum
			})
		}
	}
	return standard, dependencies
}

// goCommand returns the command that starts the built program, given the manifest's, and where in App the program
// must go for that command to find it.
func goCommand(declared []string) (command []string, output string) {
	if len(declared) == 0 {
		return []string{inApp(goOutput)}, goOutput
	}
	if len(declared) > 2 && declared[0] == "go" { // go run PACKAGE_OR_FILES ARGUMENTS
		isGoFile := func(word string) bool { return path.Ext(word) == ".go" }
		arguments := slices.DeleteFunc(slices.Clone(declared[3:]), isGoFile)
		return append([]string{inApp(goOutput)}, arguments...), goOutput
	}
	program := relativeToApp(declared[0])
	isShellOrScript := strings.HasSuffix(declared[0], "sh")
	if !filepath.IsLocal(program) || isShellOrScript {
		return declared, goOutput
	}
	return append([]string{inApp(program)}, declared[1:]...), program
}
