package build

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
)

// NpmPackage installs a package of the registry. The version may be a tag or a range.
func (j *Job) NpmPackage(ctx context.Context, name, version string) (Result, error) {
	b, err := j.onNodeFor(ctx, name, version)
	if err != nil {
		return Result{}, err
	}
	if err := j.App.WriteFile("package.json", []byte(`{"name":"app","private":true}`+"\n"), 0o644); err != nil {
		return Result{}, err
	}
	spec := name + "@" + cmp.Or(version, "latest")
	installed, err := b.installPublished(ctx, spec)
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
	pkg, err := j.App.nodePackage(j.Member)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Result{}, err
	}
	project, err := j.App.readNodeServer(path.Clean(j.Member), j.Manifest.Command)
	if err != nil {
		return Result{}, err
	}
	installed, err := b.installAndBuild(ctx, project)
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
