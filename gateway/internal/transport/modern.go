package transport

import (
	"net/http"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Over HTTP, the modern revision repeats parts of a request in its headers, and has a status for some errors.
// A request that names no revision in a header is held to neither.

const (
	revisionHeader = "Mcp-Protocol-Version"
	firstModern    = "2026-07-28"

	headerMismatch = -32020
	// statusWait is how long a response waits for its first event, which may decide its status.
	statusWait = 10 * time.Second
)

// statusByCode holds the errors that have a status of their own.
var statusByCode = map[string]int{
	"-32601": http.StatusNotFound,   // no such method
	"-32021": http.StatusBadRequest, // the client lacks a capability
	"-32022": http.StatusBadRequest, // no such revision
}

// declaresModern reports whether a request names a revision in a header, and the modern one there or in its body.
func declaresModern(r *http.Request, m jsonrpc.Message) bool {
	revision := r.Header.Get(revisionHeader)
	if !m.IsRequest() || revision == "" || r.Header.Get(sessionHeader) != "" {
		return false
	}
	namesItself := mcpwire.RevisionOf(m.Fields["params"]) != ""
	return namesItself || revision >= firstModern && m.Method != "initialize"
}

// refuseMalformedModern answers a request that lacks what the revision demands, and reports whether it did.
func refuseMalformedModern(w http.ResponseWriter, m jsonrpc.Message) bool {
	meta := m.Fields.Object("params").Object("_meta")
	switch {
	case meta.Text(jsonrpc.RevisionKey) == "" || meta[jsonrpc.CapabilitiesKey] == nil:
		const lack = "its _meta must have " + jsonrpc.RevisionKey + " and " + jsonrpc.CapabilitiesKey
		writeJSON(w, http.StatusBadRequest, jsonrpc.Errorf(m.ID, jsonrpc.InvalidParams, lack))
	case m.Method == "initialize":
		reply := jsonrpc.Errorf(m.ID, jsonrpc.MethodNotFound, "this revision has no handshake")
		writeJSON(w, http.StatusNotFound, reply)
	default:
		return false
	}
	return true
}

// refuseOtherHeaders answers a request whose headers say other than its body, and reports whether it did.
func refuseOtherHeaders(w http.ResponseWriter, r *http.Request, m jsonrpc.Message, s Session) bool {
	name := mcpwire.WrongHeader(r.Header, m.Raw, s.SchemaOf)
	if name != "" {
		reply := jsonrpc.Errorf(m.ID, headerMismatch, "the header %s is missing, or differs from the body", name)
		writeJSON(w, http.StatusBadRequest, reply)
	}
	return name != ""
}

// writeIfStatus writes a reply as the whole response if it is an error with a status, and reports whether it did.
func writeIfStatus(w http.ResponseWriter, line []byte) bool {
	reply, _ := jsonrpc.Parse(line) // the session wrote it
	status, hasStatus := statusByCode[string(reply.Fields.Object("error")["code"])]
	if hasStatus {
		writeJSON(w, status, reply)
	}
	return hasStatus
}
