package egress

import (
	"cmp"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

func TestACredentialGoesOnlyInItsPlacesAndNeverComesBack(t *testing.T) {
	c := Credential{
		Secret:  secretOf("real/secret-0123456789"),
		StandIn: "STAND-IN",
		Places:  []string{"header:authorization", "query:key", "body:secret"},
	}
	const address = "https://api.notes.test/STAND-IN?q=STAND-IN&key=STAND-IN"
	form := strings.NewReader(`{"text":"STAND-IN","secret":"STAND-IN"}`)
	request, _ := http.NewRequest(http.MethodPost, address, form)
	request.SetBasicAuth("me", "STAND-IN")
	request.Header.Set("X-Note", "STAND-IN")
	c.swapFor(c.Secret.Current(t.Context())).putInto(request)
	_, password, _ := request.BasicAuth()
	body, _ := io.ReadAll(request.Body)
	got := strings.Join([]string{password, request.URL.RequestURI(), request.Header.Get("X-Note"), string(body)}, " ")
	const want = `real/secret-0123456789 /STAND-IN?q=STAND-IN&key=real%2Fsecret-0123456789 STAND-IN ` +
		`{"text":"STAND-IN","secret":"real/secret-0123456789"}`
	if got != want {
		t.Errorf("it sent %s", got)
	}

	echoed := iotest.OneByteReader(strings.NewReader(got + " real/sec"))
	echo := &http.Response{Header: request.Header, Body: io.NopCloser(echoed)}
	if err := scrub(echo, []Credential{c}); err != nil {
		t.Fatal(err)
	}
	body, _ = io.ReadAll(echo.Body)
	_, password, _ = request.BasicAuth()
	if strings.Contains(string(body)+password, "0123456789") || !strings.HasSuffix(string(body), " real/sec") {
		t.Errorf("the server would read %s, and the password %s", body, password)
	}
}

func TestACredentialGoesIntoOneFieldOfABody(t *testing.T) {
	const (
		json      = "application/json"
		form      = "application/x-www-form-urlencoded"
		unchanged = ""
	)
	for _, c := range []struct {
		place             string
		isExact           bool
		contentType, body string
		want              string
	}{
		{"token", true, form, `id=1&token=S`, `id=1&token=a%241+%22b%22`},
		{"token", true, json, `{ "token" : "S"}`, `{ "token" : "a$1 \"b\""}`},
		{"token", true, json, `{"post":{"token":"S"},"token":"S"}`, `{"post":{"token":"S"},"token":"a$1 \"b\""}`},
		{"auth.token", true, json, `{"auth":{"token":"S"},"token":"S"}`, `{"auth":{"token":"a$1 \"b\""},"token":"S"}`},
		{"token", true, json, `{"post":{"token":"S"}}`, unchanged},
		{"token", true, json, `{"token":"S","token":"S"}`, unchanged},
		{"token", true, json, `{"text":"&token=S"}`, unchanged},
		{"token", true, json, `{"text":"{\"token\":\"S\""}`, unchanged},
		{"token", true, form, `not_token=S`, unchanged},
		{"token", true, form, `token=S&token=S`, unchanged},
		{"token", true, "text/plain", `hello&token=S`, unchanged},
		{"token", true, "multipart/form-data; boundary=x", "--x\r\n\r\n&token=S\r\n--x--", unchanged},

		// An approval of an earlier release names only the key.
		{"token", false, json, `{"auth":{"token":"S"}}`, `{"auth":{"token":"a$1 \"b\""}}`},
		{"token", false, json, `{"post":{"token":"S"},"token":"S"}`, unchanged},
		{"token", false, "text/plain", `hello&token=S`, unchanged},
	} {
		request, _ := http.NewRequest(http.MethodPost, "https://api.notes.test", strings.NewReader(c.body))
		request.Header.Set("Content-Type", c.contentType)
		swap{standIn: "S", actual: `a$1 "b"`, places: []string{"body:" + c.place},
			exactPlaces: c.isExact}.putInto(request)
		if got, _ := io.ReadAll(request.Body); string(got) != cmp.Or(c.want, c.body) {
			t.Errorf("%s became %s", c.body, got)
		}
	}
}

func TestWhichHostsACredentialBelongsTo(t *testing.T) {
	c := Credential{Hosts: []string{"*", "API.notes.test", "*.cdn.test"}}
	for host, want := range map[string]bool{"api.notes.test": true, "a.cdn.test": true, "other.test": false} {
		if got := c.belongsTo(host); got != want {
			t.Errorf("it belongs to %s: %t", host, got)
		}
	}
}

func TestScrubFindsBase64AtEveryOffset(t *testing.T) {
	const value = "real-secret-0123456789"
	c := Credential{Secret: secretOf(value), StandIn: "STAND-IN"}
	for _, before := range []string{"", "a", "ab"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(before + value))
		response := &http.Response{Header: http.Header{}, Body: io.NopCloser(strings.NewReader(encoded))}
		if err := scrub(response, []Credential{c}); err != nil {
			t.Fatal(err)
		}
		decoded, err := io.ReadAll(base64.NewDecoder(base64.StdEncoding, response.Body))
		if err != nil || strings.Contains(string(decoded), "secret") {
			t.Errorf("after %q the server would read %q: %v", before, decoded, err)
		}
	}
}

func TestACompressedReplyIsRefusedOnlyIfItCouldHoldACredential(t *testing.T) {
	response := &http.Response{Header: http.Header{"Content-Encoding": {"br"}}}
	if err := scrub(response, nil); err != nil {
		t.Errorf("with no credential: %v", err)
	}
	if scrub(response, []Credential{{Secret: secretOf("real-secret"), StandIn: "STAND-IN"}}) == nil {
		t.Error("a reply that cannot be read was let through")
	}
}
