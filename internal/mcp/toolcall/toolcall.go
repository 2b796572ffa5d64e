// Package toolcall makes one tool call as an MCP client does.
package toolcall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// internalError is the code with which the gateway says that the server gave no reply.
const internalError = -32603

// Serve is a server on a pair of streams. It returns once in has ended or ctx has, or with why it could not go on.
type Serve func(ctx context.Context, in io.Reader, out io.Writer) error

// Request is a call that is to be made.
type Request struct {
	Tool      string
	Arguments string // a JSON object
	Timeout   time.Duration
	Version   string // of vet, which the server is told
}

// Make makes the call, and ends the server. An error means that no reply came; a tool's failure is a Reply.
func (r Request) Make(ctx context.Context, serve Serve) (Reply, error) {
	arguments, err := ParseArguments(r.Arguments)
	if err != nil {
		return Reply{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	serverIn, toServer := io.Pipe()
	fromServer, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() {
		err := serve(ctx, serverIn, serverOut)
		_ = serverIn.Close()
		_ = serverOut.Close()
		served <- err
	}()

	reply, callErr := r.converse(ctx, mcpwire.NewStdio(toServer, fromServer), arguments)
	_ = toServer.Close()
	if callErr != nil {
		cancel() // so that the server is not waited for any longer
	}
	serveErr := <-served
	switch {
	case callErr == nil:
		return reply, nil
	case errors.Is(callErr, context.DeadlineExceeded):
		return Reply{}, fmt.Errorf("%s gave no result within %s\n  next: raise --timeout", r.Tool, r.Timeout)
	case serveErr != nil:
		return Reply{}, serveErr // it knows why the conversation broke off
	}
	return Reply{}, callErr
}

// ParseArguments returns the JSON object that a person typed.
func ParseArguments(text string) (json.RawMessage, error) {
	var object map[string]json.RawMessage
	err := textfile.DecodeJSON([]byte(text), &object)
	if err == nil && object == nil {
		err = errors.New("they are null")
	}
	if err != nil {
		return nil, fmt.Errorf("the arguments are not a JSON object: %w\n"+
			`  next: put them in single quotes, as in '{"path": "notes.txt"}'`, err)
	}
	return json.Marshal(object)
}

func (r Request) converse(ctx context.Context, wire mcpwire.Transport, arguments json.RawMessage) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	client := mcpwire.NewClient(wire, mcpwire.Peer{
		Name:      "vet",
		Version:   r.Version,
		OnMessage: func(string, json.RawMessage) any { return nil }, // there is no model and no one to ask
		OnNoise:   func([]byte) {},
	})
	opening, err := client.Open(ctx)
	if err != nil {
		return Reply{}, fmt.Errorf("greet the server: %w", err)
	}
	// A client lists before it calls, and that is when the gateway finds a tool that has changed.
	otherLists := []string{"prompts/list", "resources/list", "resources/templates/list"}
	listing := client.List(ctx, opening, r.Timeout, otherLists)

	params := map[string]any{"name": r.Tool, "arguments": arguments}
	if mustBeTask(listing.Surface, r.Tool) {
		params["task"] = struct{}{}
	}
	result, err := client.Request(ctx, "tools/call", params)
	var failure *mcpwire.Error
	switch {
	case err == nil:
		return Reply{JSON: result, IsError: string(mcpwire.AsObject(result)["isError"]) == "true"}, nil
	case !errors.As(err, &failure):
		return Reply{}, err
	case failure.Code == internalError && strings.HasPrefix(failure.Message, "vet: "):
		return Reply{}, errors.New(strings.TrimPrefix(failure.Message, "vet: "))
	}
	return Reply{JSON: fmt.Appendf(nil, `{"error":%s}`, failure.Raw), IsError: true}, nil
}

// mustBeTask reports whether a surface says that a tool can be called only as a task.
func mustBeTask(surface json.RawMessage, tool string) bool {
	for _, definition := range mcpwire.AsObject(surface).List("tools") {
		fields := mcpwire.AsObject(definition)
		if fields.Text("name") == tool {
			return mcpwire.AsObject(fields["execution"]).Text("taskSupport") == "required"
		}
	}
	return false
}
