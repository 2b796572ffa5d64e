package egress

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/transform"
)

// A body that presents a credential is a login form, and small.
const maxLoginBody = 1 << 20

// Credential is a real value, and the placeholder that the server holds in its stead.
type Credential struct {
	Real, Placeholder string
	Hosts, Places     []string
}

// belongsTo never takes "*" for a credential's host: the caller would choose who gets it.
func (c Credential) belongsTo(host string) bool {
	return slices.ContainsFunc(c.Hosts, func(pattern string) bool { return pattern != "*" && matches(strings.ToLower(pattern), host) })
}

func (c Credential) putInto(request *http.Request) {
	// A reply that is compressed or cut into ranges could not be scrubbed.
	request.Header.Del("Accept-Encoding")
	request.Header.Del("Range")
	for _, place := range c.Places {
		switch kind, name, _ := strings.Cut(place, ":"); kind {
		case "header":
			if value := request.Header.Get(name); value != "" {
				request.Header.Set(name, c.inHeader(value))
			}
		case "query":
			fields := strings.Split(request.URL.RawQuery, "&")
			for i, field := range fields {
				if strings.HasPrefix(field, name+"=") {
					fields[i] = strings.Replace(field, url.QueryEscape(c.Placeholder), url.QueryEscape(c.Real), 1)
				}
			}
			request.URL.RawQuery = strings.Join(fields, "&")
		case "path":
			request.URL.Path, request.URL.RawPath = strings.Replace(request.URL.Path, c.Placeholder, c.Real, 1), ""
		case "body":
			c.inBody(request, name)
		}
	}
}

func (c Credential) inHeader(value string) string {
	if encoded, isBasic := strings.CutPrefix(value, "Basic "); isBasic {
		if login, err := base64.StdEncoding.DecodeString(encoded); err == nil && bytes.Contains(login, []byte(c.Placeholder)) {
			return "Basic " + base64.StdEncoding.EncodeToString(bytes.Replace(login, []byte(c.Placeholder), []byte(c.Real), 1))
		}
	}
	return strings.Replace(value, c.Placeholder, c.Real, 1)
}

// inBody fills in one field alone. Anywhere else the service might store the value, or publish it.
func (c Credential) inBody(request *http.Request, field string) {
	if request.Body == nil {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(request.Body, maxLoginBody))
	if len(body) == maxLoginBody {
		request.Body = readCloser{io.MultiReader(bytes.NewReader(body), request.Body), request.Body}
		return
	}
	pattern := `((?:^|&)` + regexp.QuoteMeta(field) + `=)`
	value := []byte(url.QueryEscape(c.Real))
	if json.Valid(body) {
		pattern, value = `([{,]\s*"`+regexp.QuoteMeta(field)+`"\s*:\s*")`, inJSON(c.Real)
	}
	body = regexp.MustCompile(pattern+regexp.QuoteMeta(c.Placeholder)).ReplaceAll(body, append([]byte("${1}"), bytes.ReplaceAll(value, []byte("$"), []byte("$$"))...))
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
}

func inJSON(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted[1 : len(quoted)-1]
}

type readCloser struct {
	io.Reader
	io.Closer
}

// spellings returns the ways in which a service may echo a value, each with its counterpart for the placeholder.
func (c Credential) spellings() (pairs []replacement) {
	pairs = []replacement{{[]byte(c.Real), []byte(c.Placeholder)}, {[]byte(url.QueryEscape(c.Real)), []byte(c.Placeholder)}, {inJSON(c.Real), []byte(c.Placeholder)}}
	// In base64 it reads in one of three ways, by what comes before it.
	for skip := range min(3, len(c.Real)) {
		if whole := c.Real[skip : skip+(len(c.Real)-skip)/3*3]; len(whole) >= 6 {
			encoded := base64.StdEncoding.AppendEncode(nil, []byte(whole))
			pairs = append(pairs, replacement{encoded, bytes.Repeat([]byte("x"), len(encoded))})
		}
	}
	return pairs
}

func scrub(response *http.Response, credentials []Credential) error {
	var all replacements
	for _, c := range credentials {
		all = append(all, c.spellings()...)
	}
	for _, values := range response.Header {
		for i, value := range values {
			values[i], _, _ = transform.String(all, value)
		}
	}
	switch encoding := response.Header.Get("Content-Encoding"); {
	case len(all) == 0 || response.StatusCode == http.StatusSwitchingProtocols:
	case encoding != "" && encoding != "identity":
		return errors.New("its reply is encoded as " + encoding + ", and so cannot be checked for the credential")
	default:
		response.Body, response.ContentLength = readCloser{transform.NewReader(response.Body, all), response.Body}, -1
		response.Header.Del("Content-Length")
	}
	return nil
}

type replacement struct{ old, with []byte }

// replacements is a transformer that holds back only what may be the start of a value, so that streams keep flowing.
type replacements []replacement

func (replacements) Reset() {}

func (all replacements) Transform(out, in []byte, atEnd bool) (written, read int, err error) {
	for read < len(in) {
		rest, piece, size := in[read:], in[read:read+1], 1
		for _, r := range all {
			if rest[0] != r.old[0] {
				continue
			}
			if bytes.HasPrefix(rest, r.old) {
				piece, size = r.with, len(r.old)
				break
			} else if !atEnd && bytes.HasPrefix(r.old, rest) {
				return written, read, transform.ErrShortSrc
			}
		}
		if len(piece) > len(out)-written {
			return written, read, transform.ErrShortDst
		}
		written, read = written+copy(out[written:], piece), read+size
	}
	return written, read, nil
}
