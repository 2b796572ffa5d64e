package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/reports"
)

// npmFlags leave npm no way to run anything: git is how it would reach a dependency's prepare script.
var npmFlags = []string{
	"--ignore-scripts", "--git=/usr/bin/false", "--script-shell=/usr/bin/false", "--registry=" + relayURL, "--replace-registry-host=always",
	"--omit-lockfile-registry-resolved", "--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retries=1", "--fetch-retry-mintimeout=200", "--loglevel=error",
}

func npm(arguments ...string) []string {
	return slices.Concat([]string{"/usr/bin/npm"}, npmFlags, arguments)
}

// NpmPackage installs a package of the registry. The version may be a tag or a range.
func (j *Job) NpmPackage(ctx context.Context, name, version string) (err error) {
	if j.Runtime, err = j.Snapshots.Node(ctx, j.Manifest.Programs); err != nil {
		return err
	}
	if err := j.App.WriteFile("package.json", []byte(`{"name":"app","private":true}`+"\n"), 0o644); err != nil {
		return err
	}
	spec := name + "@" + cmp.Or(version, "latest")
	if err := j.npmInstall(ctx, true, "install "+spec, "--save-exact", spec); err != nil {
		return err
	}
	dir := path.Join("node_modules", name)
	pkg, err := j.nodePackage(dir)
	if err != nil {
		return err
	}
	j.Name, j.Version, j.Description, j.Own = name, pkg.Version, pkg.Description, []string{dir}
	if j.Command = j.Manifest.Command; len(j.Command) == 0 {
		j.Command = j.nodeCommand(j.firstOf(path.Join(dir, pkg.bin()), path.Join(dir, pkg.Main), path.Join(dir, "index.js")))
	}
	return nil
}

