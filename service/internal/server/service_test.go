package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

func TestAnAdminNarrowsRightsAndToolsOnThePage(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	id := c.add(testenv.Submission(t, "notes", "1.0"), reports.Review)
	c.want(400, c.approve(id, "&keep=1&grant=network%3Dnoport"), "needs its port", "network=noport</textarea>")
	c.want(400, c.ask(access.Admin, "POST /entries/1", "action=approve&reason=fine&basis=old"), "changed while")
	c.want(303, c.approve(id, "&keep=1&keep=2&grant="+url.QueryEscape("network=real.test:443\r\n")))
	rights := must(c.Registry.Admit(t.Context(), "notes")).Permissions
	if len(rights.Withheld) != 3 || fmt.Sprint(rights.Network) != "[real.test:443]" {
		t.Errorf("it was granted %+v", rights)
	}
	c.want(200, c.ask(access.Reader, "GET /entries/1", ""), "real.test:443", `!name="state"`)
	c.want(200, c.ask(access.Reader, "GET /entries/1/use", ""), "--registry")
	c.want(200, c.ask(access.Reader, "GET /packages?search=library-3", ""), ">notes</a>")
	c.want(400, c.ask(access.Admin, "POST /entries/1", "action=revoke-all&reason=+"), "A reason is required")
	c.want(303, c.ask(access.Admin, "POST /entries/1", "action=revoke-all&reason=gone"))
	c.want(200, c.ask(access.Reader, "GET /packages?search=library-3", ""), "No approved server")
}

func TestNobodyApprovesTheirOwnAndPolicyCanAskForTwo(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(config *Config) { config.Policy.Approvers = 2 })
	own := testenv.Submission(t, "notes", "1.0")
	must(c.Registry.As("admin").Add(t.Context(), own, testenv.Verdict(reports.Review)))
	id := c.add(own, reports.Review) // that another submits it too does not help
	c.want(409, c.approve(id, ""), "another admin must")
	const waiver = `{"action": "waive", "finding": "needs-network", "reason": "x"}`
	c.want(409, c.decideOnNotes(waiver), "another admin must")
	c.signIn(access.Admin, "second")
	const narrowed = `{"action": "approve", "reason": "x", "drop": ["tool=share"]}`
	for range 2 {
		c.want(200, c.decideOnNotes(narrowed), `"approvals_awaited":1`)
	}
	c.signIn(access.Admin, "third")
	c.want(200, c.decideOnNotes(`{"action": "approve", "reason": "x"}`), `"approvals_awaited":1`, "!withheld")
	c.want(409, c.decideOnNotes(`{"action": "approve", "reason": "x", "second": "old"}`), "may have been changed")
	c.want(200, c.ask(access.Admin, "GET /api/v1/entries/notes", ""), "not the tool share")
	c.want(303, c.approve(id, "&keep=0&keep=1&keep=2&keep=3&keep=4"))
	approval := c.ask(access.Reader, "GET /api/v1/entries/notes/approval", "")
	c.want(200, approval, `"second and third"`, `"withheld_tools":["share"]`)
}

func TestAnotherSiteCannotActForABrowser(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	c.want(403, c.ask(access.Admin, "POST /entries/1", "action=revoke&reason=x&key=guess"))
	c.want(403, c.ask(access.Admin, "POST /entries/1", "action=revoke&reason=x", "Sec-Fetch-Site", "same-site"))
	signInForm := "token=" + c.apiTokens[access.Admin]
	c.want(403, c.ask(access.Anyone, "POST /sign-in", signInForm, "Origin", "https://evil.test"))
	c.want(401, c.decideOnNotes(`{"action": "revoke", "reason": "x"}`, "Authorization", ""))
	c.want(401, c.ask(access.Admin, "GET /api/v1/me", "", "Authorization", "Bearer "+c.sessions[access.Admin]))
	must(c.Registry.Admit(t.Context(), "notes"))
	for next, want := range map[string]string{
		"/audit?user=a":     "/audit?user=a",
		"//evil.test":       "/",
		`/\evil.test`:       "/",
		"https://evil.test": "/",
		"/\t/evil.test":     "/",
	} {
		reply := c.ask(access.Anyone, "POST /sign-in", signInForm+"&next="+url.QueryEscape(next)).Header()
		guardsCookie := strings.Contains(reply.Get("Set-Cookie"), "HttpOnly; Secure")
		barsScripts := strings.HasPrefix(reply.Get("Content-Security-Policy"), "default-src 'none'")
		if reply.Get("Location") != want || !guardsCookie || !barsScripts {
			t.Errorf("%q: %v", next, reply)
		}
	}
}

