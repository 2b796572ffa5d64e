package transport

import (
	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// Clients that share a session each count their requests from 1. So the server is given names that are the session's
// own, and each client gets its own back.

const (
	tokenKey = "progressToken"
	// subscriptionKey is where, in its _meta, a notification names the request that asked to listen.
	subscriptionKey = "io.modelcontextprotocol/subscriptionId"
)

// names are those by which a server speaks of a request, as JSON. Each is empty if the request has none.
type names struct {
	id, token               string
	clientsID, clientsToken string // set if the request was renamed
}

func namesOf(request jsonrpc.Message) names {
	return names{id: request.ID, token: jsonrpc.CanonicalID(request.Fields.Object("params").Object("_meta")[tokenKey])}
}

// rename gives a request one name as its id and as its progress token.
func rename(request jsonrpc.Message, name string) (jsonrpc.Message, names) {
	own := namesOf(request)
	renamed := names{id: name, clientsID: own.id, clientsToken: own.token}
	if own.token != "" {
		renamed.token = name
		request = withMeta(request, tokenKey, name)
	}
	return request.With("id", []byte(name)), renamed
}

func withMeta(m jsonrpc.Message, key, value string) jsonrpc.Message {
	params := m.Fields.Object("params")
	meta := params.Object("_meta")
	meta[key] = []byte(value)
	params["_meta"] = jsonrpc.Encode(meta)
	return m.With("params", jsonrpc.Encode(params))
}

// subjectOf returns the progress token or the subscription that a server's notification is about.
func subjectOf(line []byte) (token, subscription string) {
	m, _ := jsonrpc.Parse(line) // the session wrote it
	params := m.Fields.Object("params")
	if m.Method == "notifications/progress" {
		return jsonrpc.CanonicalID(params[tokenKey]), ""
	}
	return "", jsonrpc.CanonicalID(params.Object("_meta")[subscriptionKey])
}

// restore returns a line with the client's own names in it.
func (n names) restore(line []byte) []byte {
	if n.clientsID == "" {
		return line
	}
	m, err := jsonrpc.Parse(line)
	params := m.Fields.Object("params")
	switch {
	case err != nil:
		return jsonrpc.Errorf(n.clientsID, jsonrpc.InternalError, "the server's reply was refused: %v", err).Line()
	case m.IsReply():
		m = m.With("id", []byte(n.clientsID))
	case m.Method == "notifications/progress" && n.clientsToken != "" && params != nil:
		params[tokenKey] = []byte(n.clientsToken)
		m = m.With("params", jsonrpc.Encode(params))
	case params.Object("_meta")[subscriptionKey] != nil:
		m = withMeta(m, subscriptionKey, n.clientsID)
	}
	return m.Line()
}
