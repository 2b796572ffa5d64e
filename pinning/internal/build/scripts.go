package build

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
)

// maxKeptScripts is as many as the harness runs. It makes a gap of any more.
const maxKeptScripts = 40

// installEvents are those of npm's events whose scripts are kept, in the order in which they come.
var installEvents = []string{"preinstall", "install", "postinstall"}

// npmToolsPath is where a script finds the programs that npm would put on its PATH.
const npmToolsPath = "/opt/npm-tools"

// nodeGypProgram starts the node-gyp that came with the runtime's npm.
const nodeGypProgram = `#!/bin/sh
npm=$(dirname "$(readlink -f "$(command -v npm)")")
exec node "$(node -p 'require.resolve("node-gyp/bin/node-gyp.js", {paths: [process.argv[1]]})' "$npm")" "$@"
`

// ScriptFailure is an install script that did not succeed. What it had written is undone.
type ScriptFailure struct {
	Message  string // with its last output, and what to do next
	Required bool   // it builds a native module without which npm's own install would have failed
}

// ScriptsOutcome is how a server's install scripts went.
type ScriptsOutcome struct {
	Failures      []ScriptFailure
	BuiltRequired bool // one built a native module without which npm's own install would have failed
}

// KeptScripts returns those of a server's scripts that RunScripts runs, in the order of an install: every package's
// for one event before any for the next, a dependency's before those of the package above it, and the folder's last.
func KeptScripts(all []sandbox.Script) []sandbox.Script {
	scripts := slices.DeleteFunc(slices.Clone(all), func(script sandbox.Script) bool { return eventOf(script) < 0 })
	rank := func(script sandbox.Script) []int {
		depth := strings.Count(script.Dir, "/node_modules/")
		if depth == 0 {
			return []int{len(installEvents) + eventOf(script)}
		}
		return []int{eventOf(script), -depth}
	}
	slices.SortStableFunc(scripts, func(a, b sandbox.Script) int { return slices.Compare(rank(a), rank(b)) })
	return scripts[:min(len(scripts), maxKeptScripts)]
}

// eventOf returns the position of a script's event in installEvents, or -1.
func eventOf(script sandbox.Script) int {
	return slices.IndexFunc(installEvents, func(event string) bool {
		return slices.Contains(script.Env, "npm_lifecycle_event="+event)
	})
}

// folderOf returns the folder of a script's package, relative to App.
func folderOf(script sandbox.Script) string { return relativeToApp(script.Dir + "/") }

// BuildsRequiredModule reports whether a script is that of a package which is no optional dependency, and has the
// source of a native module but no such module for Linux.
func (a App) BuildsRequiredModule(script sandbox.Script) bool {
	dir := folderOf(script)
	if !a.has(path.Join(dir, "binding.gyp")) || hasOwnFile(a.FS(), dir, a.isLinuxModule) {
		return false
	}
	var record struct {
		Packages map[string]struct{ Optional bool }
	}
	_ = a.readJSON("node_modules/.package-lock.json", &record) // there is none if nothing is installed
	return !record.Packages[dir].Optional
}

func (a App) isLinuxModule(name string) bool {
	if path.Ext(name) != ".node" {
		return false
	}
	file, err := a.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	const magic = "\x7fELF"
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return string(start) == magic
}

