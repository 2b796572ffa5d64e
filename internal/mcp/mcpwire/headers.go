package mcpwire

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"
)

// RevisionOf returns the revision that a request's params name. Only the modern one, which has no handshake, does that.
func RevisionOf(params []byte) string {
	return AsObject(AsObject(params)["_meta"]).Text(metaPrefix + "protocolVersion")
}

// headerFor returns the headers with which a message is posted. The modern revision repeats parts of the message
// there, for load balancers. schemaOf, unless it is nil, returns a tool's input schema.
func headerFor(message []byte, schemaOf func(tool string) []byte) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	fields := AsObject(message)
	params := AsObject(fields["params"])
	if !params.Has("_meta") {
		return header
	}
	method := fields.Text("method")
	header.Set("Mcp-Method", headerValue(method))
	if name := cmp.Or(params.Text("name"), params.Text("uri"), params.Text("taskId")); name != "" {
		header.Set("Mcp-Name", headerValue(name))
	}
	revision := RevisionOf(fields["params"])
	if revision != "" {
		header.Set(revisionHeader, headerValue(revision))
	}
	if revision != "" && method == "tools/call" && schemaOf != nil {
		addParameters(header, schemaOf(params.Text("name")), params["arguments"])
	}
	return header
}

// addParameters adds each argument whose schema asks for that, as in {"type": "string", "x-mcp-header": "Region"}.
func addParameters(header http.Header, schema, value json.RawMessage) {
	fields := AsObject(schema)
	name := fields.Text("x-mcp-header")
	if text, isPlain := plainText(value); isPlain && httpguts.ValidHeaderFieldName(name) {
		header.Set("Mcp-Param-"+name, headerValue(text))
	}
	properties := AsObject(fields["properties"])
	if len(properties) == 0 {
		return
	}
	for key, inner := range AsObject(value) {
		if properties.Has(key) {
			addParameters(header, properties[key], inner)
		}
	}
}

// plainText returns a string, a number or a boolean as a header holds it.
func plainText(value json.RawMessage) (text string, isPlain bool) {
	if len(value) == 0 || value[0] == '{' || value[0] == '[' {
		return "", false
	}
	var decoded any
	_ = json.Unmarshal(value, &decoded) // what cannot be read is not repeated
	switch decoded := decoded.(type) {
	case string:
		return decoded, true
	case bool:
		return strconv.FormatBool(decoded), true
	case float64:
		return strconv.FormatFloat(decoded, 'f', -1, 64), true
	}
	return "", false
}

var printable = regexp.MustCompile(`^[ -~]*$`)

// headerValue returns a text as it is if a header can hold that, and otherwise as in =?base64?w6k=?=.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	looksEncoded := strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix)
	if printable.MatchString(text) && text == strings.TrimSpace(text) && !looksEncoded {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}