func TestATokenIsHashedAndEndsWithItsSessions(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	token := c.signIn(access.Reader, "leaver")
	db, _ := c.Registry.Stores()
	var stored int
	const countCopies = "SELECT count(*) FROM tokens, audit WHERE instr(hash || record, ?)"
	if err := db.QueryRowContext(t.Context(), countCopies, token.Secret[4:]).Scan(&stored); err != nil || stored > 0 {
		t.Errorf("the secret is stored %d times: %v", stored, err)
	}
	c.want(200, c.ask(access.Reader, "GET /", ""))
	c.want(200, c.ask(access.Admin, "DELETE /api/v1/tokens/"+token.ID, ""))
	c.want(401, c.ask(access.Reader, "GET /api/v1/me", ""))
	c.want(303, c.ask(access.Reader, "GET /", ""))
	c.want(400, c.ask(access.Admin, "POST /api/v1/tokens", `{"user": "x", "role": "root"}`), "not a role")
}

func TestSizeAndRateAreLimited(t *testing.T) {
	testenv.Story(t)
	t.Parallel()
	c := newCompany(t, func(config *Config) { config.RequestsPerSecond = 1 })
	c.want(413, c.ask(access.Submitter, "POST /api/v1/uploads", strings.Repeat("x", 1<<16+1)), "64 KiB")
	for _, status := range []int{200, 200, 200, 200, 409} {
		c.want(status, c.ask(access.Submitter, "POST /api/v1/uploads", strings.Repeat("x", 1<<16)))
	}
	c.want(413, c.ask(access.Submitter, "POST /api/v1/submissions", strings.Repeat(" ", maxBody+1)))
	const withOwnReport = `{"target": "npm:notes", "report": {"verdict": "pass"}}`
	c.want(400, c.ask(access.Submitter, "POST /api/v1/submissions", withOwnReport), "unknown field")
	limited := false
	for range 1000 {
		limited = limited || c.ask(access.Reader, "GET /api/v1/me", "").Code == http.StatusTooManyRequests
	}
	c.want(200, c.ask(access.Admin, "GET /api/v1/me", ""))
	if !limited {
		t.Error("a flood was not limited")
	}
}

const hostile = "\"'><script>x</script><a href=javascript:x>\u202e\u200b\U000e0041"

// hostileSubmission has markup and invisible characters in each text that a server or its submitter can choose.
func hostileSubmission(t *testing.T) registry.Submission {
	submission := testenv.Submission(t, "notes", hostile)
	submission.Description = hostile
	report := submission.Report
	report.Owner = hostile
	report.Source = hostile
	report.Reason = hostile
	report.Findings[0].Message = hostile
	report.Permissions.Network = []string{hostile}
	report.Surface = fmt.Appendf(nil, `{"tools": [{"name": %s, "description": %[1]s}]}`, must(json.Marshal(hostile)))
	report.Digests.Surface = surface.Digest(report.Surface)
	report.Contents.Dependencies[0].Name = hostile
	report.Permissions.Env = []string{hostile}
	report.Launch = reports.Launch{Command: []string{"notes", hostile}, Env: map[string]string{hostile: hostile}}
	report.Flows = []reports.Flow{{Data: hostile, To: hostile, Tool: hostile}}
	return submission
}

