package egress

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strings"

	"vet.invalid/vet/internal/network/bodyfield"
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
	// ExactPlaces says that a FIELD is a whole path. Without it, FIELD is the name of one key at any depth.
	ExactPlaces bool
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
	exactPlaces     bool
}

func (c Credential) swapFor(value string) swap {
	return swap{standIn: c.StandIn, actual: value, places: c.Places, exactPlaces: c.ExactPlaces}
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
			request.URL.RawQuery = s.fill(request.URL.RawQuery, bodyfield.InForm(request.URL.RawQuery), name)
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

func (s swap) putIntoBody(request *http.Request, field string) {
	if request.Body == nil {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(request.Body, maxLoginBody))
	if len(body) == maxLoginBody {
		request.Body = readCloser{Reader: io.MultiReader(bytes.NewReader(body), request.Body), Closer: request.Body}
		return
	}
	body = []byte(s.fill(string(body), bodyfield.All(request.Header.Get("Content-Type"), body), field))
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.ContentLength = int64(len(body))
	request.TransferEncoding = nil
}

// fill puts the real value into the one field that has a name. If several have it, none gets the value:
// the service might take the second for content, and store or publish it.
func (s swap) fill(text string, fields []bodyfield.Field, name string) string {
	fields = slices.DeleteFunc(fields, func(field bodyfield.Field) bool {
		return field.Path != name && (s.exactPlaces || field.Key != name)
	})
	if len(fields) != 1 {
		return text
	}
	field := fields[0]
	value := strings.Replace(text[field.Start:field.End], field.Escape(s.standIn), field.Escape(s.actual), 1)
	return text[:field.Start] + value + text[field.End:]
}

type readCloser struct {
	io.Reader
	io.Closer
}
