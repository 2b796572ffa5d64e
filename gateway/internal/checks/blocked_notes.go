package checks

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
)

// maxFailureBytes is how much of a tool's words is searched for why it failed.
const maxFailureBytes = 4096

// soundsFailed matches the start of a failure that a server gave as a good result, as many do.
var soundsFailed = regexp.MustCompile(`(?i)^\W{0,8}(\w*error|failed|unable to|could not|cannot)\b`)

// blockedNotes adds word of what the sandbox blocked, and of the walls that a failed call may have met, to the reply
// to a tool call. The model can then say why the tool failed, and what would help.
type blockedNotes struct {
	take    func() []string
	explain func(arguments []byte, failure string) []string
	clean   func(text string) string
}

func (c blockedNotes) Check(m Message) Decision {
	if m.Request.Method != "tools/call" {
		return forward(m)
	}
	notes := slices.Concat(c.take(), c.explain(m.Request.Arguments, failureOf(m)))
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
	hasOnlyData := m.Result["content"] == nil && (m.Result["structuredContent"] != nil || m.Result["isError"] != nil)
	if !isArray && !hasOnlyData {
		return forward(m)
	}
	content = append(content, jsonrpc.Encode(textContent(text)))
	result := maps.Clone(m.Result)
	result["content"] = jsonrpc.Encode(content)
	return forward(m.withResult(result))
}

// failureOf returns what a reply says of a failure, or "" if it tells of none.
func failureOf(m Message) string {
	switch {
	case !m.HasResult():
		return safetext.Clip(string(m.Fields["error"]), maxFailureBytes)
	case string(m.Result["isError"]) == "true":
		return safetext.Clip(string(m.Fields["result"]), maxFailureBytes)
	case len(m.Result["content"]) > maxFailureBytes:
		return "" // A failure is short, and a large result is not worth parsing again.
	}
	content, _ := m.Result.Array("content")
	if len(content) == 0 {
		return ""
	}
	if text := mcpwire.AsObject(content[0]).Text("text"); soundsFailed.MatchString(text) {
		return text
	}
	return ""
}
