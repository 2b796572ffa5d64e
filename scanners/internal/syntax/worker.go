package syntax

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// After a file of more than largeFile bytes, a worker is ended to give its memory back.
const largeFile = 4 << 20

// worker is a child process that parses files. It is started when it is first needed, and again after it has ended.
type worker struct {
	process *exec.Cmd // nil if none is running
	in      io.Writer
	out     io.Reader
}

func (w *worker) start(ctx context.Context, command []string) error {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir = "/"
	in, err := process.StdinPipe()
	if err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	*w = worker{process: process, in: in, out: out}
	return nil
}

func (w *worker) stop() {
	if w.process != nil {
		_ = w.process.Process.Kill()
		_ = w.process.Wait()
		w.process = nil
	}
}

// parse has the worker lower one file. command starts the worker if it is not running.
func (w *worker) parse(ctx context.Context, command []string, language Language, source []byte) (*Node, error) {
	if w.process == nil {
		if err := w.start(ctx, command); err != nil {
			return nil, fmt.Errorf("start its parser: %w", err)
		}
	}
	process := w.process.Process
	timeout := time.AfterFunc(parseTimeout, func() { _ = process.Kill() })
	defer timeout.Stop()

	status, body, err := w.exchange(language, source)
	if err != nil {
		w.stop()
		return nil, errors.New("it is too much for its parser")
	}
	if len(source) > largeFile {
		w.stop()
	}
	switch status {
	case statusParsed:
		return decodeTree(body)
	case statusInvalid:
		return nil, ErrCannotRun
	}
	return nil, errors.New(string(body))
}

func (w *worker) exchange(language Language, source []byte) (status byte, body []byte, err error) {
	if err := writeFrame(w.in, byte(language), source); err != nil {
		return 0, nil, err
	}
	return readFrame(w.out)
}

// Serve is a worker's side of a Parser. It returns at the end of its input.
func Serve(in io.Reader, out io.Writer, lower func(Language, []byte) (*Node, error)) error {
	requests := bufio.NewReader(in)
	for {
		language, source, err := readFrame(requests)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		status, body := answerFor(lower(Language(language), source))
		if err := writeFrame(out, status, body); err != nil {
			return err
		}
	}
}

func answerFor(tree *Node, err error) (status byte, body []byte) {
	switch {
	case errors.Is(err, ErrCannotRun):
		return statusInvalid, nil
	case err != nil:
		return statusFailed, []byte(err.Error())
	}
	return statusParsed, appendTree(nil, tree)
}
