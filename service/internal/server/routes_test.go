package server

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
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

// whoMay is written by itself, and not made of the routes, so that it can disagree with them.
var whoMay = map[access.Role][]string{
	access.Anyone: {
		"GET /api/v1/openapi.json", "GET /api/v1/keys", "GET /healthz", "GET /readyz", "GET /style.css", "OPTIONS /v0.1/",
		"GET /sign-in", "POST /sign-in", "GET /sign-in/oidc", "GET /sign-in/callback",
	},
	catalogue: {"GET /v0.1/servers", "GET /v0.1/servers/{name}/versions", "GET /v0.1/servers/{name}/versions/{version}"},
	reading: {
		"GET /api/v1/entries", "GET /api/v1/entries/{reference}", "GET /api/v1/entries/{reference}/evidence/{kind}", "GET /api/v1/entries/{reference}/diff",
		"GET /api/v1/entries/{reference}/approval", "POST /api/v1/comparisons", "GET /v2/",
		"GET /{$}", "GET /catalogue", "GET /packages", "GET /rescans", "GET /entries/{id}", "GET /entries/{id}/{kind}",
	},
	access.Reader:    {"GET /api/v1/me", "GET /api/v1/submissions/{id}", "POST /api/v1/audit/spools", "GET /submissions/{id}", "POST /sign-out"},
	access.Submitter: {"POST /api/v1/uploads", "POST /api/v1/submissions"},
	access.Admin: {
		"POST /api/v1/entries/{reference}/decisions", "POST /api/v1/rescans", "GET /api/v1/audit/export", "GET /api/v1/audit/checkpoint", "POST /api/v1/audit/verifications",
		"GET /api/v1/tokens", "POST /api/v1/tokens", "DELETE /api/v1/tokens/{id}", "POST /entries/{id}", "GET /audit", "GET /tokens", "POST /tokens",
	},
}

var filledIn = strings.NewReplacer("{$}", "", "{id}", "1", "{reference}", "notes", "{kind}", "trace", "{name}", "internal.vet%2Fnotes", "{version}", "latest")

func TestEveryRouteWithEveryRoleAndWithNone(t *testing.T) {
	for openTo, depends := range map[string]map[access.Role]access.Role{
		OpenToNothing:   {catalogue: access.Reader, reading: access.Reader},
		OpenToCatalogue: {catalogue: access.Anyone, reading: access.Reader},
		OpenToReading:   {catalogue: access.Anyone, reading: access.Anyone},
	} {
		c := newCompany(t, func(config *Config) { config.OpenTo = openTo })
		c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
		var patterns []string
		for _, r := range c.routes() {
			patterns = append(patterns, r.pattern)
		}
		if listed := slices.Concat(slices.Collect(maps.Values(whoMay))...); !slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(patterns))) {
			t.Fatalf("the routes are %q", patterns)
		}
		order := []access.Role{access.Anyone, access.Reader, access.Submitter, access.Admin}
		for least, routes := range whoMay {
			if settled, varies := depends[least]; varies {
				least = settled
			}
			for _, route := range routes {
				for rank, role := range order {
					reply := c.ask(role, filledIn.Replace(route), "")
					turnedAway := reply.Code == http.StatusUnauthorized || reply.Code == http.StatusForbidden || strings.HasPrefix(reply.Header().Get("Location"), "/sign-in?next=")
					if turnedAway != (rank < slices.Index(order, least)) || reply.Code >= 500 {
						t.Errorf("open to %s, %s as %q: %d %.200s", openTo, route, role, reply.Code, reply.Body)
					}
					if route == "POST /sign-out" && role != access.Anyone {
						c.signIn(role, string(role))
					}
				}
			}
		}
	}
}

func TestRepliesFitTheOpenAPIDescription(t *testing.T) {
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("openapi.json", must(jsonschema.UnmarshalJSON(c.ask(access.Anyone, "GET /api/v1/openapi.json", "").Body))); err != nil {
		t.Fatal(err)
	}
	report := string(must(json.Marshal(map[string]any{"report": testenv.Submission(t, "notes", "2.0").Report})))
	for route, body := range map[string]string{
		"GET /api/v1/entries": "", "GET /api/v1/entries/{reference}": "", "GET /api/v1/entries/{reference}/diff": "", "GET /api/v1/entries/{reference}/approval": "",
		"GET /api/v1/keys": "", "GET /api/v1/me": "", "GET /api/v1/tokens": "", "POST /api/v1/tokens": `{"user": "new", "role": "reader"}`, "POST /api/v1/comparisons": report,
		"POST /api/v1/submissions": `{"target": "npm:notes"}`, "POST /api/v1/entries/{reference}/decisions": `{"action": "waive", "finding": "needs-network", "reason": "x"}`,
	} {
		method, path, _ := strings.Cut(route, " ")
		escape := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace
		schema := must(compiler.Compile("openapi.json#/paths/" + escape(path) + "/" + strings.ToLower(method) + "/responses/200/content/application~1json/schema"))
		reply := c.want(200, c.ask(access.Admin, filledIn.Replace(route), body))
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader([]byte(reply))))); err != nil || schema.Validate(map[string]any{}) == nil {
			t.Errorf("%s: %v", route, err)
		}
	}
}
