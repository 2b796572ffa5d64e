package fakenet

import (
	"encoding/json"
	"net/http"
	"regexp"
)

const maxGraphQLTokens = 2000

var (
	// graphQLStart matches "{" or "query Notes($id: ID) {", after any comments.
	graphQLStart = regexp.MustCompile(`^(\s|#.*\n)*((query|mutation)\b[^{]*)?\{`)
	// graphQLIgnored matches comments, strings, "... on Note" and "@include".
	graphQLIgnored   = regexp.MustCompile(`#.*|"(\\.|[^"\\])*"|\.\.\.\s*(on\s+)?\w*|@\w+`)
	graphQLArguments = regexp.MustCompile(`\([^()]*\)`)
	// graphQLToken matches a brace or a field. Of "alias: field" it captures the alias.
	graphQLToken = regexp.MustCompile(`(\w+)(?:\s*:\s*\w+)?|[{}]`)
)

// graphQLQuery returns the query in a request's body or URL, or nothing if it holds none.
func graphQLQuery(request *http.Request, body []byte) string {
	posted := struct{ Query string }{request.URL.Query().Get("query")}
	_ = json.Unmarshal(body, &posted) // a body that is not JSON leaves the URL's query
	if !graphQLStart.MatchString(posted.Query) {
		return ""
	}
	return posted.Query
}

// graphQLReply answers a query in the shape that it asks for.
func graphQLReply(query string) string {
	selections := graphQLIgnored.ReplaceAllString(query, "")
	selections = graphQLArguments.ReplaceAllString(selections, "")
	data := map[string]any{}
	var open []map[string]any // the objects whose braces are not closed yet
	lastField := ""           // empty unless the token before was a field
	for _, match := range graphQLToken.FindAllStringSubmatch(selections, maxGraphQLTokens) {
		token := match[0]
		field := match[1]
		switch depth := len(open); {
		case depth == 0 && token == "{":
			open = append(open, data)
		case depth == 0: // the words before the first brace select nothing
		case token == "{":
			open = append(open, openSelection(open[depth-1], lastField))
		case token == "}":
			open = open[:depth-1]
		case field == "hasNextPage":
			open[depth-1][field] = false // or the client would ask for ever
		default:
			open[depth-1][field] = "example"
		}
		lastField = field
	}
	reply, _ := json.Marshal(map[string]any{"data": data})
	return string(reply)
}

// openSelection returns the object for the braces that follow a field of parent, or that follow none.
func openSelection(parent map[string]any, field string) map[string]any {
	inner := map[string]any{}
	switch field {
	case "":
		return parent // a fragment's fields belong to the object around it
	case "nodes", "edges", "items":
		parent[field] = []any{inner}
	default:
		parent[field] = inner
	}
	return inner
}
