package syntax

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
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

// What a worker answers. lower.py has the same list.
const (
	parsed byte = iota
	invalid
	failed
)

const (
	patience    = 60 * time.Second
	largeFile   = 4 << 20 // after one, a worker is ended to give its memory back
	maxFrameLen = 512 << 20
)

//go:embed lower.py
var lowerPython string

// Parser reads source. JavaScript and Python are parsed in child processes,
// so that a file which crashes or stalls a parser costs only that file.
type Parser struct {
	Worker       []string // a command that calls javascript.Serve
	Python, Node string   // the server's interpreters, if it has them

	javascript, python worker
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
		return p.python.ask(ctx, []string{p.Python, "-I", "-S", "-B", "-W", "ignore", "-c", lowerPython}, language, source)
	}
	tree, err := p.javascript.ask(ctx, p.Worker, language, source)
	if language == JavaScript && errors.Is(err, ErrCannotRun) && p.nodeAccepts(ctx, source) {
		return nil, errors.New("it has syntax that Node accepts and vet does not")
	}
	return tree, err
}

func (p *Parser) nodeAccepts(ctx context.Context, source []byte) bool {
	if p.Node == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, system := range []string{"commonjs", "module"} {
		check := exec.CommandContext(ctx, p.Node, "--check", "--input-type="+system)
		check.Stdin, check.Dir, check.Env = bytes.NewReader(source), "/", []string{}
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

type worker struct {
	process *exec.Cmd
	in      io.Writer
	out     io.Reader
}

func (w *worker) start(ctx context.Context, command []string) (err error) {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir = "/"
	if w.in, err = process.StdinPipe(); err != nil {
		return err
	}
	if w.out, err = process.StdoutPipe(); err != nil {
		return err
	}
	if err = process.Start(); err == nil {
		w.process = process
	}
	return err
}

func (w *worker) stop() {
	if w.process != nil {
		_ = w.process.Process.Kill()
		_ = w.process.Wait()
		w.process = nil
	}
}

func (w *worker) ask(ctx context.Context, command []string, language Language, source []byte) (*Node, error) {
	if w.process == nil {
		if err := w.start(ctx, command); err != nil {
			return nil, fmt.Errorf("start its parser: %w", err)
		}
	}
	process := w.process.Process
	defer time.AfterFunc(patience, func() { _ = process.Kill() }).Stop()
	status, body := failed, []byte(nil)
	err := writeFrame(w.in, byte(language), source)
	if err == nil {
		status, body, err = readFrame(w.out)
	}
	if err != nil || len(source) > largeFile {
		w.stop()
	}
	switch {
	case err != nil:
		return nil, errors.New("it is too much for its parser")
	case status == invalid:
		return nil, ErrCannotRun
	case status != parsed:
		return nil, errors.New(string(body))
	}
	return (&decoder{rest: body, texts: map[string]string{}}).node(0)
}

// Serve is a worker's side of a Parser. It returns at the end of its input.
func Serve(in io.Reader, out io.Writer, lower func(Language, []byte) (*Node, error)) error {
	for in := bufio.NewReader(in); ; {
		language, source, err := readFrame(in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch tree, failure := lower(Language(language), source); {
		case errors.Is(failure, ErrCannotRun):
			err = writeFrame(out, invalid, nil)
		case failure != nil:
			err = writeFrame(out, failed, []byte(failure.Error()))
		default:
			err = writeFrame(out, parsed, tree.appendTo(nil))
		}
		if err != nil {
			return err
		}
	}
}

func writeFrame(out io.Writer, tag byte, body []byte) error {
	_, err := out.Write(wire.AppendUint32([]byte{tag}, uint32(len(body))))
	if err == nil {
		_, err = out.Write(body)
	}
	return err
}

func readFrame(in io.Reader) (tag byte, body []byte, err error) {
	var header [5]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return 0, nil, err
	}
	length := wire.Uint32(header[1:])
	if length > maxFrameLen {
		return 0, nil, errMalformed
	}
	// The spare byte lets the JavaScript lexer end the text without copying it.
	body = make([]byte, length, length+1)
	_, err = io.ReadFull(in, body)
	return header[0], body, err
}