func TestAServersTextStaysTextOnEveryPage(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	for _, verdict := range []reports.Verdict{reports.Pass, reports.Review} {
		entry := must(c.Registry.Find(t.Context(), fmt.Sprint("#", c.add(hostileSubmission(t), verdict))))
		rescan := must(c.Registry.BeginRescan(t.Context(), hostile))
		result := reports.RescanResult{Name: hostile, Errors: []string{hostile}}
		if err := rescan.Save(t.Context(), entry, result, nil); err != nil {
			t.Fatal(err)
		}
	}
	reply := c.ask(access.Submitter, "POST /api/v1/submissions", string(must(json.Marshal(object{"target": hostile}))))
	var queued struct{ ID string }
	if err := json.Unmarshal(reply.Body.Bytes(), &queued); err != nil {
		t.Fatal(err)
	}
	c.want(303, c.ask(access.Admin, "POST /requests", "server=npm:other&purpose="+url.QueryEscape(hostile)))
	for _, path := range []string{
		"/", "/catalogue", "/entries/1", "/entries/2", "/packages?search=library-1", "/rescans", "/audit",
		"/submissions/" + queued.ID, "/entries/1?edit", "/entries/1/use", "/requests", "/requests/1",
	} {
		page := c.ask(access.Admin, "GET "+path, "")
		c.want(200, page, "&lt;script&gt;", "!<script", "!<a href=java", "!\u202e", "!\u200b", "!\U000e0041")
	}
}

func TestTheCatalogueListsOnlyApprovalsAndLaunchesThroughTheGateway(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(config *Config) { config.GatewayURL = "https://gateway.test" })
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	c.add(testenv.Submission(t, "notes", "2.0"), reports.Pass)
	c.add(testenv.Submission(t, "notes", "3.0"), reports.Review)
	c.add(testenv.Submission(t, "wiki", "1.0"), reports.Reject)
	get := func(status int, path string, phrases ...string) {
		t.Helper()
		c.want(status, c.ask(access.Anyone, "GET /v0.1/servers"+path, ""), phrases...)
	}
	get(200, "", `"count":2`, `"runtimeHint":"vet"`, `"notes@sha256:`, "https://gateway.test/mcp/notes",
		"!npm", "!wiki", "!3.0", "!nextCursor")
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
	get(200, "", `"count":1`, "!deleted")
	get(200, "?updated_since=2020-01-01T00:00:00Z", `"count":2`, `"status":"deleted"`, `"status":"active"`, "!wiki")
	get(200, "?updated_since=2020-01-01T00:00:00Z&version=2.0", `"status":"deleted"`, "!active", "!gateway.test")
	preflight := c.ask(access.Anyone, "OPTIONS /v0.1/servers", "")
	if origin := preflight.Header().Get("Access-Control-Allow-Origin"); origin != "*" {
		t.Errorf("it allows the origin %q", origin)
	}
	c.want(200, c.ask(access.Reader, "GET /v2/vet/servers/notes/manifests/1.0", ""))
	for _, reference := range []string{"latest", "2.0", "3.0", must(c.Registry.Find(t.Context(), "wiki")).Image} {
		c.want(404, c.ask(access.Reader, "GET /v2/vet/servers/notes/manifests/"+reference, ""))
	}
}

func TestAFailureInsideIsExplainedOnlyToAnAdmin(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	db, _ := c.Registry.Stores()
	must(db.ExecContext(t.Context(), "DROP TABLE tasks"))
	c.want(500, c.ask(access.Reader, "GET /api/v1/submissions/1", ""), "its log says why", "!tasks")
	c.want(500, c.ask(access.Admin, "GET /api/v1/submissions/1", ""), "tasks")
}

func TestTokensAreMadeAndRevokedOnTheirPage(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	made := c.ask(access.Admin, "POST /tokens", "user=+newcomer+&role=reader")
	c.want(200, c.follow(access.Admin, made), "The token for newcomer is", `id="secret">vet_`)
	c.want(200, c.follow(access.Admin, made), `!id="secret"`)
	c.want(400, c.ask(access.Admin, "POST /tokens", "user=other&role=reader&until=soon"), "not a date", `"other"`)
	leaver := c.signIn(access.Reader, "leaver")
	revoked := c.ask(access.Admin, "POST /tokens", "revoke="+leaver.ID)
	c.want(200, c.follow(access.Admin, revoked), "newcomer", "!leaver", `!id="secret"`)
}
