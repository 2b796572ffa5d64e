package egress

import (
	"bytes"
	"context"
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

// Credential is a secret, and the stand-in that the server holds in its place.
type Credential struct {
	Name    string
	Secret  Secret
	StandIn string
	Hosts   []string // that may be sent the real value
	Places  []string // where in a request it goes: header:NAME, query:NAME, body:FIELD or path
}

// Secret is a credential's real value, which may expire and be renewed.
type Secret interface {
	// Current returns the value to send.
	Current(ctx context.Context) string
	// Values returns the present value and those before it.
	Values() []string
	// Renew is called when a host has refused a value. It reports whether there is another one now.
	Renew(ctx context.Context, refused string) bool
	// Accepted is called when a host has taken the present value.
	Accepted()
}

// swap is a stand-in, and one real value that goes in its place.
type swap struct {
	standIn, actual string
	places          []string
}

func (c Credential) swapFor(value string) swap {
	return swap{standIn: c.StandIn, actual: value, places: c.Places}
}

// belongsTo reports whether host may be sent the real value.
// The pattern "*" never counts, since the server could then choose who gets it.
func (c Credential) belongsTo(host string) bool {
	return slices.ContainsFunc(c.Hosts, func(pattern string) bool { return pattern != "*" && matches(pattern, host) })
}

// putInto replaces the stand-in with the real value in the credential's places, and nowhere else.
func (s swap) putInto(request *http.Request) {
	// A reply that is compressed or cut into ranges could not be scrubbed.
	request.Header.Del("Accept-Encoding")
	request.Header.Del("Range")
	for _, place := range s.places {
		kind, name, _ := strings.Cut(place, ":")
		switch kind {
		case "header":
			if value := request.Header.Get(name); value != "" {
				request.Header.Set(name, s.fillHeader(value))
			}
		case "query":
			request.URL.RawQuery = s.fillQuery(request.URL.RawQuery, name)
		case "path":
			request.URL.Path = strings.Replace(request.URL.Path, s.standIn, s.actual, 1)
			request.URL.RawPath = ""
		case "body":
			s.putIntoBody(request, name)
		}
	}
}

func (s swap) fillHeader(value string) string {
	if encoded, isBasic := strings.CutPrefix(value, "Basic "); isBasic {
		login, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil && bytes.Contains(login, []byte(s.standIn)) {
			filled := bytes.Replace(login, []byte(s.standIn), []byte(s.actual), 1)
			return "Basic " + base64.StdEncoding.EncodeToString(filled)
		}
	}
	return strings.Replace(value, s.standIn, s.actual, 1)
}

func (s swap) fillQuery(query, name string) string {
	fields := strings.Split(query, "&")
	for i, field := range fields {
		if strings.HasPrefix(field, name+"=") {
			fields[i] = strings.Replace(field, url.QueryEscape(s.standIn), url.QueryEscape(s.actual), 1)
		}
	}
	return strings.Join(fields, "&")
}

func (s swap) putIntoBody(request *http.Request, field string) {
	if request.Body == nil {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(request.Body, maxLoginBody))
	if len(body) == maxLoginBody {
		request.Body = readCloser{Reader: io.MultiReader(bytes.NewReader(body), request.Body), Closer: request.Body}
		return
	}
	body = s.fillBody(body, field)
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.ContentLength = int64(len(body))
	request.TransferEncoding = nil
}

// fillBody fills in one field of a form or of JSON. Anywhere else, the service might store the value or publish it.
func (s swap) fillBody(body []byte, field string) []byte {
	fieldStart := `((?:^|&)` + regexp.QuoteMeta(field) + `=)` // as in: &secret=
	value := url.QueryEscape(s.actual)
	if json.Valid(body) {
		fieldStart = `([{,]\s*"` + regexp.QuoteMeta(field) + `"\s*:\s*")` // as in: , "secret": "
		value = escapeJSON(s.actual)
	}
	pattern := regexp.MustCompile(fieldStart + regexp.QuoteMeta(s.standIn))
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
