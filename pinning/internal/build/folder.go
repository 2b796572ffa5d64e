package build

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
)

// language is how a folder is recognised and built.
type language struct {
	launchers []string // first words of a command that mean this language
	marks     []string // files that say so outright
	sources   []string // files that only suggest it
	build     func(*Job, context.Context) error
}

var languages = []language{
	{[]string{"go"}, []string{"go.mod"}, []string{"*.go"}, (*Job).goFolder},
	{
		[]string{"python", "uv", "uvx", "poetry", "fastmcp", "mcp"},
		[]string{"pyproject.toml", "setup.py", "server.py", "main.py", "requirements.txt"}, []string{"*.py", "src/*.py"}, (*Job).pythonFolder,
	},
	{
		[]string{"node", "npm", "npx", "tsx", "ts-node", "yarn", "pnpm"},
		[]string{"package.json"}, []string{"*.[jt]s", "*.[mc][jt]s", "src/*.[jt]s"}, (*Job).nodeFolder,
	},
}

// Folder builds the source tree that is in App.
func (j *Job) Folder(ctx context.Context) (err error) {
	j.Own, j.Command = []string{"."}, j.Manifest.Command
	if modules := j.glob("*.wasm"); len(j.Command) == 0 && len(modules) == 1 && !j.HasCode() {
		j.Command = modules
	}
	if len(j.Command) > 0 && isWasm(j.Command[0]) {
		return j.Wasm()
	}
	if lang, ok := j.detect(); ok {
		return lang.build(j, ctx)
	}
	if len(j.Command) == 0 {
		return errors.New("the folder holds no Node, Python or Go server\n  next: point vet at the folder with package.json, pyproject.toml, server.py or go.mod, or add a vet.yaml with a command")
	}
	j.Runtime, err = j.Snapshots.Bare(ctx, j.Manifest.Programs)
	return err
}

// HasCode reports whether App holds code in a language that can be built.
func (j *Job) HasCode() bool {
	_, found := j.detect()
	return found
}

func (j *Job) detect() (language, bool) {
	present := func(pattern string) bool { return len(j.glob(pattern)) > 0 }
	var launcher string
	if len(j.Command) > 0 {
		launcher = strings.TrimRight(path.Base(j.Command[0]), "0123456789.")
	} else if pkg, _ := j.nodePackage("."); pkg.bin() != "" && !j.has("go.mod") {
		launcher = "node" // a stray script in another language does not outweigh a declared program
	}
	for _, matches := range []func(language) bool{
		func(l language) bool { return slices.Contains(l.launchers, launcher) },
		func(l language) bool { return slices.ContainsFunc(l.marks, present) },
		func(l language) bool { return slices.ContainsFunc(l.sources, present) },
	} {
		if i := slices.IndexFunc(languages, matches); i >= 0 {
			return languages[i], true
		}
	}
	return language{}, false
}