func (j *Job) nodeFolder(ctx context.Context) (err error) {
	if j.Runtime, err = j.Snapshots.Node(ctx, j.Manifest.Programs); err != nil {
		return err
	}
	pkg, err := j.nodePackage(".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	j.Name, j.Version, j.Description = pkg.Name, pkg.Version, pkg.Description
	j.addNodeScripts(".", pkg, "preinstall", "install", "postinstall", "prepare")
	// The folder's own .npmrc could redirect the install. It has no use in the image either.
	if err := j.App.RemoveAll(".npmrc"); err != nil {
		return err
	}
	buildScript := ""
	if entry := j.declaredEntry(pkg); entry != "" && !j.has(entry) {
		buildScript = cmp.Or(pkg.script("build"), pkg.script("prepare"), pkg.script("compile"))
	}
	if err := j.installAndBuild(ctx, pkg, buildScript); err != nil {
		return err
	}
	return j.settleNodeCommand(ctx, pkg)
}

func (j *Job) installAndBuild(ctx context.Context, pkg nodePackage, buildScript string) error {
	_, vendorErr := j.App.Stat("node_modules")
	install := vendorErr != nil && (pkg.hasDependencies() || buildScript != "" && len(pkg.DevDependencies) > 0)
	if install {
		scope := "--omit=dev"
		if buildScript != "" {
			scope = "--include=dev"
		}
		if err := j.npmInstall(ctx, false, "install its dependencies", scope); err != nil {
			return err
		}
	}
	if buildScript == "" {
		return nil
	}
	if _, err := j.run(ctx, step{task: "run its " + buildScript + " script", command: []string{"/usr/bin/npm", "run", "--ignore-scripts", "--no-update-notifier", buildScript}}); err != nil || !install {
		return err
	}
	_, err := j.run(ctx, step{task: "remove its build tools", command: npm("prune", "--omit=dev", "--offline")})
	installed := j.installedNodePackages()
	j.Dependencies = slices.DeleteFunc(j.Dependencies, func(p reports.Package) bool { return !installed[p.Name] })
	j.Scripts = slices.DeleteFunc(j.Scripts, func(s sandbox.Script) bool { return !j.has(relativeToApp(s.Dir + "/package.json")) })
	return err
}

// installedNodePackages goes by npm's own record of what is on disk.
func (j *Job) installedNodePackages() map[string]bool {
	var record struct {
		Packages map[string]struct{ Name string }
	}
	_ = j.readJSON("node_modules/.package-lock.json", &record) // there is none if nothing is installed
	installed := map[string]bool{}
	for dir, entry := range record.Packages {
		_, name, _ := cutLast(dir, "node_modules/")
		installed[cmp.Or(entry.Name, name)] = true
	}
	return installed
}

func (j *Job) npmInstall(ctx context.Context, reusable bool, task string, arguments ...string) error {
	registry, err := proxy.NewNpm()
	if err != nil {
		return err
	}
	foreign, err := j.foreignNodeLock()
	if err != nil {
		return err
	}
	registry.Locked = foreign.versions()
	root, _ := j.nodePackage(".")
	if outside := root.outsideRegistry("dependencies"); len(outside) > 0 {
		j.refuse(outside)
		return fmt.Errorf("package.json depends on %s, which is not a registry package\n  next: depend only on packages of the registry", outside[0])
	}
	install := step{task: task, command: npm(append([]string{"install"}, arguments...)...), registry: registry}
	if reusable {
		err = j.runOrReuse(ctx, install)
	} else {
		_, err = j.run(ctx, install)
	}
	if strings.Contains(failureOutput(err), "ERESOLVE") {
		// pnpm and yarn only warn of the peer conflicts that npm refuses.
		install.command = append(install.command, "--legacy-peer-deps")
		_, err = j.run(ctx, install)
	}
	if err != nil {
		return err
	}
	return j.readNodeLock(foreign)
}

var scriptFile = regexp.MustCompile(`\.[mc]?[jt]sx?$`)

// declaredEntry is the file that the manifest or the package says to run.
func (j *Job) declaredEntry(pkg nodePackage) string {
	entry, _ := entryOf(j.launchWords(pkg))
	if entry == "" && len(j.Command) == 0 {
		entry = pkg.Main
	}
	if entry == "" {
		return ""
	}
	return relativeToApp(entry)
}

// launchWords returns the command as a person would type it in the folder.
func (j *Job) launchWords(pkg nodePackage) []string {
	words := j.Command
	switch {
	case len(words) > 1 && slices.Contains([]string{"npm", "yarn", "pnpm"}, words[0]):
		words, _ = shlex.Split(pkg.Scripts[words[len(words)-1]])
	case len(words) > 0:
	case pkg.bin() != "":
		words = []string{"node", pkg.bin()}
	default:
		words, _ = shlex.Split(pkg.Scripts["start"])
	}
	return words
}

// entryOf finds the script in a command such as "npx tsx src/index.ts --stdio".
func entryOf(words []string) (entry string, arguments []string) {
	for i, word := range words {
		if scriptFile.MatchString(word) && !strings.HasPrefix(word, "-") || i == 1 && len(words) == 2 && words[0] == "node" {
			return word, words[i+1:]
		}
	}
	return "", nil
}

func (j *Job) settleNodeCommand(ctx context.Context, pkg nodePackage) error {
	entry := j.declaredEntry(pkg)
	_, arguments := entryOf(j.launchWords(pkg))
	if len(j.Command) > 0 && !isTypeScript(entry) && (entry == "" || j.Command[0] == "node" || strings.Contains(j.Command[0], "/")) {
		return nil
	}
	candidates := []string{entry, entry + ".js"}
	stems := []string{"server", "index", "main", "src/server", "src/index", "src/main", "dist/index", "build/index"}
	if entry != "" { // never built, and no script to build it
		stems = append([]string{"src/" + scriptFile.ReplaceAllString(path.Base(entry), "")}, stems...)
	}
	for _, stem := range stems {
		candidates = append(candidates, stem+".js", stem+".mjs", stem+".cjs", stem+".ts", stem+".mts")
	}
	if entry = j.firstOf(candidates...); isTypeScript(entry) {
		var err error
		if entry, err = j.transpile(ctx, entry); err != nil {
			return err
		}
	}
	if entry != "" {
		j.Command = append(j.nodeCommand(entry), arguments...)
	}
	return nil
}

func isTypeScript(file string) bool {
	return slices.Contains([]string{".ts", ".mts", ".cts", ".tsx"}, path.Ext(file))
}

// transpile turns a TypeScript entry that has no build of its own into JavaScript.
func (j *Job) transpile(ctx context.Context, entry string) (string, error) {
	output := scriptFile.ReplaceAllString(entry, ".bundle.mjs")
	_, err := j.run(ctx, step{
		task: "compile its TypeScript", command: []string{sandbox.Helper, "transpile", inApp(entry), inApp(output)},
		mounts: []sandbox.Mount{j.appMount(), {Host: j.Helper, Path: sandbox.Helper}},
	})
	return output, err
}

func (j *Job) nodeCommand(entry string) []string {
	if entry == "" {
		return nil
	}
	if file, err := j.App.Open(entry); err == nil {
		defer file.Close()
		head := make([]byte, 64)
		_, _ = file.Read(head)
		firstLine, _, _ := strings.Cut(string(head), "\n")
		if strings.HasPrefix(firstLine, "\x7fELF") || strings.HasPrefix(firstLine, "#!") && !strings.Contains(firstLine, "node") && !scriptFile.MatchString(entry) {
			return []string{inApp(entry)}
		}
	}
	return []string{"node", inApp(entry)}
}

func (j *Job) addNodeScripts(dir string, pkg nodePackage, events ...string) {
	for _, event := range events {
		line := pkg.Scripts[event]
		if line == "" && event == "install" && pkg.Scripts["preinstall"] == "" && j.has(path.Join(dir, "binding.gyp")) {
			line = "node-gyp rebuild" // what npm runs unasked
		}
		if line != "" {
			j.Scripts = append(j.Scripts, sandbox.Script{
				Name: fmt.Sprintf("%s of %s", event, cmp.Or(pkg.Name, "the package")), Dir: inApp(dir), Command: []string{"sh", "-c", line},
				Env: []string{"npm_lifecycle_event=" + event, "npm_package_name=" + pkg.Name, "npm_package_version=" + pkg.Version, "INIT_CWD=" + sandbox.App},
			})
		}
	}
}
