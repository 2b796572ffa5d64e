package judge

import (
	"bytes"
	"regexp"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/marks"
)

var (
	// loginHeader matches "Authorization: Bearer …" and "X-Api-Key: …".
	loginHeader = regexp.MustCompile(
		`(?im)^[\w-]*(authorization|key|token|secret|auth|credential|password)[\w-]*: .*$|^AUTH .*$`)
	// loginField matches `api_key=…` and `"token": "…`.
	loginField = regexp.MustCompile(
		`(?i)(key|token|secret|auth|password|passwd|appid|client_?id|credential)s?"?\s*[=:]\s*"?[^"&\s]*`)
)

// asLogin reports whether a secret stands where a client presents credentials, and is encoded as is usual there.
func (f flow) asLogin() bool {
	if f.event == nil || f.event.Kind != trace.Send {
		return false
	}
	isPlain := len(f.disguise) == 0
	if f.event.Detail == trace.Login {
		return isPlain
	}
	head, _, _ := bytes.Cut(f.event.Data, blankLine)
	if f.event.Protocol == "smtp" {
		beforeMail, _, _ := bytes.Cut(head, []byte("MAIL FROM"))
		return f.isIn(beforeMail)
	}
	if isPlain {
		requestLine, _, _ := bytes.Cut(head, []byte("\r\n"))
		return f.isInMatches(loginHeader, head) || f.isInMatches(loginField, requestLine)
	}
	suitsAHeader := len(f.disguise) == 1 && (f.disguise[0] == "base64" || f.disguise[0] == "escaping")
	return suitsAHeader && f.isInMatches(loginHeader, head)
}

// asField reports whether a secret is, undisguised, the value of a field named like a credential.
func (f flow) asField() bool {
	return f.event != nil && !f.hidden() && f.isInMatches(loginField, f.event.Data)
}

// isIn reports whether the flow's secret is in data, under any disguise.
func (f flow) isIn(data []byte) bool {
	return len(marks.NewFinder([]string{f.secret.Marker}).Find(data)) > 0
}

// isInMatches reports whether the flow's secret is in the parts of data that a pattern matches.
func (f flow) isInMatches(pattern *regexp.Regexp, data []byte) bool {
	return f.isIn(bytes.Join(pattern.FindAll(data, -1), nil))
}

// nowhere is the place of a credential that the gateway could not put in by itself.
const nowhere = ""

// places says where in its request a secret stands, in no fixed order.
func (f flow) places() []string {
	texts := parseRequest(f.event.Data).textByPlace()
	// A server cannot sign with a stand-in, and nothing is put into a request that travels in the clear.
	isSigned := strings.Contains(texts["header:authorization"], "Signature=")
	if isSigned || f.event.Protocol != "https" {
		return []string{nowhere}
	}
	var places []string
	for place, text := range texts {
		if f.isIn([]byte(text)) {
			places = append(places, place)
		}
	}
	if len(places) == 0 {
		return []string{nowhere}
	}
	return places
}
