// Package javascript lowers JavaScript and TypeScript, in a process of its own.
package javascript

import (
	"bytes"
	"errors"
	"io"
	"runtime/debug"
	"slices"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// Serve answers a syntax.Parser until its input ends.
func Serve(in io.Reader, out io.Writer) error {
	// Endless nesting is to end this process before it ends the sandbox.
	debug.SetMaxStack(64 << 20)
	debug.SetMemoryLimit(400 << 20)
	js.NestedExprLimit, js.NestedStmtLimit = syntax.MaxDepth, syntax.MaxDepth
	return syntax.Serve(in, out, lower)
}

var loaders = map[syntax.Language][]api.Loader{syntax.JavaScript: {api.LoaderJSX}, syntax.TypeScript: {api.LoaderTS, api.LoaderTSX}}

func lower(language syntax.Language, source []byte) (*syntax.Node, error) {
	if language != syntax.TypeScript {
		if tree, err := lowerPlain(source); err == nil {
			return tree, nil
		}
	}
	for _, loader := range loaders[language] {
		result := api.Transform(string(source), api.TransformOptions{
			Loader: loader, Target: api.ES2022, Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude,
			Sourcefile: "source", LegalComments: api.LegalCommentsNone, LogLevel: api.LogLevelSilent,
		})
		if len(result.Errors) > 0 {
			continue
		}
		tree, err := lowerPlain(result.Code)
		if err != nil {
			return nil, errors.New("it has syntax that vet cannot read")
		}
		moveToSource(tree, source, result)
		return tree, nil
	}
	return nil, syntax.ErrCannotRun
}

func lowerPlain(source []byte) (*syntax.Node, error) {
	source = slices.Grow(source, 1)
	if bytes.HasPrefix(source, []byte("#!")) {
		copy(source, "//")
	}
	// Inline allows a return outside any function, as CommonJS does.
	module, err := js.Parse(parse.NewInputBytes(source), js.Options{Inline: true})
	if err != nil {
		if module, err = js.Parse(parse.NewInputBytes(source), js.Options{}); err != nil {
			return nil, err
		}
	}
	l := &lowering{source: source, names: map[*js.Var]string{}, this: "this"}
	for _, v := range module.Declared {
		l.names[v] = unescape(v.Data)
	}
	return l.block(module.List), nil
}

// moveToSource turns offsets in esbuild's output, which is ASCII, into offsets in its input.
func moveToSource(tree *syntax.Node, source []byte, result api.TransformResult) {
	positions, err := sourcemap.Parse("", result.Map)
	if err != nil {
		return // only types were in it
	}
	generated, original := lineStarts(result.Code), lineStarts(source)
	var move func(n *syntax.Node)
	move = func(n *syntax.Node) {
		if n.Offset != 0 {
			line, _ := slices.BinarySearch(generated, int(n.Offset)+1)
			_, _, line, column, ok := positions.Source(line, int(n.Offset)-generated[line-1])
			if n.At(0); ok && line >= 1 && line <= len(original) {
				n.At(original[line-1] + bytesIn(source[original[line-1]:], column))
			}
		}
		for _, kid := range n.Kids {
			move(kid)
		}
	}
	move(tree)
}

// bytesIn converts a column in UTF-16 units. Far into a long line it is not worth the time.
func bytesIn(line []byte, units int) int {
	const exact = 200
	if units <= exact {
		for at, r := range string(line[:min(len(line), 4*units)]) {
			if units <= 0 {
				return at
			}
			units -= utf16.RuneLen(r)
		}
	}
	return max(units, 0)
}

func lineStarts(text []byte) (starts []int) {
	at := 0
	for line := range bytes.Lines(text) {
		starts, at = append(starts, at), at+len(line)
	}
	return starts
}
