package fakenet

import (
	"encoding/json"
	"net/http"
	"regexp"
)

var (
	graphQLStart     = regexp.MustCompile(`^(\s|#.*\n)*((query|mutation)\b[^{]*)?\{`)
	graphQLIgnored   = regexp.MustCompile(`#.*|"(\\.|[^"\\])*"|\.\.\.\s*(on\s+)?\w*|@\w+`)
	graphQLArguments = regexp.MustCompile(`\([^()]*\)`)
	graphQLToken     = regexp.MustCompile(`(\w+)(?:\s*:\s*\w+)?|[{}]`)
)

// graphQLReply answers a query in the shape that it asks for, or returns nothing if the request holds none.
func graphQLReply(request *http.Request, body []byte) string {
	posted := struct{ Query string }{request.URL.Query().Get("query")}
	_ = json.Unmarshal(body, &posted)
	if !graphQLStart.MatchString(posted.Query) {
		return ""
	}
	selections := graphQLArguments.ReplaceAllString(graphQLIgnored.ReplaceAllString(posted.Query, ""), "")
	var open []map[string]any
	data, field := map[string]any{}, ""
	for _, token := range graphQLToken.FindAllStringSubmatch(selections, 2000) {
		switch depth := len(open); {
		case token[0] == "{" && depth == 0:
			open = append(open, data)
		case depth == 0:
		case token[0] == "{" && field == "": // a fragment's fields belong to the object around it
			open = append(open, open[depth-1])
		case token[0] == "{":
			inner := map[string]any{}
			if open[depth-1][field] = inner; field == "nodes" || field == "edges" || field == "items" {
				open[depth-1][field] = []any{inner}
			}
			open = append(open, inner)
		case token[0] == "}":
			open = open[:depth-1]
		default:
			open[depth-1][token[1]] = map[bool]any{true: false, false: "example"}[token[1] == "hasNextPage"]
		}
		field = token[1]
	}
	reply, _ := json.Marshal(map[string]any{"data": data})
	return string(reply)
}
