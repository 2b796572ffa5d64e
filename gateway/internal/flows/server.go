package flows

import (
	"slices"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/labels"
)

// Server is what flows need to know of one.
type Server struct {
	Name   string
	Labels labels.ByTool
	Tools  []string // those that are approved
}

// IsCall reports whether a method takes data to a server, and brings some back.
func IsCall(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}

// CallOf returns the call that a request makes of the server.
func (s Server) CallOf(method string, params jsonrpc.Object) Call {
	switch method {
	case "tools/call":
		return s.Call(params.Text("name"), params["arguments"])
	case "resources/read":
		return s.Call("", jsonrpc.Encode(map[string]string{"uri": params.Text("uri")}))
	}
	return s.Call("", params["arguments"])
}

// Call returns a call of a tool. With none, it is of a resource or a prompt, which may read whatever any tool does.
func (s Server) Call(tool string, arguments []byte) Call {
	if tool != "" {
		return Call{Server: s.Name, Tool: tool, Labels: s.Labels.Of(tool), Arguments: arguments}
	}
	reading := slices.DeleteFunc(s.Labels.OfAny(s.Tools), func(label string) bool { return label == labels.Changes })
	if len(s.Tools) == 0 {
		reading = []string{labels.Private, labels.Untrusted, labels.Sends}
	}
	return Call{Server: s.Name, Labels: reading, Arguments: arguments}
}

// CanFlowAlone reports whether a session with this server and no other can have a flow that needs a memory.
func (s Server) CanFlowAlone() bool {
	all := Call{Labels: s.Labels.OfAny(s.Tools)}
	return all.has(labels.Untrusted) && all.CanFlow()
}
