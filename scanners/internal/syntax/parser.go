package syntax

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"os/exec"
	"time"
)

// Language is how a file is to be read.
type Language byte

// The languages. MaybeJavaScript is for a file of any other name, which Node would still load.
const (
	JavaScript      Language = 'j'
	MaybeJavaScript Language = 'm'
	TypeScript      Language = 't'
	Python          Language = 'p'
	Go              Language = 'g'
)

// ErrCannotRun is for a file that the server's own runtime would refuse too.
var ErrCannotRun = errors.New("it cannot run here")

// parseTimeout is how long a child process may take over one file.
const parseTimeout = 60 * time.Second

//go:embed lower.py
var lowerPython string

// Parser reads source. JavaScript and Python are parsed in child processes,
// so that a file which crashes or stalls a parser costs only that file.
type Parser struct {
	Worker []string // a command that calls javascript.Serve
	Python string   // the server's own interpreter, if it has one
	Node   string   // the same

	javascript worker
	python     worker
}

// Parse lowers one file. It runs nothing of it.
func (p *Parser) Parse(ctx context.Context, language Language, source []byte) (*Node, error) {
	switch {
	case language == Go:
		return lowerGo(source)
	case language == Python && p.Python == "":
		return nil, ErrCannotRun
	case language == Python:
		// -I and -S keep the working folder, .pth files and sitecustomize out of the interpreter.
		command := []string{p.Python, "-I", "-S", "-B", "-W", "ignore", "-c", lowerPython}
		return p.python.parse(ctx, command, language, source)
	}
	tree, err := p.javascript.parse(ctx, p.Worker, language, source)
	if language == JavaScript && errors.Is(err, ErrCannotRun) && p.nodeAccepts(ctx, source) {
		return nil, errors.New("it has syntax that Node accepts and vet does not")
	}
	return tree, err
}

// nodeAccepts reports whether Node could run source. If Node does not answer in time, it is taken that it could.
func (p *Parser) nodeAccepts(ctx context.Context, source []byte) bool {
	if p.Node == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, parseTimeout)
	defer cancel()
	for _, system := range []string{"commonjs", "module"} {
		check := exec.CommandContext(ctx, p.Node, "--check", "--input-type="+system)
		check.Stdin = bytes.NewReader(source)
		check.Dir = "/"
		check.Env = []string{}
		if check.Run() == nil || ctx.Err() != nil {
			return true
		}
	}
	return false
}

// Close ends the child processes.
func (p *Parser) Close() {
	p.javascript.stop()
	p.python.stop()
}
