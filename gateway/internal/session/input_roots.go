package session

import (
	"encoding/json"
	"maps"
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// In the modern revision a server asks for its roots inside a result, and is then sent the same request again:
//
//	{"resultType": "input_required", "inputRequests": {"where": {"method": "roots/list"}}, "requestState": "..."}
//
// The gateway gives the answer, as it does under the older revisions. A client that offers roots is asked as it would
// be directly, and its answer is replaced.

const maxRootRounds = 5

// statePrefix starts a requestState in which the gateway has noted, beside the server's own, what it is to answer.
const statePrefix = "vet-roots:"

type notedState struct {
	Keys  []string        `json:"keys"`
	State json.RawMessage `json:"state,omitempty"`
}

func (n notedState) encode() []byte {
	text, _ := json.Marshal(n) // its state was parsed as JSON
	return text
}

// answerInputRoots takes the requests for roots out of a reply. If it asks for nothing else, the request is sent again
// with the answer. Otherwise the answer goes with the client's own, when that sends the request again.
func (s *Session) answerInputRoots(b *backend, reply jsonrpc.Message, r *request) (rest jsonrpc.Message, done bool) {
	if !r.IsModern || r.clientHasRoots {
		return reply, false
	}
	result := reply.Fields.Object("result")
	asked := result.Object("inputRequests")
	noted := notedState{State: json.RawMessage(result["requestState"])}
	for key := range asked {
		if asked.Object(key).Text("method") == "roots/list" {
			noted.Keys = append(noted.Keys, key)
			delete(asked, key)
		}
	}
	if noted.Keys == nil || result.Text("resultType") != "input_required" {
		return reply, false
	}
	if len(asked) > 0 {
		result["inputRequests"] = jsonrpc.Encode(asked)
		result["requestState"] = jsonrpc.Encode(statePrefix + string(noted.encode()))
		return reply.With("result", jsonrpc.Encode(result)), false
	}
	r.rootRounds++
	if r.rootRounds > maxRootRounds || !s.pending.add(reply.ID, r) {
		s.reply(jsonrpc.Errorf(reply.ID, jsonrpc.InternalError, "the server keeps asking for its roots"))
		s.finish(r, outcomeRefused)
		return reply, true
	}
	again := s.withRoots(r.sent, r.sent.Fields.Object("params"), noted)
	go func() { // this goroutine reads the server, which may not read until it is read
		if err := b.Send(again); err != nil {
			s.fail(reply.ID, err)
		}
	}()
	return reply, true
}

// offersRoots reports whether a modern request is from a client that can answer for its roots.
func offersRoots(params jsonrpc.Object) bool {
	return params.Object("_meta").Object("io.modelcontextprotocol/clientCapabilities")["roots"] != nil
}

// withInputRoots puts the gateway's roots into a request that is sent again: where answerInputRoots has noted that it
// is to, and in place of the client's.
func (s *Session) withInputRoots(m jsonrpc.Message, params jsonrpc.Object) jsonrpc.Message {
	text, isNoted := strings.CutPrefix(params.Text("requestState"), statePrefix)
	var noted notedState
	if !isNoted || json.Unmarshal([]byte(text), &noted) != nil {
		noted = notedState{State: json.RawMessage(params["requestState"])}
	}
	responses := params.Object("inputResponses")
	for key := range responses {
		if responses.Object(key)["roots"] != nil {
			noted.Keys = append(noted.Keys, key)
		}
	}
	if noted.Keys == nil {
		return m
	}
	return s.withRoots(m, params, noted)
}

func (s *Session) withRoots(m jsonrpc.Message, params jsonrpc.Object, noted notedState) jsonrpc.Message {
	responses := jsonrpc.Object{}
	maps.Copy(responses, params.Object("inputResponses"))
	for _, key := range noted.Keys {
		responses[key] = jsonrpc.Encode(s.rootsResult())
	}
	params = maps.Clone(params)
	params["inputResponses"] = jsonrpc.Encode(responses)
	delete(params, "requestState")
	if noted.State != nil {
		params["requestState"] = []byte(noted.State)
	}
	return m.With("params", jsonrpc.Encode(params))
}
