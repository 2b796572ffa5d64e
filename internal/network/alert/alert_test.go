package alert

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

var notes = Subject{Name: "notes", Version: "1.0", Image: "sha256:aa", Owner: "docs-team"}

func TestChatText(t *testing.T) {
	const headline = "vet: drift: notes 1.0, of docs-team"
	for _, c := range []struct {
		name  string
		about Subject
		lines []string
		want  string
	}{
		{"no version or owner", Subject{Name: "notes"}, nil, "vet: drift: notes"},
		{"plain", notes, []string{"a tool changed"}, headline + "\na tool changed"},
		{"markup", notes, []string{"<!here> & https://a.test"}, headline + "\n&lt;!here&gt; &amp; https(:)//a.test"},
		{"many lines", notes, slices.Repeat([]string{"x"}, 11), headline + strings.Repeat("\nx", 10)},
	} {
		if got := chatText(c.about, "drift", c.lines); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheKeyFollowsTheIdentityAndNotTheWording(t *testing.T) {
	first := New(notes, "drift", "tool search", "one wording")
	if New(notes, "drift", "tool search", "another wording").Key != first.Key {
		t.Error("other lines gave another key")
	}
	if New(notes, "drift", "tool delete", "one wording").Key == first.Key {
		t.Error("another identity gave the same key")
	}
}

func TestPostIsSignedAndFollowsNoRedirect(t *testing.T) {
	heard := make(chan string, 4)
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
			return
		}
		body, _ := io.ReadAll(r.Body)
		heard <- r.Header.Get("Vet-Signature") + " " + r.Header.Get("Idempotency-Key") + " " + string(body)
	}))
	defer webhook.Close()
	alert := Alert{Key: "key", Body: "{}"}
	if err := post(t.Context(), webhook.URL, alert, "signature"); err != nil {
		t.Fatal(err)
	}
	if got := <-heard; got != "signature key {}" {
		t.Errorf("the webhook heard %q", got)
	}
	err := post(t.Context(), webhook.URL+"/moved", alert, "signature")
	if err == nil || err.Error() != "the webhook answered 307 Temporary Redirect" {
		t.Errorf("a redirect gave %v", err)
	}
}
