package build

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
)

// NpmPackage installs a package of the registry. The version may be a tag or a range.
func (j *Job) NpmPackage(ctx context.Context, name, version string) (Result, error) {
	b, err := j.onNode(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := j.App.WriteFile("package.json", []byte(`{"name":"app","private":true}`+"\n"), 0o644); err != nil {
		return Result{}, err
	}
	spec := name + "@" + cmp.Or(version, "latest")
	installed, err := b.installWithNpm(ctx, npmInstall{
		task:      "install " + spec,
		arguments: []string{"--save-exact", spec},
		reusable:  true,
	})
	if err != nil {
		return Result{}, err
	}
	dir := path.Join("node_modules", name)
	pkg, err := j.App.nodePackage(dir)
	if err != nil {
		return Result{}, err
	}
	command := j.Manifest.Command
	if len(command) == 0 {
		entry := j.App.firstOf(path.Join(dir, pkg.bin()), path.Join(dir, pkg.main), path.Join(dir, "index.js"))
		command = j.App.commandForEntry(entry)
	}
	return Result{
		Name:        name,
		Version:     pkg.version,
		Description: pkg.description,
		Runtime:     b.runtime,
		Command:     command,
		Own:         []string{dir},
		Installed:   installed,
	}, nil
}

// nodeFolder builds the JavaScript or TypeScript server that is in App. It need not have a package.json.
func (j *Job) nodeFolder(ctx context.Context) (Result, error) {
	b, err := j.onNode(ctx)
	if err != nil {
		return Result{}, err
	}
	pkg, err := j.App.nodePackage(".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Result{}, err
	}
	installed, err := b.installAndBuild(ctx, pkg)
	if err != nil {
		return Result{}, err
	}
	command, err := b.nodeFolderCommand(ctx, pkg)
	if err != nil {
		return Result{}, err
	}
	return Result{
		Name:        pkg.name,
		Version:     pkg.version,
		Description: pkg.description,
		Runtime:     b.runtime,
		Command:     command,
		Own:         []string{"."},
		Installed:   installed,
	}, nil
}

// installAndBuild installs a folder's dependencies unless it brings them, and builds it if its entry file is missing.
func (b builder) installAndBuild(ctx context.Context, pkg nodePackage) (Installed, error) {
	ownScripts := b.App.installScripts(".", pkg, "preinstall", "install", "postinstall", "prepare")
	// The folder's own .npmrc could redirect the install. It has no use in the image either.
	if err := b.App.RemoveAll(".npmrc"); err != nil {
		return Installed{}, err
	}
	buildScript := b.App.neededBuildScript(pkg, b.Manifest.Command)
	needsBuild := buildScript != ""
	if !b.App.needsNpmInstall(pkg, needsBuild) {
		if !needsBuild {
			return Installed{Scripts: ownScripts}, nil
		}
		return Installed{Scripts: ownScripts}, b.runNpmScript(ctx, buildScript)
	}

	scope := "--omit=dev"
	if needsBuild {
		scope = "--include=dev"
	}
	installed, err := b.installWithNpm(ctx, npmInstall{task: "install its dependencies", arguments: []string{scope}})
	if err != nil {
		return Installed{}, err
	}
	installed.Scripts = slices.Concat(ownScripts, installed.Scripts)
	if !needsBuild {
		return installed, nil
	}
	if err := b.runNpmScript(ctx, buildScript); err != nil {
		return Installed{}, err
	}
	return b.removeBuildTools(ctx, installed)
}

// neededBuildScript returns the name of the script that makes the entry file, if that file is missing.
func (a App) neededBuildScript(pkg nodePackage, command []string) string {
	entry := declaredEntry(pkg, command)
	if entry == "" || a.has(entry) {
		return ""
	}
	for _, name := range []string{"build", "prepare", "compile"} {
		if pkg.scripts[name] != "" {
			return name
		}
	}
	return ""
}

// needsNpmInstall reports whether there is anything to install, and the folder brings no node_modules of its own.
func (a App) needsNpmInstall(pkg nodePackage, needsBuild bool) bool {
	if _, err := a.Stat("node_modules"); err == nil {
		return false
	}
	return pkg.hasDependencies() || needsBuild && len(pkg.devDependencies) > 0
}

// runNpmScript runs a script of package.json. That is submitted code, so the step has no registry.
func (b builder) runNpmScript(ctx context.Context, name string) error {
	_, err := b.run(ctx, step{
		task:    "run its " + name + " script",
		command: []string{npmProgram, "run", "--ignore-scripts", "--no-update-notifier", name},
	})
	return err
}
