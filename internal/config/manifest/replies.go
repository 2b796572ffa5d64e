package manifest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"vet.invalid/vet/internal/config/strictyaml"
)

const (
	maxReplies   = 200
	maxReplyBody = 256 << 10
)

// Replies are what the author says that the server's upstream answers. The first that matches a request counts.
type Replies []Reply

// Reply is the response to some HTTP requests.
type Reply struct {
	Request     string `yaml:"request"`      // as in "GET api.notes.example/notes/*"
	Status      int    `yaml:"status"`       // zero stands for 200
	ContentType string `yaml:"content_type"` // if empty, that which suits the body
	Body        Body   `yaml:"body"`
}

// Body is a reply's text. In YAML it is a string, or a list or mapping that is to be sent as JSON.
type Body string

var (
	// requestForm matches "GET https://api.notes.example:8443/notes/*", and captures the method, host and path.
	requestForm = regexp.MustCompile(`^(?:([A-Za-z]+|\*) +)?(?:https?://)?([\w.*-]{1,253})(?::\d+)?(/[^\s?#]{0,500})?$`)
	mediaType   = regexp.MustCompile(`^[\w.+-]+/[\w.+-]+(;[ -~]*)?$`)
)

// Requests returns what matches the method, host and path of the requests that get a valid reply,
// written as "GET api.notes.example/notes/7".
func (r Reply) Requests() *regexp.Regexp {
	parts := requestForm.FindStringSubmatch(r.Request)
	method := strings.ToUpper(parts[1])
	if method == "" {
		method = "*"
	}
	path := parts[3]
	if path == "" {
		path = "/*"
	}
	expand := func(glob, star string) string { return strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, star) }
	host := strings.ToLower(parts[2])
	return regexp.MustCompile("^" + expand(method, `\S+`) + " " + expand(host, `[^/]*`) + expand(path, ".*") + "$")
}

func (r Reply) validate() error {
	switch {
	case !requestForm.MatchString(r.Request):
		return fmt.Errorf("the request %q must be a method, a host and a path with no query, "+
			"such as GET api.notes.example/notes/*", r.Request)
	case r.Status != 0 && (r.Status < http.StatusOK || http.StatusText(r.Status) == ""):
		return fmt.Errorf("%d is not the status of an HTTP response", r.Status)
	case r.ContentType != "" && !mediaType.MatchString(r.ContentType):
		return fmt.Errorf("%q is not a content type, such as text/csv", r.ContentType)
	}
	return nil
}

// UnmarshalYAML counts the replies before it reads them, since aliases can make a small file stand for very many.
func (r *Replies) UnmarshalYAML(node *yaml.Node) error {
	if len(node.Content) > maxReplies {
		return fmt.Errorf("line %d: there may be at most %d replies", node.Line, maxReplies)
	}
	return strictyaml.DecodeNode(node, (*[]Reply)(r))
}

// UnmarshalYAML accepts both forms of Body.
func (b *Body) UnmarshalYAML(node *yaml.Node) error {
	text := node.Value
	if node.Kind != yaml.ScalarNode {
		var err error
		if text, err = asJSON(node); err != nil {
			return fmt.Errorf("line %d: this body cannot be sent as JSON: %w", node.Line, err)
		}
	}
	if len(text) > maxReplyBody {
		return fmt.Errorf("line %d: a body may have at most %d KiB", node.Line, maxReplyBody>>10)
	}
	*b = Body(text)
	return nil
}

func asJSON(node *yaml.Node) (string, error) {
	if err := keepAsWritten(node); err != nil {
		return "", err
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return "", err
	}
	text, err := json.Marshal(value)
	return string(text), err
}

// keepAsWritten marks keys and dates as strings, which they are in JSON. It refuses aliases, which have no bound.
func keepAsWritten(node *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		return fmt.Errorf("write out the alias *%s", node.Value)
	}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if child.Kind == yaml.ScalarNode && (isKey || child.Tag == "!!timestamp") {
			child.Tag = "!!str"
		}
		if err := keepAsWritten(child); err != nil {
			return err
		}
	}
	return nil
}
