package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/snapshot"
)

// compilerEnv points a build at the runtime's headers. It leaves out debugging data, which names temporary folders.
var compilerEnv = []string{
	"CC=gcc",
	"CXX=g++",
	"CPPFLAGS=-g0",
	"CPATH=" + snapshot.HeadersPath + "/include/python",
	"npm_config_nodedir=" + snapshot.HeadersPath,
	"JOBS=4",
}

// compilerLayers returns what goes under the runtime for a step that compiles native code, lowest first.
func (b builder) compilerLayers(ctx context.Context) ([]string, error) {
	compiler, err := b.Snapshots.Compiler(ctx)
	if err != nil {
		return nil, err
	}
	headers, err := b.Snapshots.Headers(ctx, b.runtime)
	if err != nil {
		return nil, err
	}
	if b.runtime.Name == "python" {
		return []string{compiler, headers}, nil
	}
	python, err := b.Snapshots.MachinePython(ctx) // node-gyp is written in it
	if err != nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("%w: node-gyp needs python3, with pip", snapshot.ErrNoCompiler))
	}
	return []string{python.Root, compiler, headers}, nil
}

// toolAdvice says what to install, if err is that the host lacks a tool for native code. Otherwise it returns nothing.
func toolAdvice(err error) string {
	switch {
	case errors.Is(err, snapshot.ErrNoCompiler):
		return err.Error() + "\n  next: " + snapshot.CompilerAdvice
	case errors.Is(err, snapshot.ErrNoHeaders):
		return err.Error() + "\n  next: " + snapshot.HeadersAdvice
	}
	return ""
}

// runKept runs a script whose output is kept, on the runtime with some layers under it. That one run is also the
// one that is watched, so a script cannot show one face to vetting and build with another.
func (b builder) runKept(ctx context.Context, script sandbox.Script, under []string) (sandbox.Result, error) {
	layers := append(slices.Clone(under), b.runtime.Root)
	script.Env = slices.Concat(stepEnv, script.Env)
	if len(under) > 0 {
		script.Env = append(script.Env, compilerEnv...)
	}
	if b.Watcher != nil {
		return b.Watcher.Watch(ctx, script, layers)
	}
	return b.Sandbox.Run(ctx, sandbox.Spec{
		Task:    "run the " + script.Name,
		Layers:  layers,
		Mounts:  script.Mounts,
		Command: script.Command,
		Env:     script.Env,
		Dir:     script.Dir,
		Limits:  b.Limits,
	})
}

// nativeSourceEndings are those of the files that only a compiler has a use for.
var nativeSourceEndings = []string{".gyp", ".c", ".cc", ".cpp", ".cxx", ".pyx"}

// hasNativeSource reports whether a package has C or C++ of its own.
func hasNativeSource(files fs.FS, dir string) bool {
	return hasOwnFile(files, dir, func(name string) bool {
		return slices.Contains(nativeSourceEndings, path.Ext(name))
	})
}

// hasOwnFile reports whether a regular file under dir, outside any node_modules below it, meets a condition.
func hasOwnFile(files fs.FS, dir string, matches func(name string) bool) bool {
	found := false
	_ = fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "node_modules":
			return fs.SkipDir
		case entry.Type().IsRegular() && matches(name):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// missingDevelopmentFile matches how pkg-config, gcc and ld say that a library's development package is absent.
// One group holds what they looked for.
var missingDevelopmentFile = regexp.MustCompile(`Package '?([\w.+-]+)'? was not found in the pkg-config|` +
	`fatal error: ([\w./+-]+\.h\w*): No such file|ld: cannot find (-l[\w.+-]+)`)

// developmentPackageAdvice says what to install for a build that printed output, or nothing if that does not tell.
func developmentPackageAdvice(output string) string {
	match := missingDevelopmentFile.FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	missing := safetext.Clip(match[1]+match[2]+match[3], 100)
	return "next: install the development package that has " + missing + " here, then submit again"
}
