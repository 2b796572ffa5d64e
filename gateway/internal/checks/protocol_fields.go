package checks

import (
	"regexp"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// protocolKeys are the keys of a result that are about the protocol, and not about the server.
var protocolKeys = []string{"protocolVersion", "supportedVersions", "ttlMs", "cacheScope", "resultType"}

// plainValue matches JSON that is too short to say anything to a model: a number, a single word,
// or a few revisions. Examples are 60000, "private" and ["2025-06-18", "2025-11-25"].
var plainValue = regexp.MustCompile(`^(\[?(\s*"[\w-]{1,16}"\s*,?){0,8}\]?|\d+)$`)

// protocolFields returns the part of a greeting's or a listing's result that may pass although it was not signed.
func protocolFields(result jsonrpc.Object) jsonrpc.Object {
	kept := jsonrpc.Object{}
	for _, key := range protocolKeys {
		if value := result[key]; value != nil && plainValue.Match(value) {
			kept[key] = value
		}
	}
	return kept
}
