package build

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/snapshot"
)

// maxMissingLibraries bounds what a submission can have copied from the host.
const maxMissingLibraries = 64

// listLibraries has the loader say what each native module under /app needs. With the shell as a further argument,
// ldd puts the name of a file before its list even if there is only one.
const listLibraries = `find /app -type f \( -name '*.node' -o -name '*.so' -o -name '*.so.*' \) -exec ldd /bin/sh {} +`

// notFound matches ldd's "\tlibsecret-1.so.0 => not found", and captures the name.
var notFound = regexp.MustCompile(`^\t(lib[\w.+-]+\.so[\d.]*) => not found`)

// MissingLibraries returns the shared libraries that the runtime lacks: those that the server failed to load, and
// whatever else is needed by the modules that need one of them, or by the files of App that scripts made. Other
// modules do not count, since packages bring them for platforms and features that are not in use.
func (j *Job) MissingLibraries(ctx context.Context, runtime snapshot.Runtime, failed, made []string) ([]string, error) {
	result, err := j.Sandbox.Run(ctx, sandbox.Spec{
		Task:    "list the libraries that its native code needs",
		Layers:  []string{runtime.Root},
		Mounts:  []sandbox.Mount{{Host: j.App.Name(), Path: sandbox.App}},
		Command: []string{"sh", "-c", listLibraries},
		Env:     []string{"PATH=/usr/bin:/bin"},
		Dir:     "/",
		Limits:  j.Limits,
	})
	if err != nil {
		return nil, err
	}
	// ldd fails on any file that is not for this platform, and still lists the rest.
	return chooseMissing(string(result.Stdout), failed, made), nil
}

// chooseMissing picks from ldd's listing what MissingLibraries returns.
func chooseMissing(listing string, failed, made []string) []string {
	lacks := map[string][]string{} // by the file, relative to App
	file := ""
	for line := range strings.Lines(listing) {
		if match := notFound.FindStringSubmatch(line); match != nil {
			lacks[file] = append(lacks[file], match[1])
		} else if heading, isHeading := strings.CutSuffix(line, ":\n"); isHeading {
			file = relativeToApp(heading)
		}
	}
	missing := slices.Clone(failed)
	hasFailed := func(name string) bool { return slices.Contains(failed, name) }
	for file, names := range lacks {
		if slices.Contains(made, file) || slices.ContainsFunc(names, hasFailed) {
			missing = append(missing, names...)
		}
	}
	slices.Sort(missing)
	missing = slices.Compact(missing)
	return missing[:min(len(missing), maxMissingLibraries)]
}
