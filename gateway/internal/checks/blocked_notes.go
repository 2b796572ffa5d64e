package checks

import (
	"maps"
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// blockedNotes adds word of what the sandbox blocked to the reply to a tool call,
// so that the model can say why the tool failed.
type blockedNotes struct {
	take  func() []string
	clean func(text string) string
}

func (c blockedNotes) Check(m Message) Decision {
	if m.Request.Method != "tools/call" {
		return forward(m)
	}
	notes := c.take()
	isGatewaysOwn := m.Fields == nil
	if len(notes) == 0 || isGatewaysOwn {
		return forward(m)
	}
	text := c.clean(strings.Join(notes, "\n")) // The notes quote names that the server chose.
	if failure := m.Fields.Object("error"); failure != nil {
		failure["message"] = jsonrpc.Encode(failure.Text("message") + "\n" + text)
		return forward(m.withField("error", jsonrpc.Encode(failure)))
	}
	content, isArray := m.Result.Array("content")
	if !isArray {
		return forward(m)
	}
	content = append(content, jsonrpc.Encode(textContent(text)))
	result := maps.Clone(m.Result)
	result["content"] = jsonrpc.Encode(content)
	return forward(m.withResult(result))
}