// RunScripts runs npm's install scripts in App, each watched, and leaves there what those that succeed have made.
func (j *Job) RunScripts(
	ctx context.Context, runtime snapshot.Runtime, scripts []sandbox.Script,
) (ScriptsOutcome, error) {
	b := builder{Job: j, runtime: runtime}
	tools, err := b.writeNpmTools()
	if err != nil {
		return ScriptsOutcome{}, err
	}
	// These are told before any script has run, since one could change the answer.
	required := map[string]bool{}
	for _, script := range scripts {
		required[script.Dir] = j.App.BuildsRequiredModule(script)
	}
	var outcome ScriptsOutcome
	failed := map[string]bool{} // npm runs no more scripts of a package once one has failed
	for _, script := range scripts {
		if failed[script.Dir] {
			continue
		}
		message, err := b.runOrUndo(ctx, script, tools)
		if err != nil {
			return ScriptsOutcome{}, err
		}
		isUnbuilt := required[script.Dir] && j.App.BuildsRequiredModule(script)
		if required[script.Dir] && !isUnbuilt {
			outcome.BuiltRequired = true
		}
		if message != "" {
			failed[script.Dir] = true
			outcome.Failures = append(outcome.Failures, ScriptFailure{Message: message, Required: isUnbuilt})
		}
	}
	return outcome, nil
}

// writeNpmTools returns the mount for npmToolsPath.
func (b builder) writeNpmTools() (sandbox.Mount, error) {
	dir, err := b.Work.Sub("npm-tools")
	if err != nil {
		return sandbox.Mount{}, err
	}
	w, err := tree.NewWriter(dir)
	if err != nil {
		return sandbox.Mount{}, err
	}
	defer w.Close()
	err = w.File("node-gyp", 0o755, int64(len(nodeGypProgram)), strings.NewReader(nodeGypProgram))
	return sandbox.Mount{Host: dir, Path: npmToolsPath}, err
}

// runOrUndo runs one script. If that fails, it puts the script's package back as it was, and returns why.
func (b builder) runOrUndo(ctx context.Context, script sandbox.Script, tools sandbox.Mount) (failure string, _ error) {
	dir := folderOf(script)
	backup, err := b.backUp(dir)
	if err != nil {
		return "", err
	}
	var compiler []string
	var lacking string
	if hasNativeSource(b.App.FS(), dir) {
		compiler, err = b.compilerLayers(ctx)
		lacking = toolAdvice(err) // it is run all the same, as it may have a module that is built already
		if err != nil && lacking == "" {
			return "", err
		}
	}
	b.Progress("running the " + script.Name + ", to keep what it makes")
	script.Mounts = []sandbox.Mount{b.App.mount(), tools}
	script.Env = append(slices.Clone(script.Env), "PATH="+scriptPath(script.Dir), "PYTHONDONTWRITEBYTECODE=1")
	result, err := b.runKept(ctx, script, compiler)
	if err != nil || result.Succeeded() {
		return "", err
	}
	return describeFailure(script, result, lacking), b.App.restore(dir, backup)
}

// scriptPath returns the PATH that npm gives a script in dir.
func scriptPath(dir string) string {
	var folders []string
	for ; dir != sandbox.App && dir != "/"; dir = path.Dir(dir) {
		if path.Base(dir) != "node_modules" {
			folders = append(folders, dir+"/node_modules/.bin")
		}
	}
	return strings.Join(append(folders, sandbox.Path, npmToolsPath), ":")
}

// describeFailure says how a script failed, and what to do. lacking is the advice on a tool that it went without.
func describeFailure(script sandbox.Script, result sandbox.Result, lacking string) string {
	output := string(result.Stdout) + "\n" + result.Stderr
	advice := developmentPackageAdvice(output)
	switch {
	case lacking != "":
		advice = lacking
	case result.Ending.HitLimit():
		advice = "next: if it really needs more, raise the build limits in the policy"
	case advice == "":
		advice = "next: a script has no network here, so what it would download must come as a package of the registry"
	}
	lines := slices.DeleteFunc(strings.Split(output, "\n"), isScriptChatter)
	quoted := safetext.Quote(strings.Join(lines, "\n"), 6)
	return fmt.Sprintf("the %s %s%s\n  %s", script.Name, result.Ending, quoted, advice)
}

// isScriptChatter reports whether a line is node-gyp's account of itself, or part of a stack trace.
func isScriptChatter(line string) bool {
	return strings.HasPrefix(line, "gyp info") || strings.HasPrefix(line, "gyp ERR!") ||
		strings.HasPrefix(line, "    at ")
}
