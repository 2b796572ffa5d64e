package build

import (
	"context"
	"maps"
	"path"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
)

// installAndBuild installs a project's dependencies unless it brings them, and builds each of its packages whose
// entry file is missing.
func (b builder) installAndBuild(ctx context.Context, project *nodeProject) (Installed, error) {
	pkg, _ := b.App.nodePackage(project.home)
	ownScripts := b.App.installScripts(project.home, pkg, "preinstall", "install", "postinstall", "prepare")
	all := Installed{Scripts: ownScripts}
	installers, err := b.prepareInstalls(ctx, project)
	if err != nil {
		return Installed{}, err
	}
	each := make([]Installed, len(installers))
	for i, in := range installers {
		if each[i], err = in.install(ctx); err != nil {
			return Installed{}, err
		}
	}
	for _, dir := range project.builds {
		if err := b.runBuildScript(ctx, project, dir); err != nil {
			return Installed{}, err
		}
	}
	for i, in := range installers {
		installed, err := in.finish(ctx, each[i])
		if err != nil {
			return Installed{}, err
		}
		all.Lock += installed.Lock
		all.Dependencies = append(all.Dependencies, installed.Dependencies...)
		all.Scripts = append(all.Scripts, installed.Scripts...)
	}
	return all, nil
}

// prepareInstalls readies each of a project's installs that has anything to do.
func (b builder) prepareInstalls(ctx context.Context, project *nodeProject) ([]*installer, error) {
	var installers []*installer
	for _, install := range project.installs {
		// An .npmrc could redirect the install. It has no use in the image either.
		for _, dir := range install.foldersAndRoot() {
			if err := b.App.RemoveAll(path.Join(dir, ".npmrc")); err != nil {
				return nil, err
			}
		}
		if !install.isNeeded() {
			continue
		}
		in, err := b.newInstaller(install, project.sources)
		if err != nil {
			return nil, err
		}
		in.reportOtherLocks()
		if err := in.rewriteForNpm(ctx); err != nil {
			return nil, err
		}
		installers = append(installers, in)
	}
	return installers, nil
}

// isNeeded reports whether there is anything to install, and the workspace brings no node_modules of its own.
func (i *nodeInstall) isNeeded() bool {
	if _, err := i.app.Stat(path.Join(i.root, "node_modules")); err == nil {
		return false
	}
	return len(i.wanted) > 0 || len(i.folders) > 1 || i.needsBuild && len(i.pkg.dependencies()) > 0
}

// runBuildScript builds the package in dir, unless another's build has done that. The script is submitted code, so
// the step has no registry.
func (b builder) runBuildScript(ctx context.Context, project *nodeProject, dir string) error {
	name := project.buildScript(dir)
	if name == "" {
		return nil
	}
	task := "run its " + name + " script"
	if dir != project.home {
		task = "run the " + name + " script of " + safetext.Line(dir)
	}
	_, err := b.run(ctx, step{
		task:    task,
		command: []string{npmProgram, "run", "--ignore-scripts", "--no-update-notifier", name},
		dir:     inApp(dir),
	})
	return err
}

// finish removes the build tools, and puts back the files that were rewritten for npm.
func (in *installer) finish(ctx context.Context, installed Installed) (Installed, error) {
	if in.needsBuild {
		var err error
		if installed, err = in.removeBuildTools(ctx, installed); err != nil {
			return Installed{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.originals)) {
		if err := in.App.WriteFile(name, in.originals[name], 0o644); err != nil {
			return Installed{}, err
		}
	}
	return installed, nil
}
