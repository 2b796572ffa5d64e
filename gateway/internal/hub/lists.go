package hub

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
)

// This file answers what needs no server to run.

const modernRevision = "2026-07-28"

var handshakeRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// loaded is a server that may be used now.
type loaded struct {
	prefix
	*Server
}

// serverNamed returns the server as it runs, or else as it would start.
func (h *Hub) serverNamed(name string) (*Server, error) {
	if name == "" {
		return nil, errors.New("there is no such server")
	}
	h.lock.Lock()
	running := h.running[name]
	h.lock.Unlock()
	if running != nil {
		return running.server, nil
	}
	return h.config.Load(h.life, name)
}

// servers returns those that may be used now, in their order. It says once why any other may not.
func (h *Hub) servers() []loaded {
	all := make([]loaded, len(h.prefixes))
	var loading sync.WaitGroup
	for i, p := range h.prefixes {
		loading.Go(func() {
			server, err := h.serverNamed(p.server)
			all[i] = loaded{p, server}
			if err != nil && !errors.Is(err, ErrNotForUser) {
				h.sayOnce(p.server, "is left out: "+err.Error())
			}
		})
	}
	loading.Wait()
	return slices.DeleteFunc(all, func(l loaded) bool { return l.Server == nil })
}

// ErrNotForUser is wrapped by Load's error for a server that the rules keep from the user. Nothing is wrong then.
var ErrNotForUser = errors.New("it is not for this user")

func (h *Hub) sayOnce(name, what string) {
	h.lock.Lock()
	isNew := h.said[name] != what
	h.said[name] = what
	h.lock.Unlock()
	if isNew && h.life.Err() == nil {
		h.config.Say("%s %s", name, what)
	}
}

func (h *Hub) opening(method string, params jsonrpc.Object) map[string]any {
	info := map[string]string{"name": "vet", "version": h.config.Version}
	empty := struct{}{}
	capabilities := map[string]any{"tools": empty, "prompts": empty, "resources": empty, "completions": empty}
	result := map[string]any{"capabilities": capabilities}
	if instructions := h.instructions(); instructions != "" {
		result["instructions"] = instructions
	}
	if method == "server/discover" {
		result["supportedVersions"] = []string{modernRevision}
		result["_meta"] = map[string]any{"io.modelcontextprotocol/serverInfo": info}
		return cacheable(params, result)
	}
	h.lock.Lock()
	h.greeting = params
	h.lock.Unlock()
	capabilities["tools"] = map[string]bool{"listChanged": true}
	result["serverInfo"] = info
	result["protocolVersion"] = handshakeRevisions[0]
	if wanted := params.Text("protocolVersion"); slices.Contains(handshakeRevisions, wanted) {
		result["protocolVersion"] = wanted
	}
	return result
}

func (h *Hub) instructions() string {
	var parts []string
	for _, server := range h.servers() {
		if text := server.Surface.Opening().Text("instructions"); text != "" {
			parts = append(parts, fmt.Sprintf("Only for the tools whose names start with %s:\n%s", server.text, text))
		}
	}
	return strings.Join(parts, "\n\n")
}

// completed adds to a result what the modern revision asks of every one.
func completed(params jsonrpc.Object, result map[string]any) map[string]any {
	if jsonrpc.IsModern(params) {
		result["resultType"] = "complete"
	}
	return result
}

// cacheable adds what it asks of a list. An approval can end at any time, so none is to be kept.
func cacheable(params jsonrpc.Object, result map[string]any) map[string]any {
	if jsonrpc.IsModern(params) {
		result["ttlMs"] = 0
		result["cacheScope"] = "private"
	}
	return completed(params, result)
}

func (h *Hub) listing(list signed.List) []jsonrpc.Object {
	all := h.definitions(list)
	if list == signed.Tools && len(all) > h.config.SearchAbove {
		return h.searchTools(all)
	}
	return all
}

func (h *Hub) definitions(list signed.List) []jsonrpc.Object {
	all := []jsonrpc.Object{}
	for _, server := range h.servers() {
		all = append(all, server.definitions(list)...)
	}
	return all
}

// definitions returns what a server has signed in a list, under the names that the client knows them by.
func (l loaded) definitions(list signed.List) []jsonrpc.Object {
	var definitions []jsonrpc.Object
	for _, name := range l.Surface.Names(list) {
		item := signed.Item{List: list, Name: name}
		fields := jsonrpc.Object{"": l.Show(item, l.Surface.Definition(item))}.Object("")
		// A hub offers no tasks, so what can run only as one cannot be called.
		if fields == nil || fields.Object("execution").Text("taskSupport") == "required" {
			continue
		}
		delete(fields, "execution")
		fields["name"] = jsonrpc.Encode(l.text + name)
		definitions = append(definitions, fields)
	}
	return definitions
}
