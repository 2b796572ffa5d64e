package server

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

// Roles that depend on what the service is open to.
const catalogue, reading access.Role = "catalogue", "reading"

// whoMay lists the routes by the least role that may use them.
// It is written by hand, and not made from the routes, so that it can disagree with them.
var whoMay = map[access.Role][]string{
	access.Anyone: {
		"GET /api/v1/openapi.json",
		"GET /api/v1/keys",
		"GET /healthz",
		"GET /readyz",
		"GET /style.css",
		"OPTIONS /v0.1/",
		"GET /sign-in",
		"POST /sign-in",
		"GET /sign-in/oidc",
		"GET /sign-in/callback",
	},
	catalogue: {
		"GET /v0.1/servers",
		"GET /v0.1/servers/{name}/versions",
		"GET /v0.1/servers/{name}/versions/{version}",
	},
	reading: {
		"GET /api/v1/entries",
		"GET /api/v1/entries/{reference}",
		"GET /api/v1/entries/{reference}/evidence/{kind}",
		"GET /api/v1/entries/{reference}/diff",
		"GET /api/v1/entries/{reference}/approval",
		"POST /api/v1/comparisons",
		"GET /v2/",
		"GET /{$}",
		"GET /catalogue",
		"GET /packages",
		"GET /rescans",
		"GET /entries/{id}",
		"GET /entries/{id}/{kind}",
		"GET /entries/{id}/use",
	},
	access.Reader: {
		"GET /api/v1/me",
		"GET /api/v1/submissions/{id}",
		"POST /api/v1/audit/spools",
		"GET /submissions/{id}",
		"POST /sign-out",
		"GET /requests",
		"POST /requests",
		"GET /requests/{id}",
		"POST /entries/{id}/use",
	},
	access.Submitter: {
		"POST /api/v1/uploads",
		"POST /api/v1/submissions",
	},
	access.Admin: {
		"POST /api/v1/entries/{reference}/decisions",
		"POST /api/v1/rescans",
		"GET /api/v1/audit/export",
		"GET /api/v1/audit/checkpoint",
		"POST /api/v1/audit/verifications",
		"GET /api/v1/tokens",
		"POST /api/v1/tokens",
		"DELETE /api/v1/tokens/{id}",
		"POST /entries/{id}",
		"POST /requests/{id}",
		"POST /rescans",
		"GET /audit",
		"GET /tokens",
		"POST /tokens",
	},
}

// filledIn turns a route's pattern into a request for the server "notes".
var filledIn = strings.NewReplacer(
	"{$}", "",
	"{id}", "1",
	"{reference}", "notes",
	"{kind}", "trace",
	"{name}", "internal.vet%2Fnotes",
	"{version}", "latest",
)

func TestEveryRouteWithEveryRoleAndWithNone(t *testing.T) {
	testenv.Story(t)
	t.Parallel()
	for openTo, dependent := range map[string]map[access.Role]access.Role{
		OpenToNothing:   {catalogue: access.Reader, reading: access.Reader},
		OpenToCatalogue: {catalogue: access.Anyone, reading: access.Reader},
		OpenToReading:   {catalogue: access.Anyone, reading: access.Anyone},
	} {
		c := newCompany(t, func(config *Config) { config.OpenTo = openTo })
		c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
		c.wantEveryRouteListed()
		for least, routes := range whoMay {
			if settled, varies := dependent[least]; varies {
				least = settled
			}
			for _, route := range routes {
				c.wantLeastRole(route, least)
			}
		}
	}
}

func (c *company) wantEveryRouteListed() {
	var served, listed []string
	for _, r := range c.routes() {
		served = append(served, r.pattern)
	}
	for _, routes := range whoMay {
		listed = append(listed, routes...)
	}
	slices.Sort(served)
	slices.Sort(listed)
	if !slices.Equal(served, listed) {
		c.Fatalf("the routes are %q", served)
	}
}

// wantLeastRole asks for a route under every role. Those below least must be turned away, and no others.
func (c *company) wantLeastRole(route string, least access.Role) {
	order := []access.Role{access.Anyone, access.Reader, access.Submitter, access.Admin}
	for rank, role := range order {
		reply := c.ask(role, filledIn.Replace(route), "")
		tooLow := rank < slices.Index(order, least)
		if isTurnedAway(reply) != tooLow || reply.Code >= 500 {
			c.Errorf("open to %s, %s as %q: %d %.200s", c.OpenTo, route, role, reply.Code, reply.Body)
		}
		if route == "POST /sign-out" && role != access.Anyone {
			c.signIn(role, string(role))
		}
	}
}

func isTurnedAway(reply *httptest.ResponseRecorder) bool {
	sentToSignIn := strings.HasPrefix(reply.Header().Get("Location"), "/sign-in?next=")
	return sentToSignIn || reply.Code == http.StatusUnauthorized || reply.Code == http.StatusForbidden
}

func TestRepliesFitTheOpenAPIDescription(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	compiler := jsonschema.NewCompiler()
	description := must(jsonschema.UnmarshalJSON(c.ask(access.Anyone, "GET /api/v1/openapi.json", "").Body))
	if err := compiler.AddResource("openapi.json", description); err != nil {
		t.Fatal(err)
	}
	report := string(must(json.Marshal(object{"report": testenv.Submission(t, "notes", "2.0").Report})))
	const waiver = `{"action": "waive", "finding": "needs-network", "reason": "x"}`
	for route, body := range map[string]string{
		"GET /api/v1/entries":                        "",
		"GET /api/v1/entries/{reference}":            "",
		"GET /api/v1/entries/{reference}/diff":       "",
		"GET /api/v1/entries/{reference}/approval":   "",
		"GET /api/v1/keys":                           "",
		"GET /api/v1/me":                             "",
		"GET /api/v1/tokens":                         "",
		"POST /api/v1/tokens":                        `{"user": "new", "role": "reader"}`,
		"POST /api/v1/comparisons":                   report,
		"POST /api/v1/submissions":                   `{"target": "npm:notes"}`,
		"POST /api/v1/entries/{reference}/decisions": waiver,
	} {
		schema := must(compiler.Compile("openapi.json#" + replySchemaPointer(route)))
		reply := c.want(200, c.ask(access.Admin, filledIn.Replace(route), body))
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(reply)))); err != nil {
			t.Errorf("%s: %v", route, err)
		}
		if schema.Validate(object{}) == nil {
			t.Errorf("%s: its schema takes even an empty object", route)
		}
	}
}

// replySchemaPointer returns the JSON pointer to the schema of a route's reply, in the OpenAPI description.
func replySchemaPointer(route string) string {
	method, path, _ := strings.Cut(route, " ")
	escaped := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path)
	return "/paths/" + escaped + "/" + strings.ToLower(method) + "/responses/200/content/application~1json/schema"
}
