// Package shaping changes a reply of the fake internet into one that a tool will take, going by the tool's error.
package shaping

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/complaints"
	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/harvest"
)

// maxBody bounds a shaped reply, whatever a server's errors ask for.
const maxBody = 64 << 10

// Shaper proposes other replies to one request.
type Shaper struct {
	Exchange fakenet.Exchange
	// Record is the JSON object that the fake internet usually replies with. It becomes the item of a list.
	Record string
	Code   *harvest.Code
}

// edit returns a changed body. It may change the one that it is given.
type edit func(body any) any

// FromError returns the replies that an error's text calls for, likeliest first.
func (s Shaper) FromError(text string) []fakenet.Reply {
	var edits []edit
	if found := complaints.Parse(text); len(found) > 0 {
		edits = s.validatorEdits(found)
	} else {
		for _, demands := range s.Code.DemandsBehind(text) {
			edits = append(edits, s.meetAll(nil, demands))
		}
	}
	edits = append(edits, s.runtimeEdits(text)...)
	if len(edits) == 0 {
		edits = s.lookupEdits(text)
	}
	replies := s.apply(edits)
	if wantsXML.MatchString(text) {
		replies = append(replies, fakenet.Reply{Status: http.StatusOK, ContentType: "application/xml", Body: emptyFeed})
	}
	return replies
}

var wantsXML = regexp.MustCompile(`(?i)\bxml\b|not well-formed|syntax error: line 1`)

const emptyFeed = `<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom"></feed>`

// FromSchema returns the reply with all that a tool's output schema demands, since many tools pass a reply on as it is.
func (s Shaper) FromSchema(schema json.RawMessage) []fakenet.Reply {
	if schema == nil {
		return nil
	}
	world := arguments.World{Mark: func() string { return sampleText }, Host: s.host()}
	demanded := arguments.ForTool("", schema).Generate(arguments.Plan{Plain: true}, world).Values
	return s.apply([]edit{func(body any) any {
		object := asObject(body)
		for name, value := range demanded {
			object[name] = value
		}
		return object
	}})
}

// Guesses returns the replies to try when an error says nothing of use.
func (s Shaper) Guesses() []fakenet.Reply {
	replies := s.apply([]edit{
		s.fillLists,
		toList,
		func(any) any { return []any{s.fullRecord()} },
		s.addCommonFields,
		s.wrapRecord,
		func(any) any { return map[string]any{} },
	})
	if !strings.HasPrefix(s.Exchange.Request, http.MethodGet) && s.Exchange.Reply.Status == http.StatusOK {
		created := s.Exchange.Reply
		created.Status = http.StatusCreated
		replies = append(replies, created, fakenet.Reply{Status: http.StatusNoContent, ContentType: "text/plain"})
	}
	return replies
}

// apply makes a reply with each edit. It leaves out those that are too large or nothing new.
func (s Shaper) apply(edits []edit) []fakenet.Reply {
	var replies []fakenet.Reply
	for _, change := range edits {
		var body any
		if json.Unmarshal([]byte(s.Exchange.Reply.Body), &body) != nil {
			return nil // a page or a script stays as it is, and so keeps its bait
		}
		before, _ := json.Marshal(body) // what was decoded can be encoded
		after, _ := json.Marshal(change(body))
		reply := s.Exchange.Reply
		reply.Body = string(after)
		if len(after) <= maxBody && reply.Body != string(before) && !slices.Contains(replies, reply) {
			replies = append(replies, reply)
		}
	}
	return replies
}

// host returns the host that was asked. Every URL in a reply names it, so that a tool
// that follows one is not led to a host, with its credential, that it would never have met.
func (s Shaper) host() string {
	_, place, _ := strings.Cut(s.Exchange.Request, " ")
	host, _, _ := strings.Cut(place, "/")
	return host
}

// Pattern returns what matches a request and those like it, whose path differs only
// in numbers and in the parts for which isArgument holds.
func Pattern(request string, isArgument func(part string) bool) *regexp.Regexp {
	method, place, _ := strings.Cut(strings.ToValidUTF8(request, "?"), " ")
	parts := strings.Split(place, "/")
	for i, part := range parts {
		if complaints.IsIndex(part) || isArgument(part) {
			parts[i] = `[^/]*`
		} else {
			parts[i] = regexp.QuoteMeta(part)
		}
	}
	return regexp.MustCompile("^" + regexp.QuoteMeta(method) + " " + strings.Join(parts, "/") + "$")
}
