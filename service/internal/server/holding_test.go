package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

var hiddenField = regexp.MustCompile(`name="(basis|state)" value="(\w+)"`)

// openPage returns the hidden fields of the first entry's page, as a browser would send them.
func (c *company) openPage() string {
	var fields string
	page := c.ask(access.Admin, "GET /entries/1?edit", "").Body.String()
	for _, field := range hiddenField.FindAllStringSubmatch(page, 2) {
		fields += "&" + field[1] + "=" + field[2]
	}
	return fields
}

func TestAnOldPageDecidesNothing(t *testing.T) {
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Review)
	old := c.openPage()
	c.want(http.StatusSeeOther, c.ask(access.Admin, "POST /entries/1", "action=reject&reason=no"+old))
	for _, action := range []string{"reject", "approve"} {
		reply := c.ask(access.Admin, "POST /entries/1", "action="+action+"&reason=again"+old)
		c.want(http.StatusConflict, reply, "while this page was open", "!: again")
	}
	c.want(http.StatusConflict, c.decideOnNotes(`{"action":"approve","reason":"x","if_state":1000}`),
		"rejected by admin")
	c.want(http.StatusSeeOther, c.ask(access.Admin, "POST /entries/1", "action=approve&reason=fine"+c.openPage()))
}

func TestARefusedRightIsShownAndCanBeGrantedAgain(t *testing.T) {
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Review)
	const dropping = `{"action":"approve","reason":"x","drop":["network=api.notes.test:443"]}`
	c.want(http.StatusOK, c.decideOnNotes(dropping))
	update := c.add(testenv.Submission(t, "notes", "2.0"), reports.Review)
	c.want(http.StatusOK, c.ask(access.Admin, fmt.Sprint("GET /entries/", update), ""), "refused before")
	c.want(http.StatusOK, c.decideOnNotes(`{"action":"approve","reason":"x"}`), `"network":[]`, "an admin refused")
	c.want(http.StatusOK, c.decideOnNotes(dropping), `"network":[]`)
	c.want(http.StatusSeeOther, c.approve(update, "&keep=0"))
	c.want(http.StatusOK, c.ask(access.Admin, "GET /api/v1/entries/notes/approval", ""),
		`"network":["api.notes.test:443"]`)
}

func TestATokenAndItsMakerAreOneApprover(t *testing.T) {
	c := newCompany(t, func(config *Config) { config.Policy.Approvers = 2 })
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Review)
	const approval = `{"action":"approve","reason":"fine"}`
	c.want(http.StatusOK, c.decideOnNotes(approval), `"approvals_awaited":1`)
	var made access.Token
	reply := c.ask(access.Admin, "POST /api/v1/tokens", `{"user":"bob","role":"admin","made_by":"cy"}`)
	if err := json.Unmarshal([]byte(c.want(http.StatusOK, reply, `"made_by":"admin"`)), &made); err != nil {
		t.Fatal(err)
	}
	c.want(http.StatusOK, c.decideOnNotes(approval, "Authorization", "Bearer "+made.Secret), `"approvals_awaited":1`)
	c.signIn(access.Admin, "cy")
	c.want(http.StatusOK, c.decideOnNotes(approval), `"status":"approved"`)
}

func TestManyEmptyObjectsAreRefusedUnread(t *testing.T) {
	c := newCompany(t, nil)
	body := `{"report":{"findings":[` + strings.Repeat("{},", 1_000_000) + `{}]}}`
	c.want(http.StatusRequestEntityTooLarge, c.ask(access.Reader, "POST /api/v1/comparisons", body), "250,000 values")
}

func TestHealthIsNotRateLimited(t *testing.T) {
	c := newCompany(t, func(config *Config) { config.RequestsPerSecond = 1 })
	for range 100 {
		c.ask(access.Anyone, "GET /sign-in", "")
	}
	c.want(http.StatusTooManyRequests, c.ask(access.Anyone, "GET /sign-in", ""))
	c.want(http.StatusOK, c.ask(access.Anyone, "GET /healthz", ""))
}

func TestARefusedUploadGivesItsSpaceBack(t *testing.T) {
	c := newCompany(t, func(config *Config) { config.MaxUpload = 12 << 20 })
	c.want(http.StatusRequestEntityTooLarge, c.ask(access.Submitter, "POST /api/v1/uploads",
		strings.Repeat("x", 13<<20)))
	if err := c.queue.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	size := must(os.Stat(string(c.Home)+"/registry.db")).Size() +
		must(os.Stat(string(c.Home)+"/registry.db-wal")).Size()
	if size > 1<<20 {
		t.Errorf("the database has %d bytes", size)
	}
}

func TestAnAdminIsToldOfWhatADecisionDoesNotDo(t *testing.T) {
	c := newCompany(t, nil)
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	c.add(testenv.Submission(t, "notes", "2.0"), reports.Review)
	const approval = `{"action":"approve","reason":"x",`
	c.want(http.StatusOK, c.decideOnNotes(approval+`"drop":["network=api.notes.test:443"],"grant":["network=*:443"]}`),
		"but network=*:443 still allows it", "is approved too, and still has network=api.notes.test:443")
	c.want(http.StatusBadRequest, c.decideOnNotes(approval+`"grant":["tool=share"],"until":"2099-01-01T00:00:00Z"}`),
		"for a time")
}

func TestAnAdminStartsFromAnothersEndorsementBeforeTheirOwn(t *testing.T) {
	endorsements := []registry.Endorsement{{ID: "first", By: "ada"}, {ID: "second", By: "bob"}}
	for user, want := range map[string]string{"ada": "second", "bob": "first", "cy": "first"} {
		if got := endorsementToStartFrom(endorsements, user, ""); got != want {
			t.Errorf("%s starts from %q, want %q", user, got, want)
		}
	}
	got := endorsementToStartFrom(endorsements[:1], "ada", "")
	got += " " + endorsementToStartFrom(endorsements, "cy", "second")
	if got != "first second" {
		t.Errorf("with only her own, and with a choice: %s", got)
	}
}
