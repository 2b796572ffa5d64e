package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/network/bodyfield"
)

// request is a recorded HTTP request, cut into its parts.
type request struct {
	target  string // the method and the path
	query   string
	headers []header
	body    []byte
}

type header struct {
	name  string // in lower case
	value string
}

var blankLine = []byte("\r\n\r\n")

func parseRequest(data []byte) request {
	head, body, _ := bytes.Cut(data, blankLine)
	lines := strings.Split(string(head), "\r\n")
	target, query, _ := strings.Cut(lines[0], "?")
	parsed := request{target: target, query: query, body: body}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		parsed.headers = append(parsed.headers, header{strings.ToLower(name), value})
	}
	return parsed
}

// libraryHeader matches the headers that come and go with the HTTP library.
var libraryHeader = regexp.MustCompile(
	`^(host|accept.*|content-.*|user-agent|connection|sec-fetch-.*|transfer-encoding|te|cache-control|pragma)$`)

// fieldNames returns the sorted names of the request's query parameters,
// its headers, and the top two levels of its body.
func (r request) fieldNames() []string {
	var names []string
	form := r.query
	for _, h := range r.headers {
		if !libraryHeader.MatchString(h.name) {
			names = append(names, h.name+" (header)")
		} else if strings.Contains(strings.ToLower(h.value), "x-www-form-urlencoded") {
			form += "&" + string(r.body)
		}
	}
	values, _ := url.ParseQuery(form) // whatever could be read will do
	names = slices.AppendSeq(names, maps.Keys(values))
	var document any
	_ = json.Unmarshal(r.body, &document) // a body that is not JSON has no keys
	names = append(names, keysOf(document, 2)...)
	slices.Sort(names)
	return names
}

// keysOf returns the keys of a JSON value down to some depth, as in "note" and "note.title".
func keysOf(value any, depth int) []string {
	if depth == 0 {
		return nil
	}
	var keys []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			keys = append(keys, keysOf(item, depth)...)
		}
	case map[string]any:
		for key, inner := range value {
			keys = append(keys, key)
			for _, below := range keysOf(inner, depth-1) {
				keys = append(keys, key+"."+below)
			}
		}
	}
	return keys
}

// textByPlace returns what stands in each place of the request: "path", "query:NAME", "header:NAME" and "body:FIELD".
func (r request) textByPlace() map[string]string {
	texts := map[string]string{"path": r.target}
	for field := range strings.SplitSeq(r.query, "&") {
		name, value, _ := strings.Cut(field, "=")
		texts["query:"+name] += value
	}
	for _, h := range r.headers {
		texts["header:"+h.name] += h.value
	}
	for _, field := range bodyfield.All(texts["header:content-type"], r.body) {
		texts["body:"+field.Path] += string(r.body[field.Start:field.End])
	}
	return texts
}
