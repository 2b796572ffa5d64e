// Package javascript lowers JavaScript and TypeScript, in a process of its own.
package javascript

import (
	"bytes"
	"errors"
	"io"
	"runtime/debug"
	"slices"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// Serve answers a syntax.Parser until its input ends.
func Serve(in io.Reader, out io.Writer) error {
	// Endless nesting is to end this process before it ends the sandbox.
	debug.SetMaxStack(64 << 20)
	debug.SetMemoryLimit(400 << 20)
	js.NestedExprLimit = syntax.MaxDepth
	js.NestedStmtLimit = syntax.MaxDepth
	return syntax.Serve(in, out, Lower)
}

// loaders holds the dialects that esbuild tries for a language, in order.
var loaders = map[syntax.Language][]api.Loader{
	syntax.JavaScript: {api.LoaderJSX},
	syntax.TypeScript: {api.LoaderTS, api.LoaderTSX},
}

// Lower lowers one file in this process, and may overwrite source. TypeScript and JSX go through esbuild first.
// Hostile source can crash or stall it, so a submission's files must go through a syntax.Parser.
func Lower(language syntax.Language, source []byte) (*syntax.Node, error) {
	if language != syntax.TypeScript {
		if tree, err := lowerPlain(source); err == nil {
			return tree, nil
		}
	}
	for _, loader := range loaders[language] {
		result := api.Transform(string(source), api.TransformOptions{
			Loader:         loader,
			Target:         api.ES2022,
			Sourcemap:      api.SourceMapExternal,
			SourcesContent: api.SourcesContentExclude,
			Sourcefile:     "source",
			LegalComments:  api.LegalCommentsNone,
			LogLevel:       api.LogLevelSilent,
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

// lowerPlain lowers standard JavaScript.
func lowerPlain(source []byte) (*syntax.Node, error) {
	// Without a spare byte the lexer would copy the source, and its tokens would not tell their offsets.
	source = slices.Grow(source, 1)
	if bytes.HasPrefix(source, []byte("#!")) {
		copy(source, "//")
	}
	// Inline allows a return outside any function, as CommonJS does.
	module, err := js.Parse(parse.NewInputBytes(source), js.Options{Inline: true})
	if err != nil {
		module, err = js.Parse(parse.NewInputBytes(source), js.Options{})
	}
	if err != nil {
		return nil, err
	}
	l := &lowering{source: source, names: map[*js.Var]string{}, this: "this"}
	for _, v := range module.Declared {
		l.names[v] = unescape(v.Data)
	}
	return l.statements(module.List), nil
}
