package harness

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
)

// fakeServer stands for a server. It returns the result of a request, having logged what it did meanwhile.
type fakeServer func(method string, params mcpwire.Object, log *trace.Log) string

// fakeEngine makes sandboxes in which no program runs: a fakeServer answers in its place.
type fakeEngine struct {
	box.Engine
	server fakeServer
}

func (fakeEngine) Traits() box.Traits { return box.Traits{Slowness: 1} }

func (e fakeEngine) Create(context.Context, sandbox.Spec, box.Mode, sandbox.Journal) (box.Box, error) {
	b := &fakeBox{server: e.server, ended: make(chan struct{})}
	b.requests, b.stdin = io.Pipe()
	b.stdout, b.replies = io.Pipe()
	return b, nil
}

type fakeBox struct {
	box.Box
	server           fakeServer
	log              *trace.Log
	stdin, replies   *io.PipeWriter
	stdout, requests *io.PipeReader
	ended            chan struct{}
}

func (b *fakeBox) Launch(watch box.Watch) error {
	b.log = watch.Log
	go b.serve()
	return nil
}

// serve answers requests until its input is closed.
func (b *fakeBox) serve() {
	defer close(b.ended)
	defer func() { _ = b.replies.Close() }()
	lines := bufio.NewScanner(b.requests)
	for lines.Scan() {
		request := mcpwire.AsObject(lines.Bytes())
		if request["id"] != nil {
			result := b.server(request.Text("method"), mcpwire.AsObject(request["params"]), b.log)
			fmt.Fprintf(b.replies, `{"jsonrpc": "2.0", "id": %s, "result": %s}`+"\n", request["id"], result)
		}
	}
}

func (b *fakeBox) Terminate() {
	_ = b.stdin.Close()
	<-b.ended
}

func (b *fakeBox) Stdio() (io.WriteCloser, io.Reader) { return b.stdin, b.stdout }
func (b *fakeBox) Enter(moment trace.Moment)          { b.log.Enter(moment) }
func (b *fakeBox) Ended() <-chan struct{}             { return b.ended }
func (b *fakeBox) Kill()                              { b.Terminate() }
func (b *fakeBox) AdvanceClock(time.Duration)         {}
func (b *fakeBox) Destroy()                           {}
func (b *fakeBox) Processes() []box.Process           { return nil }
func (b *fakeBox) Busy() bool                         { return false }
func (b *fakeBox) Close() sandbox.Ending              { return sandbox.Ending{Reason: sandbox.Exited} }
func (b *fakeBox) StartedIn() time.Duration           { return time.Millisecond }
func (b *fakeBox) Stderr() string                     { return "" }
func (b *fakeBox) Plant(string, []byte) error         { return nil }
func (b *fakeBox) PlantLink(string, string) error     { return nil }
