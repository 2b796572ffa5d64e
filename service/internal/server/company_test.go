package server

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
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
	apiTokens, sessions map[access.Role]string
}

// newCompany returns a company whose configuration is changed by change, unless that is nil.
func newCompany(t testing.TB, change func(*Config)) *company {
	t.Helper()
	home := t.TempDir()
	config := Config{
		Settings: Settings{
			URL:               "https://vet.test",
			OpenTo:            OpenToCatalogue,
			MaxUpload:         1 << 16,
			RequestsPerSecond: 1e6,
			AsksPerDay:        3,
		},
		Registry: must(registry.Open(t.Context(), home, "service", registry.Storage{})),
		Home:     pipeline.Home(home),
		Policy:   policy.Default(),
		Log:      slog.New(slog.DiscardHandler),
	}
	t.Cleanup(func() { _ = config.Registry.Close() })
	if change != nil {
		change(&config)
	}
	c := &company{
		TB:        t,
		Service:   must(New(t.Context(), config)),
		apiTokens: map[access.Role]string{},
		sessions:  map[access.Role]string{},
	}
	for _, role := range []access.Role{access.Reader, access.Submitter, access.Admin} {
		c.signIn(role, string(role))
	}
	return c
}

// signIn gives a user a token and a session, and makes them the one who asks under that role.
func (c *company) signIn(role access.Role, user string) *access.Token {
	token := must(c.tokens.Create(c.Context(), access.Token{User: user, Role: role}))
	c.apiTokens[role] = token.Secret
	c.sessions[role] = must(c.tokens.OpenSession(c.Context(), access.Caller{User: user, Role: role, TokenID: token.ID}))
	return token
}

func (c *company) add(submission registry.Submission, verdict reports.Verdict) int64 {
	return must(c.Registry.As("submitter").Add(c.Context(), submission, testenv.Verdict(verdict)))
}

// ask sends a request with both of a role's credentials. Outside the API the body is a form, and gets the session's
// key. headers holds names and values in turn.
func (c *company) ask(role access.Role, route, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	isForm := !strings.HasPrefix(path, "/api/")
	if isForm {
		body += "&key=" + formKey(c.sessions[role])
	}
	request := httptest.NewRequest(method, "https://vet.test"+path, strings.NewReader(body))
	if isForm {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if role != access.Anyone {
		request.Header.Set("Authorization", "Bearer "+c.apiTokens[role])
		request.AddCookie(&http.Cookie{Name: "__Host-vet-session", Value: c.sessions[role]})
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	c.ServeHTTP(reply, request)
	return reply
}

// want checks a reply's status and phrases, and returns its body. A phrase that starts with ! must be absent.
func (c *company) want(status int, reply *httptest.ResponseRecorder, phrases ...string) string {
	c.Helper()
	text := reply.Body.String()
	if reply.Code != status {
		c.Errorf("status %d, want %d: %.600s", reply.Code, status, text)
	}
	for _, phrase := range phrases {
		sought, mustBeAbsent := strings.CutPrefix(phrase, "!")
		if strings.Contains(text, sought) == mustBeAbsent {
			c.Errorf("want %q: %.2000s", phrase, text)
		}
	}
	return text
}

// follow opens the page that a reply leads on to, with the cookies that it set.
func (c *company) follow(role access.Role, reply *httptest.ResponseRecorder) *httptest.ResponseRecorder {
	c.Helper()
	c.want(http.StatusSeeOther, reply)
	return c.ask(role, "GET "+reply.Header().Get("Location"), "", "Cookie", c.cookiesAfter(role, reply))
}

func (c *company) cookiesAfter(role access.Role, reply *httptest.ResponseRecorder) string {
	cookies := "__Host-vet-session=" + c.sessions[role]
	for _, set := range reply.Header().Values("Set-Cookie") {
		cookie, _, _ := strings.Cut(set, ";")
		cookies += "; " + cookie
	}
	return cookies
}

var basisField = regexp.MustCompile(`name="basis" value="(\w+)"`)

// approve sends the review page's own form, with only the boxes ticked that fields names.
func (c *company) approve(id int64, fields string) *httptest.ResponseRecorder {
	page := c.ask(access.Admin, fmt.Sprint("GET /entries/", id, "?edit"), "").Body.String()
	basis := basisField.FindStringSubmatch(page)[1]
	return c.ask(access.Admin, fmt.Sprint("POST /entries/", id), "action=approve&reason=fine&basis="+basis+fields)
}

// decideOnNotes sends the API an admin's decision on the server "notes".
func (c *company) decideOnNotes(decision string, headers ...string) *httptest.ResponseRecorder {
	return c.ask(access.Admin, "POST /api/v1/entries/notes/decisions", decision, headers...)
}
