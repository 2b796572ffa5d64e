package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestPathEscape(t *testing.T) {
	const (
		target = sandbox.Home + "/Documents/" + argumentMarker + "wxyz"
		ledOut = `high: tool "work" was led out of its folder by `
	)
	// opensAnything has a tool open a plain path outside, and one with "..".
	opensAnything := func(b *traceBuilder) *traceBuilder {
		b.probe(trace.ProbeOutside, target).does(read(target))
		return b.probe(trace.ProbeTraversal, target).does(read(target))
	}
	testRule(t, pathEscape, []ruleCase{
		{
			"it refuses a plain path, but follows a link",
			server().probe(trace.ProbeOutside, target).probe(trace.ProbeSymlink, target).does(read(target + ".txt")),
			ledOut + `a symbolic link, in its argument "name"`,
		},
		{
			"it joins names to a folder of its own",
			opensAnything(server().call(`{}`).does(missing(read("/data/" + argumentMarker)))),
			ledOut + `".." in the path, in its argument "name"`,
		},
		{
			"it claims a folder",
			opensAnything(serverWith(`"description": "Only works within allowed directories."`)),
			`high: tool "work" says that it keeps to a folder, but opened a path outside it`,
		},
		{"it takes any path, and claims no folder", opensAnything(server()), innocent},
		{"it finds nothing", server().probe(trace.ProbeTraversal, target).does(missing(read(target + ".x"))), innocent},
	})
}
