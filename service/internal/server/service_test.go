package server

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// company is a service with no workers, and someone signed in under each role.
type company struct {
	testing.TB
	*Service
	tokens, sessions map[access.Role]string
}

func newCompany(t testing.TB, change func(*Config)) *company {
	t.Helper()
	home := t.TempDir()
	config := Config{
		Settings: Settings{URL: "https://vet.test", OpenTo: OpenToCatalogue, MaxUpload: 1 << 16, RequestsPerSecond: 1e6},
		Registry: must(registry.Open(t.Context(), home, "service", registry.Storage{})), Home: pipeline.Home(home), Policy: policy.Default(), Log: slog.New(slog.DiscardHandler),
	}
	t.Cleanup(func() { _ = config.Registry.Close() })
	if change != nil {
		change(&config)
	}
	c := &company{t, must(New(t.Context(), config)), map[access.Role]string{}, map[access.Role]string{}}
	for _, role := range []access.Role{access.Reader, access.Submitter, access.Admin} {
		c.signIn(role, string(role))
	}
	return c
}

func (c *company) signIn(role access.Role, user string) *access.Token {
	token := must(c.Service.tokens.Create(c.Context(), access.Token{User: user, Role: role}))
	c.tokens[role], c.sessions[role] = token.Secret, must(c.Service.tokens.OpenSession(c.Context(), access.Caller{User: user, Role: role, Token: token.ID}))
	return token
}

func (c *company) add(submission registry.Submission, verdict reports.Verdict) int64 {
	return must(c.Registry.As("submitter").Add(c.Context(), submission, testenv.Verdict(verdict)))
}

