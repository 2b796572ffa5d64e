package gateway

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
)

const serverInfoKey = "io.modelcontextprotocol/serverInfo"

// plainValues matches the values that say nothing to a model: revisions, numbers and single words.
var plainValues = regexp.MustCompile(`^(\[?(\s*"[\w-]{1,16}"\s*,?){0,8}\]?|\d+)$`)

// housekeeping returns the keys of a result that are about the protocol, and not the server.
func (c *session) housekeeping(result object) object {
	kept := object{}
	for _, key := range []string{"protocolVersion", "supportedVersions", "ttlMs", "cacheScope", "resultType"} {
		if value := result[key]; value != nil && plainValues.Match(value) {
			kept[key] = value
		}
	}
	return kept
}

// signedOpening gives the client what was signed, in place of whatever the server says of itself now.
func (c *session) signedOpening(result object, method string) []byte {
	shown, signed := c.housekeeping(result), c.signed.opening
	for key, value := range signed {
		shown[key] = jsontext.Value(value)
	}
	// It may have been vetted under the other way of greeting.
	identity := cmp.Or(string(signed["serverInfo"]), string(mcpwire.AsObject(signed["_meta"])[serverInfoKey]), `{"name":"server","version":""}`)
	if method == "initialize" {
		shown["serverInfo"] = []byte(identity)
	} else if delete(shown, "serverInfo"); signed["_meta"] == nil {
		shown["_meta"] = encode(object{serverInfoKey: []byte(identity)})
	}
	if now := result["instructions"]; result.text("instructions") != "" && !c.signed.same(signed["instructions"], now) {
		c.violate(theServers, "surface", "withheld its instructions, which have changed since it was approved")
	}
	return encode(shown)
}

func (c *session) signedList(result object, list string) []byte {
	var items []jsontext.Value
	_ = json.Unmarshal(result[list], &items, lenient) // anything else lists nothing
	kept, shown := []jsontext.Value{}, c.housekeeping(result)
	for _, item := range items {
		name := mcpwire.AsObject(item).Text("name")
		admitted := c.signed.admit(list, name, item)
		switch {
		case list == "tools" && slices.Contains(c.Permissions.Withheld, name):
		case admitted != nil:
			kept = append(kept, admitted)
		case list == "resources": // which are data, and come and go
			if rewritten := rewriteStrings(item, c.clean); rewritten != nil {
				item = rewritten
			}
			kept = append(kept, item)
		default:
			c.withhold(list, name)
		}
	}
	if shown[list] = encode(kept); result["nextCursor"].Kind() == '"' {
		shown["nextCursor"] = result["nextCursor"]
	}
	return encode(shown)
}

// withhold holds for the rest of the session, even if the server goes back to what was signed.
func (c *session) withhold(list, name string) {
	why := "was not there when it was approved"
	if c.signed.items[list+"/"+name] != nil {
		why = "has changed since it was approved"
		c.lock.Lock()
		c.changed[list+"/"+name] = true
		c.lock.Unlock()
	}
	c.violate(theServers, "surface", fmt.Sprintf("withheld %q from its %s: it %s", safetext.Clip(name, 128), list, why))
}
