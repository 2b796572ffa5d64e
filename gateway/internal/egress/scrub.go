package egress

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"golang.org/x/text/transform"
)

// minBase64Bytes is the shortest part of a value that is looked for in base64. A shorter one could occur by chance.
const minBase64Bytes = 6

// scrub takes the real values of credentials out of a response, so that a host that echoes one does not reveal it.
func scrub(response *http.Response, credentials []Credential) error {
	var all replacements
	for _, c := range credentials {
		for _, value := range c.Secret.Values() {
			all = append(all, c.swapFor(value).spellings()...)
		}
	}
	for _, values := range response.Header {
		for i, value := range values {
			values[i], _, _ = transform.String(all, value)
		}
	}
	if len(all) == 0 || response.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return errors.New("its reply is encoded as " + encoding + ", and so cannot be checked for the credential")
	}
	response.Body = readCloser{Reader: transform.NewReader(response.Body, all), Closer: response.Body}
	response.ContentLength = -1
	response.Header.Del("Content-Length")
	return nil
}

// spellings returns the ways in which a service may echo the real value, each with what the server reads instead.
func (s swap) spellings() replacements {
	var all replacements
	for _, spelling := range []string{s.actual, url.QueryEscape(s.actual), escapeJSON(s.actual)} {
		all = append(all, replacement{old: []byte(spelling), with: []byte(s.standIn)})
	}
	// Base64 works on groups of three bytes, so the value reads in one of three ways, by what comes before it.
	for skip := range min(3, len(s.actual)) {
		rest := s.actual[skip:]
		wholeGroups := rest[:len(rest)/3*3]
		if len(wholeGroups) >= minBase64Bytes {
			encoded := base64.StdEncoding.AppendEncode(nil, []byte(wholeGroups))
			all = append(all, replacement{old: encoded, with: bytes.Repeat([]byte("x"), len(encoded))})
		}
	}
	return all
}

type replacement struct{ old, with []byte }

// replacements is a transform.Transformer.
// It holds back only what may be the start of a value, so streams keep flowing.
type replacements []replacement

func (replacements) Reset() {}

func (all replacements) Transform(out, in []byte, atEnd bool) (written, read int, err error) {
	for read < len(in) {
		piece, consumed := all.next(in[read:], atEnd)
		if consumed == 0 {
			return written, read, transform.ErrShortSrc
		}
		if len(piece) > len(out)-written {
			return written, read, transform.ErrShortDst
		}
		written += copy(out[written:], piece)
		read += consumed
	}
	return written, read, nil
}

// next returns what to write for the start of in, and how many bytes of in that stands for.
// It consumes nothing if only more input can tell whether a value starts there.
func (all replacements) next(in []byte, atEnd bool) (piece []byte, consumed int) {
	for _, r := range all {
		if in[0] != r.old[0] {
			continue
		}
		if bytes.HasPrefix(in, r.old) {
			return r.with, len(r.old)
		}
		if !atEnd && bytes.HasPrefix(r.old, in) {
			return nil, 0
		}
	}
	return in[:1], 1
}

// escapeJSON returns text as it stands between the quotes of a JSON string.
func escapeJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}
