package server

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

func (c *company) askFor(role access.Role, server string) *httptest.ResponseRecorder {
	return c.ask(role, "POST /requests", "purpose=to+take+notes&server="+server)
}

func (c *company) queuedTasks() string {
	db, _ := c.Registry.Stores()
	return fmt.Sprint(must(sqldb.Column(c.Context(), db, "SELECT task FROM tasks")))
}

func TestRequestsJoinAreVettedOnceAndAreLimited(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.want(200, c.follow(access.Reader, c.askFor(access.Reader, "npm:notes")), "vet is examining it")
	c.want(200, c.follow(access.Reader, c.askFor(access.Reader, "npx+notes")), "asked for this server already")
	c.want(200, c.follow(access.Submitter, c.askFor(access.Submitter, "npm:notes@2")), "joined their request")
	if depth := must(c.queue.Depth(t.Context(), "")); depth != 1 {
		t.Errorf("%d tasks are queued", depth)
	}
	c.want(400, c.ask(access.Reader, "POST /requests", "server=npm:wiki&purpose=+"), "you need it for", "npm:wiki<")
	for i, status := range []int{303, 303, 429} {
		c.want(status, c.askFor(access.Reader, fmt.Sprint("npm:other-", i)))
	}
	c.want(303, c.askFor(access.Submitter, "npm:other-2"))
	c.want(409, c.ask(access.Admin, "POST /requests/1", "reason=no"), "no longer be declined")

	closed := newCompany(t, func(config *Config) { config.AsksPerDay = 0 })
	closed.want(409, closed.askFor(access.Reader, "npm:notes"), "takes no requests")
}

func TestARequestFollowsTheEntryThatIsThereAlready(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(config *Config) { config.OpenTo = OpenToReading })
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	wiki := c.add(testenv.Submission(t, "wiki", "1.0"), reports.Review)
	c.want(200, c.follow(access.Reader, c.askFor(access.Reader, "npm:notes")), "approved by policy", "/entries/1/use")
	c.want(200, c.follow(access.Reader, c.askFor(access.Reader, "npm:wiki")), "waits for an admin")
	if tasks := c.queuedTasks(); tasks != "[]" {
		t.Errorf("it queued %s", tasks)
	}
	page := fmt.Sprint("/entries/", wiki)
	c.want(200, c.ask(access.Admin, "GET "+page, ""), "to take notes")
	c.want(200, c.ask(access.Anyone, "GET "+page, ""), "!to take notes")
	c.want(200, c.ask(access.Anyone, "GET /", ""), "!to take notes")

	c.want(303, c.ask(access.Admin, "POST "+page, "action=reject&reason=we+have+one"))
	if err := c.requests.AdvanceAll(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.want(200, c.ask(access.Admin, "GET /requests/2", ""), `!id="news"`)
	c.want(200, c.ask(access.Reader, "GET /catalogue", ""), `id="news"`, "was rejected")
	c.want(200, c.ask(access.Reader, "GET /requests/2", ""), "rejected by admin", "we have one")
	c.want(200, c.ask(access.Reader, "GET /catalogue", ""), `!id="news"`)

	c.follow(access.Reader, c.askFor(access.Reader, "npm:notes@0.9"))
	reply := httptest.NewRecorder()
	fmt.Fprint(reply, c.queuedTasks())
	c.want(200, reply, `"FromReader":true`, `"Name":"notes"`, `"DefaultOwner":"notes-team"`, `"Files":false`)
}

func TestAFormOfAnEndedSessionIsKeptButNotActedOn(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	const form = "action=revoke&reason=it+was+hijacked"
	foreign := c.ask(access.Anyone, "POST /entries/1", form, "Sec-Fetch-Site", "cross-site")
	if c.want(403, foreign); foreign.Header().Get("Set-Cookie") != "" {
		t.Error("another site's form was kept")
	}
	signedOut := c.ask(access.Anyone, "POST /entries/1", form)
	db, _ := c.Registry.Stores()
	const countSealed = "SELECT count(*) FROM flashes WHERE NOT instr(sealed, 'hijacked')"
	if must(sqldb.Value[int](t.Context(), db, countSealed)) != 1 {
		t.Error("the form is not kept, or is kept in the clear")
	}
	otherSession := c.ask(access.Admin, "POST /entries/1", form+"&key=old", "Sec-Fetch-Site", "same-origin")
	for _, reply := range []*httptest.ResponseRecorder{signedOut, otherSession} {
		c.want(303, reply)
		page := c.ask(access.Admin, "GET /entries/1", "", "Cookie", c.cookiesAfter(access.Admin, reply))
		c.want(200, page, "nothing was done", `value="it was hijacked"`)
	}
	must(c.Registry.Admit(t.Context(), "notes"))
}

