package build

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
)

type language string

const (
	noLanguage     language = ""
	goLanguage     language = "go"
	pythonLanguage language = "python"
	nodeLanguage   language = "node"
)

// languageSigns says how each language is recognised. Where two show signs of equal weight, the earlier wins.
var languageSigns = []struct {
	language     language
	launchers    []string // first words of a command that mean this language
	projectFiles []string // files that say so outright
	sourceFiles  []string // files that only suggest it
}{
	{
		language:     goLanguage,
		launchers:    []string{"go"},
		projectFiles: []string{"go.mod"},
		sourceFiles:  []string{"*.go"},
	},
	{
		language:     pythonLanguage,
		launchers:    []string{"python", "uv", "uvx", "poetry", "fastmcp", "mcp"},
		projectFiles: []string{"pyproject.toml", "setup.py", "server.py", "main.py", "requirements.txt"},
		sourceFiles:  []string{"*.py", "src/*.py"},
	},
	{
		language:     nodeLanguage,
		launchers:    []string{"node", "npm", "npx", "tsx", "ts-node", "yarn", "pnpm"},
		projectFiles: []string{"package.json"},
		sourceFiles:  []string{"*.[jt]s", "*.[mc][jt]s", "src/*.[jt]s"},
	},
}

// ErrNoServer says that a folder holds nothing that Folder can build.
var ErrNoServer = errors.New("the folder holds no Node, Python or Go server\n" +
	"  next: point vet at the folder with package.json, pyproject.toml, server.py, go.mod or a Dockerfile, " +
	"or add a vet.yaml with a command")

// Folder builds the source tree that is in App.
func (j *Job) Folder(ctx context.Context) (Result, error) {
	member, err := j.App.sub(j.Member)
	if err != nil {
		return Result{}, err
	}
	defer member.Close()
	command := j.Manifest.Command
	if modules := member.glob("*.wasm"); len(command) == 0 && len(modules) == 1 && !member.HasCode() {
		command = modules
	}
	if len(command) > 0 && isWasm(command[0]) {
		return j.Wasm(command)
	}
	switch member.language(command) {
	case goLanguage:
		return j.goFolder(ctx)
	case pythonLanguage:
		return j.pythonFolder(ctx)
	case nodeLanguage:
		return j.nodeFolder(ctx)
	}
	if len(command) == 0 {
		return Result{}, ErrNoServer
	}
	b, err := j.onBareRuntime(ctx)
	if err != nil {
		return Result{}, err
	}
	return b.asItIs(command), nil
}

// HasCode reports whether the folder holds code in a language that can be built.
func (a App) HasCode() bool { return a.language(nil) != noLanguage }

// language tells the folder's language by the manifest's command, or else by its project files, or else by its
// source files.
func (a App) language(command []string) language {
	launcher := a.launcher(command)
	for _, signs := range languageSigns {
		if slices.Contains(signs.launchers, launcher) {
			return signs.language
		}
	}
	for _, signs := range languageSigns {
		if len(a.glob(signs.projectFiles...)) > 0 {
			return signs.language
		}
	}
	for _, signs := range languageSigns {
		if len(a.glob(signs.sourceFiles...)) > 0 {
			return signs.language
		}
	}
	return noLanguage
}

// launcher returns the program that starts the server, with no folder or version: python for /usr/bin/python3.12.
func (a App) launcher(command []string) string {
	if len(command) > 0 {
		return strings.TrimRight(path.Base(command[0]), "0123456789.")
	}
	// A stray script in another language does not outweigh a program that package.json declares.
	if pkg, _ := a.nodePackage("."); pkg.bin() != "" && !a.has("go.mod") {
		return "node"
	}
	return ""
}
