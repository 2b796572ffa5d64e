package mcpwire

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"

	base64Prefix = "=?base64?"
	base64Suffix = "?="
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
	method := fields.Text("method")
	if method == "" {
		return header
	}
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

// WrongHeader returns the name of a header that a modern request must have, and that is missing or says other than
// the request. It returns "" if there is none.
func WrongHeader(sent http.Header, message []byte, schemaOf func(tool string) []byte) string {
	expected := headerFor(message, schemaOf)
	mustName := slices.Contains([]string{"tools/call", "prompts/get", "resources/read"}, expected.Get("Mcp-Method"))
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		values := sent.Values(name)
		if !strings.HasPrefix(name, "Mcp-") || name == "Mcp-Name" && !mustName && values == nil {
			continue
		}
		if len(values) != 1 || !isSameValue(values[0], expected.Get(name)) {
			return name
		}
	}
	return ""
}

// isSameValue compares a header with one that headerValue wrote. A client may encode any text, or write 4 as 4.0.
func isSameValue(sent, expected string) bool {
	encoded, hasPrefix := strings.CutPrefix(sent, base64Prefix)
	if hasPrefix && strings.HasSuffix(encoded, base64Suffix) {
		text, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, base64Suffix))
		return err == nil && headerValue(string(text)) == expected
	}
	number, err := strconv.ParseFloat(sent, 64)
	return sent == expected || err == nil && strconv.FormatFloat(number, 'f', -1, 64) == expected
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
	looksEncoded := strings.HasPrefix(text, base64Prefix) && strings.HasSuffix(text, base64Suffix)
	if printable.MatchString(text) && text == strings.TrimSpace(text) && !looksEncoded {
		return text
	}
	return base64Prefix + base64.StdEncoding.EncodeToString([]byte(text)) + base64Suffix
}
