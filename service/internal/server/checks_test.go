package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

func TestSettingsAreValidated(t *testing.T) {
	forEveryone := access.Issuer{URL: "https://id.test", Audience: "vet", Grants: []access.Grant{{Role: access.Reader}}}
	for i, c := range []struct {
		change func(*Settings)
		want   string
	}{
		{func(*Settings) {}, ""},
		{func(s *Settings) { s.URL = "https://vet.test/" }, ""},
		{func(s *Settings) { s.URL = "https://vet.test/vet" }, "url must be a scheme and a host"},
		{func(s *Settings) { s.URL = "ftp://vet.test" }, "url must be a scheme and a host"},
		{func(s *Settings) { s.GatewayURL = "gateway.test" }, "gateway_url must be"},
		{func(s *Settings) { s.OpenTo = "all" }, `open_to: "all"`},
		{func(s *Settings) { s.TLSCert = "cert.pem" }, "go together"},
		{func(s *Settings) { s.RequestsPerSecond = 0 }, "cannot be zero"},
		{func(s *Settings) { s.SignIn = &forEveryone }, ""},
		{func(s *Settings) { s.CI = []access.Issuer{forEveryone} }, "a role with no claims"},
	} {
		settings := DefaultSettings()
		c.change(&settings)
		err := settings.Validate()
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestWhichSubmissionsAreTaken(t *testing.T) {
	notes := wire.Submit{Target: "npm:notes"}
	withHeader := wire.Submit{Target: "https://notes.test/mcp", Headers: []string{"Key: ${KEY}"}}
	for name, c := range map[string]struct {
		asked  wire.Submit
		role   access.Role
		queued int64
		want   int
	}{
		"a package":            {notes, access.Submitter, 499, 200},
		"too many waiting":     {notes, access.Admin, 500, 409},
		"no target":            {wire.Submit{Target: " "}, access.Submitter, 0, 400},
		"too much text":        {wire.Submit{Target: "npm:" + strings.Repeat("a", 64<<10)}, access.Submitter, 0, 400},
		"a password":           {wire.Submit{Target: "git+https://ada:secret@git.test/notes"}, access.Admin, 0, 400},
		"an admin's header":    {withHeader, access.Admin, 0, 200},
		"a submitter's header": {withHeader, access.Submitter, 0, 403},
	} {
		got := http.StatusOK
		if err := checkSubmission(c.asked, access.Caller{User: "ada", Role: c.role}, c.queued); err != nil {
			got = statusOf(err)
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestEachKindOfErrorHasItsStatus(t *testing.T) {
	for want, err := range map[int]error{
		400: operations.Mistakef("wrong"),
		403: statusError{http.StatusForbidden, "no"},
		404: registry.ErrNotFound,
		409: registry.NewRefusal("no"),
		413: &http.MaxBytesError{},
		500: errors.New("broken"),
		503: context.Canceled,
	} {
		if got := statusOf(fmt.Errorf("wrapped: %w", err)); got != want {
			t.Errorf("%v: got %d, want %d", err, got, want)
		}
	}
}

func TestANumberHasADefaultAndAMaximum(t *testing.T) {
	const mistake = -1
	for text, want := range map[string]int{"": 30, "0": 30, "7": 7, "101": 100, "-1": mistake, "1.5": mistake} {
		c := &call{Request: httptest.NewRequest(http.MethodGet, "/?limit="+text, nil)}
		got, err := c.number("limit", 30, 100)
		if statusOf(err) == http.StatusBadRequest {
			got = mistake
		}
		if got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}

func TestOnlyAFinishedRescanOfAllPutsTheNextOff(t *testing.T) {
	recently := time.Now().Add(-time.Hour).Unix()
	old := registry.PastRescan{Started: time.Now().Add(-25 * time.Hour).Unix(), Finished: true}
	for name, c := range map[string]struct {
		runs []registry.PastRescan
		want bool
	}{
		"none":         {nil, true},
		"long ago":     {[]registry.PastRescan{old}, true},
		"recent":       {[]registry.PastRescan{{Started: recently, Finished: true}, old}, false},
		"not finished": {[]registry.PastRescan{{Started: recently}, old}, true},
		"of one name":  {[]registry.PastRescan{{Started: recently, Finished: true, Selection: "notes"}, old}, true},
	} {
		if got := isRescanDue(c.runs, 24*time.Hour); got != c.want {
			t.Errorf("%s: due is %t", name, got)
		}
	}
}

func TestTheLimiterForgetsOnlyCallersWhoAreIdle(t *testing.T) {
	l := newLimiter(1)
	l.allows("idle")
	l.allows("busy")
	l.buckets["idle"].SetLimitAt(time.Now().Add(time.Hour), 1) // as if an hour had passed
	l.buckets["busy"].SetLimit(0)                              // so that it never fills again
	l.forgetIdleCallers()
	if len(l.buckets) != 1 || l.buckets["busy"] == nil {
		t.Errorf("it remembers %v", l.buckets)
	}
}
