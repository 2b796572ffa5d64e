package hub

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/safetext"
)

// route returns the server that a request is for, or "", and the params as that server is to get them.
func (h *Hub) route(method string, params jsonrpc.Object) (server string, own jsonrpc.Object) {
	own = jsonrpc.Object{}
	maps.Copy(own, params)
	switch method {
	case "tools/call", "prompts/get":
		if method == "tools/call" && params.Text("name") == callTool {
			inner := params.Object("arguments")
			own["name"] = inner["name"]
			own["arguments"] = inner["arguments"]
			if inner["arguments"] == nil {
				own["arguments"] = []byte("{}")
			}
		}
		delete(own, "task")
		return h.rename(own), own
	case "resources/read":
		return h.holderOf(params.Text("uri")), own
	case "completion/complete":
		reference := params.Object("ref")
		if reference.Text("name") == "" {
			return h.holderOf(reference.Text("uri")), own
		}
		server = h.rename(reference)
		own["ref"] = jsonrpc.Encode(reference)
	}
	return server, own
}

// rename takes the prefix off the name in an object, and returns the server that it stood for.
func (h *Hub) rename(object jsonrpc.Object) (server string) {
	server, own := h.split(object.Text("name"))
	object["name"] = jsonrpc.Encode(own)
	return server
}

// holderOf returns the server that has a resource: by its very URI, or a template, or else its scheme.
// It returns "" if two could be meant, since the one would then learn what is asked of the other.
func (h *Hub) holderOf(uri string) string {
	const (
		byScheme = iota + 1
		byTemplate
		exactly
	)
	scheme, _, _ := strings.Cut(uri, ":")
	holders := map[int][]string{}
	for _, server := range h.servers() {
		best := 0
		for _, definition := range slices.Concat(
			server.definitions(signed.Resources), server.definitions(signed.ResourceTemplates),
			server.definitions(signed.Tools),
		) {
			app := definition.Object("_meta").Object("ui").Text("resourceUri")
			pattern := definition.Text("uri") + definition.Text("uriTemplate") + app
			fixed, _, isTemplate := strings.Cut(pattern, "{")
			switch {
			case pattern == "":
			case pattern == uri:
				best = exactly
			case isTemplate && fixed != "" && strings.HasPrefix(uri, fixed):
				best = max(best, byTemplate)
			case strings.HasPrefix(pattern, scheme+":"):
				best = max(best, byScheme)
			}
		}
		holders[best] = append(holders[best], server.server)
	}
	for _, how := range []int{exactly, byTemplate, byScheme} {
		if len(holders[how]) == 1 {
			return holders[how][0]
		}
		if len(holders[how]) > 1 {
			break
		}
	}
	return ""
}

// Resolve returns the call that a request makes, for the guard that stands before the hub.
func (h *Hub) Resolve(method string, params jsonrpc.Object) (call flows.Call, isCall bool) {
	if !flows.IsCall(method) {
		return flows.Call{}, false
	}
	name, own := h.route(method, params)
	server, err := h.serverNamed(name)
	if err != nil {
		// It is guarded all the same, in case it can be loaded by the time that it is passed on.
		unknown := flows.Server{Name: name}.CallOf(method, own)
		unknown.Labels = labels.All()
		return unknown, name != ""
	}
	known := flows.Server{Name: name, Labels: server.Labels, Tools: server.Surface.Names(signed.Tools)}
	return known.CallOf(method, own), true
}

// notFound returns the reply to a request that is for no server.
func notFound(m jsonrpc.Message, params jsonrpc.Object) jsonrpc.Message {
	const shownBytes = 128
	if !flows.IsCall(m.Method) && m.Method != "completion/complete" {
		return jsonrpc.Errorf(m.ID, jsonrpc.MethodNotFound, "Method not found")
	}
	what := fmt.Sprintf("%q; a name here is SERVER%sNAME", safetext.Clip(params.Text("name"), shownBytes), separator)
	if m.Method == "resources/read" {
		what = fmt.Sprintf("%q, or more than one has", safetext.Clip(params.Text("uri"), shownBytes))
	}
	return jsonrpc.Errorf(m.ID, jsonrpc.InvalidParams, "no server has %s", what)
}
