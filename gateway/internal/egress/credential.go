package egress

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// maxLoginBody is the size from which a body is left alone. One that presents a credential is a login form, and small.
const maxLoginBody = 1 << 20

// Credential is a real value, and the stand-in that the server holds in its place.
type Credential struct {
	Real, StandIn string
	Hosts         []string // that may be sent the real value
	Places        []string // where in a request it goes: header:NAME, query:NAME, body:FIELD or path
}

// belongsTo reports whether host may be sent the real value.
// The pattern "*" never counts, since the server could then choose who gets it.
func (c Credential) belongsTo(host string) bool {
	return slices.ContainsFunc(c.Hosts, func(pattern string) bool { return pattern != "*" && matches(pattern, host) })
}

// putInto replaces the stand-in with the real value in the credential's places, and nowhere else.
func (c Credential) putInto(request *http.Request) {
	// A reply that is compressed or cut into ranges could not be scrubbed.
	request.Header.Del("Accept-Encoding")
	request.Header.Del("Range")
	for _, place := range c.Places {
		kind, name, _ := strings.Cut(place, ":")
		switch kind {
		case "header":
			if value := request.Header.Get(name); value != "" {
				request.Header.Set(name, c.fillHeader(value))
			}
		case "query":
			request.URL.RawQuery = c.fillQuery(request.URL.RawQuery, name)
		case "path":
			request.URL.Path = strings.Replace(request.URL.Path, c.StandIn, c.Real, 1)
			request.URL.RawPath = ""
		case "body":
			c.putIntoBody(request, name)
		}
	}
}

func (c Credential) fillHeader(value string) string {
	if encoded, isBasic := strings.CutPrefix(value, "Basic "); isBasic {
		login, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil && bytes.Contains(login, []byte(c.StandIn)) {
			filled := bytes.Replace(login, []byte(c.StandIn), []byte(c.Real), 1)
			return "Basic " + base64.StdEncoding.EncodeToString(filled)
		}
	}
	return strings.Replace(value, c.StandIn, c.Real, 1)
}

func (c Credential) fillQuery(query, name string) string {
	fields := strings.Split(query, "&")
	for i, field := range fields {
		if strings.HasPrefix(field, name+"=") {
			fields[i] = strings.Replace(field, url.QueryEscape(c.StandIn), url.QueryEscape(c.Real), 1)
		}
	}
	return strings.Join(fields, "&")
}

func (c Credential) putIntoBody(request *http.Request, field string) {
	if request.Body == nil {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(request.Body, maxLoginBody))
	if len(body) == maxLoginBody {
		request.Body = readCloser{Reader: io.MultiReader(bytes.NewReader(body), request.Body), Closer: request.Body}
		return
	}
	body = c.fillBody(body, field)
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.ContentLength = int64(len(body))
	request.TransferEncoding = nil
}

// fillBody fills in one field of a form or of JSON. Anywhere else, the service might store the value or publish it.
func (c Credential) fillBody(body []byte, field string) []byte {
	fieldStart := `((?:^|&)` + regexp.QuoteMeta(field) + `=)` // as in: &secret=
	value := url.QueryEscape(c.Real)
	if json.Valid(body) {
		fieldStart = `([{,]\s*"` + regexp.QuoteMeta(field) + `"\s*:\s*")` // as in: , "secret": "
		value = escapeJSON(c.Real)
	}
	pattern := regexp.MustCompile(fieldStart + regexp.QuoteMeta(c.StandIn))
	template := "${1}" + strings.ReplaceAll(value, "$", "$$")
	return pattern.ReplaceAll(body, []byte(template))
}

// escapeJSON returns text as it stands between the quotes of a JSON string.
func escapeJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

type readCloser struct {
	io.Reader
	io.Closer
}