// ask sends both of a role's credentials. A body that is not JSON is a form, and gets the session's key.
func (c *company) ask(role access.Role, route, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequest(method, "https://vet.test"+path, strings.NewReader(body))
	if !strings.HasPrefix(path, "/api/") {
		request.Body = io.NopCloser(strings.NewReader(body + "&key=" + formKey(c.sessions[role])))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if role != access.Anyone {
		request.Header.Set("Authorization", "Bearer "+c.tokens[role])
		request.AddCookie(&http.Cookie{Name: "__Host-vet-session", Value: c.sessions[role]})
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	c.ServeHTTP(reply, request)
	return reply
}

func (c *company) want(status int, reply *httptest.ResponseRecorder, phrases ...string) string {
	c.Helper()
	text := reply.Body.String()
	if reply.Code != status {
		c.Errorf("status %d, want %d: %.600s", reply.Code, status, text)
	}
	for _, phrase := range phrases {
		if absent, negated := strings.CutPrefix(phrase, "!"); strings.Contains(text, absent) == negated {
			c.Errorf("want %q: %.2000s", phrase, text)
		}
	}
	return text
}

// approve sends the review page's own form, with only some choices ticked.
func (c *company) approve(id int64, fields string) *httptest.ResponseRecorder {
	page := c.ask(access.Admin, fmt.Sprint("GET /entries/", id), "").Body.String()
	return c.ask(access.Admin, fmt.Sprint("POST /entries/", id), "action=approve&reason=fine&basis="+regexp.MustCompile(`name="basis" value="(\w+)"`).FindStringSubmatch(page)[1]+fields)
}

func TestAnAdminNarrowsRightsAndToolsOnThePage(t *testing.T) {
	c := newCompany(t, nil)
	id := c.add(testenv.Submission(t, "notes", "1.0"), reports.Review)
	c.want(400, c.approve(id, "&keep=1&grant=network%3Dnoport"), "needs its port", "network=noport</textarea>")
	c.want(400, c.ask(access.Admin, "POST /entries/1", "action=approve&reason=fine&basis=old"), "changed while")
	c.want(303, c.approve(id, "&keep=1&keep=2&grant="+url.QueryEscape("network=real.test:443\r\n")))
	rights := must(c.Registry.Admit(t.Context(), "notes")).Permissions
	if len(rights.Withheld) != 3 || fmt.Sprint(rights.Network) != "[real.test:443]" {
		t.Errorf("it was granted %+v", rights)
	}
	c.want(200, c.ask(access.Reader, "GET /entries/1", ""), "--registry", "!<form method=\"post\"><input")
	c.want(200, c.ask(access.Reader, "GET /packages?search=library-3", ""), ">notes</a>")
	c.want(400, c.ask(access.Admin, "POST /entries/1", "action=revoke-all&reason=+"), "a reason is required")
	c.want(303, c.ask(access.Admin, "POST /entries/1", "action=revoke-all&reason=gone"))
	c.want(200, c.ask(access.Reader, "GET /packages?search=library-3", ""), "No approved server")
}

func TestNobodyApprovesTheirOwnAndPolicyCanAskForTwo(t *testing.T) {
	c := newCompany(t, func(config *Config) { config.Policy.Approvers = 2 })
	own := testenv.Submission(t, "notes", "1.0")
	must(c.Registry.As("admin").Add(t.Context(), own, testenv.Verdict(reports.Review)))
	id := c.add(own, reports.Review) // that another submits it too does not help
	c.want(409, c.approve(id, ""), "another admin must")
	c.want(409, c.ask(access.Admin, "POST /api/v1/entries/notes/decisions", `{"action": "waive", "finding": "needs-network", "reason": "x"}`), "another admin must")
	c.signIn(access.Admin, "second")
	for range 2 {
		c.want(200, c.ask(access.Admin, "POST /api/v1/entries/notes/decisions", `{"action": "approve", "reason": "x", "drop": ["tool=share"]}`), `"approvals_awaited":1`)
	}
	c.signIn(access.Admin, "third")
	c.want(200, c.ask(access.Admin, "POST /api/v1/entries/notes/decisions", `{"action": "approve", "reason": "x"}`), `"approvals_awaited":1`, "!withheld")
	c.want(409, c.ask(access.Admin, "POST /api/v1/entries/notes/decisions", `{"action": "approve", "reason": "x", "second": "old"}`), "may have been changed")
	c.want(200, c.ask(access.Admin, "GET /api/v1/entries/notes", ""), "not the tool share")
	c.want(303, c.approve(id, "&keep=0&keep=1&keep=2&keep=3&keep=4"))
	c.want(200, c.ask(access.Reader, "GET /api/v1/entries/notes/approval", ""), `"second and third"`, `"withheld_tools":["share"]`)
}

func TestAnotherSiteCannotActForABrowser(t *testing.T) {
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	c.want(403, c.ask(access.Admin, "POST /entries/1", "action=revoke&reason=x&key=guess"))
	c.want(403, c.ask(access.Admin, "POST /entries/1", "action=revoke&reason=x", "Sec-Fetch-Site", "same-site"))
	c.want(403, c.ask(access.Anyone, "POST /sign-in", "token="+c.tokens[access.Admin], "Origin", "https://evil.test"))
	c.want(401, c.ask(access.Admin, "POST /api/v1/entries/notes/decisions", `{"action": "revoke", "reason": "x"}`, "Authorization", ""))
	c.want(401, c.ask(access.Admin, "GET /api/v1/me", "", "Authorization", "Bearer "+c.sessions[access.Admin]))
	must(c.Registry.Admit(t.Context(), "notes"))
	for next, want := range map[string]string{"/audit?user=a": "/audit?user=a", "//evil.test": "/", `/\evil.test`: "/", "https://evil.test": "/", "/\t/evil.test": "/"} {
		reply := c.ask(access.Anyone, "POST /sign-in", "token="+c.tokens[access.Admin]+"&next="+url.QueryEscape(next)).Header()
		if reply.Get("Location") != want || !strings.Contains(reply.Get("Set-Cookie"), "HttpOnly; Secure") || !strings.HasPrefix(reply.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%q: %v", next, reply)
		}
	}
}

func TestATokenIsHashedAndEndsWithItsSessions(t *testing.T) {
	c := newCompany(t, nil)
	token := c.signIn(access.Reader, "leaver")
	db, _ := c.Registry.Stores()
	var stored int
	if err := db.QueryRowContext(t.Context(), "SELECT count(*) FROM tokens, audit WHERE instr(hash || record, ?)", token.Secret[4:]).Scan(&stored); err != nil || stored > 0 {
		t.Errorf("the secret is stored %d times: %v", stored, err)
	}
	c.want(200, c.ask(access.Reader, "GET /", ""))
	c.want(200, c.ask(access.Admin, "DELETE /api/v1/tokens/"+token.ID, ""))
	c.want(401, c.ask(access.Reader, "GET /api/v1/me", ""))
	c.want(303, c.ask(access.Reader, "GET /", ""))
	c.want(400, c.ask(access.Admin, "POST /api/v1/tokens", `{"user": "x", "role": "root"}`), "not a role")
}

func TestSizeAndRateAreLimited(t *testing.T) {
	c := newCompany(t, func(config *Config) { config.RequestsPerSecond = 1 })
	c.want(413, c.ask(access.Submitter, "POST /api/v1/uploads", strings.Repeat("x", 1<<16+1)), "64 KiB")
	for _, status := range []int{200, 200, 200, 200, 409} {
		c.want(status, c.ask(access.Submitter, "POST /api/v1/uploads", strings.Repeat("x", 1<<16)))
	}
	c.want(413, c.ask(access.Submitter, "POST /api/v1/submissions", strings.Repeat(" ", maxBody+1)))
	c.want(400, c.ask(access.Submitter, "POST /api/v1/submissions", `{"target": "npm:notes", "report": {"verdict": "pass"}}`), "unknown field")
	limited := false
	for range 1000 {
		limited = limited || c.ask(access.Reader, "GET /api/v1/me", "").Code == http.StatusTooManyRequests
	}
	if c.want(200, c.ask(access.Admin, "GET /api/v1/me", "")); !limited {
		t.Error("a flood was not limited")
	}
}

func TestAServersTextStaysTextOnEveryPage(t *testing.T) {
	c := newCompany(t, nil)
	const hostile = "\"'><script>x</script><a href=javascript:x>\u202e\u200b\U000e0041"
	for _, verdict := range []reports.Verdict{reports.Pass, reports.Review} {
		s := testenv.Submission(t, "notes", hostile)
		r, quoted := s.Report, must(json.Marshal(hostile))
		s.Description, r.Owner, r.Source, r.Reason, r.Findings[0].Message, r.Permissions.Network = hostile, hostile, hostile, hostile, hostile, []string{hostile}
		r.Surface, r.Contents.Dependencies[0].Name = fmt.Appendf(nil, `{"tools": [{"name": %s, "description": %[1]s}]}`, quoted), hostile
		r.Flows = []reports.Flow{{Data: hostile, To: hostile, Tool: hostile}}
		e := must(c.Registry.Find(t.Context(), fmt.Sprint("#", c.add(s, verdict))))
		if err := must(c.Registry.BeginRescan(t.Context(), hostile)).Save(t.Context(), e, reports.RescanResult{Name: hostile, Errors: []string{hostile}}, nil); err != nil {
			t.Fatal(err)
		}
	}
	var queued struct{ ID string }
	_ = json.Unmarshal(c.ask(access.Submitter, "POST /api/v1/submissions", string(must(json.Marshal(map[string]string{"target": hostile})))).Body.Bytes(), &queued)
	for _, path := range []string{"/", "/catalogue", "/entries/1", "/entries/2", "/packages?search=library-1", "/rescans", "/audit", "/submissions/" + queued.ID} {
		c.want(200, c.ask(access.Admin, "GET "+path, ""), "&lt;script&gt;", "!<script", "!<a href=java", "!\u202e", "!\u200b", "!\U000e0041")
	}
}

func TestTheCatalogueListsOnlyApprovalsAndLaunchesThroughTheGateway(t *testing.T) {
	c := newCompany(t, func(config *Config) { config.GatewayURL = "https://gateway.test" })
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	c.add(testenv.Submission(t, "notes", "2.0"), reports.Pass)
	c.add(testenv.Submission(t, "notes", "3.0"), reports.Review)
	c.add(testenv.Submission(t, "wiki", "1.0"), reports.Reject)
	get := func(status int, path string, phrases ...string) {
		t.Helper()
		c.want(status, c.ask(access.Anyone, "GET /v0.1/servers"+path, ""), phrases...)
	}
	get(200, "", `"count":2`, `"runtimeHint":"vet"`, `"notes@sha256:`, "https://gateway.test/mcp/notes", "!npm", "!wiki", "!3.0", "!nextCursor")
	get(200, "?limit=1", `"nextCursor":"1"`, `"isLatest":true`)
	get(200, "?limit=1&cursor=1", `"version":"1.0"`, `"isLatest":false`, "!nextCursor")
	get(200, "?version=latest&search=internal.vet%2Fnot", `"count":1`)
	get(200, "?updated_since=2999-01-01T00:00:00Z", `"servers":[]`)
	get(200, "/internal.vet%2Fnotes/versions", `"count":2`)
	get(200, "/internal.vet%2Fnotes/versions/latest", `"version":"2.0"`)
	get(404, "/internal.vet%2Fnotes/versions/3.0")
	get(400, "?limit=many")
	c.want(303, c.ask(access.Admin, "POST /entries/2", "action=revoke&reason=x"))
	get(404, "/internal.vet%2Fnotes/versions/latest")
	if origin := c.ask(access.Anyone, "OPTIONS /v0.1/servers", "").Header().Get("Access-Control-Allow-Origin"); origin != "*" {
		t.Errorf("it allows the origin %q", origin)
	}
	c.want(200, c.ask(access.Reader, "GET /v2/vet/servers/notes/manifests/1.0", ""))
	for _, reference := range []string{"latest", "2.0", "3.0", must(c.Registry.Find(t.Context(), "wiki")).Image} {
		c.want(404, c.ask(access.Reader, "GET /v2/vet/servers/notes/manifests/"+reference, ""))
	}
}
