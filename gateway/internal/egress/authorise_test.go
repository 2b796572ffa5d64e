package egress

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// listedSecret takes each of its values in turn.
type listedSecret struct {
	values []string
	at     int
}

func secretOf(values ...string) *listedSecret { return &listedSecret{values: values} }

func (s *listedSecret) Current(context.Context) string { return s.values[s.at] }
func (s *listedSecret) Values() []string               { return s.values[:s.at+1] }
func (s *listedSecret) Accepted()                      {}

func (s *listedSecret) Renew(context.Context, string) bool {
	if s.at+1 == len(s.values) {
		return false
	}
	s.at++
	return true
}

func TestARefusedRequestIsSentOnceMoreWithARenewedToken(t *testing.T) {
	for name, c := range map[string]struct {
		values []string
		body   io.Reader
		status int
		heard  []string
	}{
		"it is good":           {[]string{"good", "next"}, nil, 200, []string{"good "}},
		"it has expired":       {[]string{"old", "good"}, strings.NewReader("a"), 200, []string{"old a", "good a"}},
		"it cannot be renewed": {[]string{"old"}, nil, 401, []string{"old "}},
		"the next is bad too":  {[]string{"old", "bad", "good"}, nil, 401, []string{"old ", "bad "}},
		"the body is a stream": {
			[]string{"old", "good"},
			io.MultiReader(strings.NewReader("a")),
			401,
			[]string{"old a"},
		},
	} {
		var heard []string
		host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			heard = append(heard, r.Header.Get("X-Key")+" "+string(body))
			if r.Header.Get("X-Key") != "good" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		credential := Credential{Secret: secretOf(c.values...), StandIn: "STAND-IN", Places: []string{"header:x-key"}}
		request, _ := http.NewRequest(http.MethodPost, host.URL, c.body)
		request.Header.Set("X-Key", "STAND-IN")
		response, err := Authorise(host.Client().Transport, []Credential{credential}).RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		host.Close()
		if response.StatusCode != c.status || !slices.Equal(heard, c.heard) {
			t.Errorf("%s: status %d after %q", name, response.StatusCode, heard)
		}
		if got := response.Request.Header.Get("X-Key"); got != "STAND-IN" {
			t.Errorf("%s: the response leads to %s", name, got)
		}
	}
}