func TestOnlyAPersonWithNoTokenMakesTheirOwnAndItOnlyReads(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	c.want(409, c.ask(access.Reader, "POST /entries/1/use", ""), "signed in with a token", `!id="secret"`)
	c.sessions[access.Admin] = must(c.tokens.OpenSession(t.Context(), access.Caller{User: "ada", Role: access.Admin}))
	c.want(200, c.follow(access.Admin, c.ask(access.Admin, "POST /entries/1/use", "role=admin&user=bo")), `id="secret"`)
	c.want(200, c.ask(access.Admin, "GET /api/v1/tokens", ""), `"user":"ada","role":"reader"`, `!"bo"`)
}

func TestWhatCouldNotBeApprovedIsNotTried(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	submission := testenv.Submission(t, "notes", "1.0")
	submission.Report.Findings[0].Severity = reports.Critical
	c.add(submission, reports.Reject)
	c.want(200, c.ask(access.Admin, "POST /api/v1/entries/notes/decisions",
		`{"action": "waive", "finding": "needs-network", "reason": "x"}`))
	basis := basisField.FindStringSubmatch(c.ask(access.Admin, "GET /entries/1?edit", "").Body.String())[1]
	trial := "action=try&tool=1&basis=" + basis
	c.want(400, c.ask(access.Admin, "POST /entries/1", trial+"&arguments=%7Boops"), "not a JSON object", "{oops")
	c.want(200, c.decideOnNotes(`{"action": "unwaive", "finding": "needs-network", "reason": "x"}`))
	c.want(409, c.ask(access.Admin, "POST /entries/1", trial), "is not tried either")
}

func TestARequestSaysWhenTheApprovedServerIsStartedOtherwise(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	c.want(200, c.follow(access.Reader, c.askFor(access.Reader, "npx+notes+--read-only")), `id="differs"`)
	c.want(200, c.follow(access.Submitter, c.askFor(access.Submitter, "npx+notes")), "approved", `!id="differs"`)
}

func TestAStepBackToAnOlderVersionMustBeConfirmed(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.10.0"), reports.Pass)
	older := fmt.Sprint("/entries/", c.add(testenv.Submission(t, "notes", "1.9.0"), reports.Review))
	newer := fmt.Sprint("/entries/", c.add(testenv.Submission(t, "notes", "1.11.0"), reports.Review))
	c.want(200, c.ask(access.Admin, "GET "+older, ""), `id="older"`)
	c.want(200, c.ask(access.Admin, "GET "+newer, ""), `!id="older"`)
	c.want(409, c.approve(2, ""), "1.9.0 is older than 1.10.0")
}

func TestAnEarlierRejectionIsShownWithItsReason(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	submission := testenv.Submission(t, "notes", "1.0")
	first := fmt.Sprint("/entries/", c.add(submission, reports.Review))
	c.want(303, c.ask(access.Admin, "POST "+first, "action=reject&reason=an+unknown+publisher"))
	again := fmt.Sprint("/entries/", c.add(submission, reports.Review))
	c.want(200, c.ask(access.Admin, "GET "+again, ""), "an unknown publisher")
}

func TestAKeptFormHoldsNoCredential(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Review)
	form := "action=try&" + credentialField("TOKEN") + "=" + strings.Repeat("s", 5000)
	c.want(303, c.ask(access.Anyone, "POST /entries/1", form))
	if size := must(sqldb.Value[int](t.Context(), c.db, "SELECT length(sealed) FROM flashes")); size > 5000 {
		t.Errorf("%d bytes are kept", size)
	}
}
