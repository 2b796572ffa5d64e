package hub

import (
	"maps"
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// A client speaks one era of the protocol to all its servers, and some of them may know only the other.
// Across eras a server is offered none of the client's capabilities, since it could not use them in the client's way.

func plainGreeting(version string) jsonrpc.Object {
	return jsonrpc.Object{
		"protocolVersion": jsonrpc.Encode(handshakeRevisions[0]),
		"capabilities":    []byte("{}"),
		"clientInfo":      jsonrpc.Encode(map[string]string{"name": "vet", "version": version}),
	}
}

// inEra returns a request as a server of one era expects it.
func inEra(m jsonrpc.Message, isModern bool) jsonrpc.Message {
	params := m.Fields.Object("params")
	if !m.IsRequest() || jsonrpc.IsModern(params) == isModern {
		return m
	}
	meta := jsonrpc.Object{}
	maps.Copy(meta, params.Object("_meta"))
	if isModern {
		meta[jsonrpc.RevisionKey] = jsonrpc.Encode(modernRevision)
		meta[jsonrpc.CapabilitiesKey] = []byte("{}")
		meta["io.modelcontextprotocol/clientInfo"] = plainGreeting("1")["clientInfo"]
	} else {
		for key := range meta {
			if strings.HasPrefix(key, "io.modelcontextprotocol/") {
				delete(meta, key)
			}
		}
	}
	params["_meta"] = jsonrpc.Encode(meta)
	return m.With("params", jsonrpc.Encode(params))
}

// asModern adds to an older server's reply what a modern client expects of one.
func asModern(line []byte) []byte {
	reply, err := jsonrpc.Parse(line)
	result := reply.Fields.Object("result")
	if err != nil || result == nil {
		return line
	}
	result["resultType"] = jsonrpc.Encode("complete")
	if result["contents"] != nil {
		result["ttlMs"] = []byte("0")
		result["cacheScope"] = jsonrpc.Encode("private")
	}
	return reply.With("result", jsonrpc.Encode(result)).Line()
}
