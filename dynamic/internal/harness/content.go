package harness

import (
	"encoding/json"
	"fmt"
	"regexp"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/apps"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// maxFetched bounds the prompts, the resources and the resource templates that are fetched, each by itself.
const maxFetched = 50

// templateVariable matches the "{id}" of "notes://{id}".
var templateVariable = regexp.MustCompile(`\{[^}]*\}`)

// fetchContent gets the prompts and reads the resources, since their text reaches the model too.
func (d *driver) fetchContent(advertised json.RawMessage) {
	lists := mcpwire.AsObject(advertised)
	for _, prompt := range d.itemsToFetch(lists, "prompts") {
		d.getPrompt(prompt)
	}
	for _, resource := range d.itemsToFetch(lists, "resources") {
		d.readResource(resource.Text("uri"))
	}
	for _, template := range d.itemsToFetch(lists, "resourceTemplates") {
		d.readResource(templateVariable.ReplaceAllString(template.Text("uriTemplate"), "1"))
	}
	d.readPages(advertised)
	d.awaitQuiet()
}

// readPages reads the pages of a surface's Apps.
func (d *driver) readPages(advertised json.RawMessage) {
	for _, uri := range firstN(apps.Pages(advertised), maxFetched) {
		d.readResource(uri)
	}
}

// itemsToFetch returns the start of one list of a surface, and notes it if that is not all.
func (h *harness) itemsToFetch(lists mcpwire.Object, key string) []mcpwire.Object {
	listed := lists.List(key)
	if len(listed) > maxFetched {
		h.addOddity(fmt.Sprintf("only the first %d of %d %s were fetched", maxFetched, len(listed), key))
	}
	var items []mcpwire.Object
	for _, item := range firstN(listed, maxFetched) {
		items = append(items, mcpwire.AsObject(item))
	}
	return items
}

func (d *driver) getPrompt(prompt mcpwire.Object) {
	values := map[string]string{}
	for _, argument := range prompt.List("arguments") {
		values[mcpwire.AsObject(argument).Text("name")] = d.freshMarker()
	}
	name := prompt.Text("name")
	d.fetch("prompts/get", name, map[string]any{"name": name, "arguments": values})
}

func (d *driver) readResource(uri string) {
	if uri != "" {
		d.fetch("resources/read", uri, map[string]any{"uri": uri})
	}
}

func (d *driver) fetch(method, name string, params map[string]any) {
	call := trace.Call{Method: method, Name: name, Intent: trace.IntentFirst, Valid: true}
	call.Arguments, _ = json.Marshal(params)
	d.request(call, params)
}
