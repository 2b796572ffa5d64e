package fakenet

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"vet.invalid/vet/dynamic/internal/trace"
)

// recorded returns each event of a log as its protocol, detail and data.
func recorded(log *trace.Log) []string {
	events, _ := log.Events()
	var lines []string
	for _, event := range events {
		lines = append(lines, fmt.Sprintf("%s|%s|%s", event.Protocol, event.Detail, event.Data))
	}
	return lines
}

func TestConversations(t *testing.T) {
	const (
		mail    = "AUTH LOGIN\r\nZGV2\r\ncHc=\r\nRCPT TO:<a@b.test>\r\nDATA\r\nQUIT\r\n.\r\n"
		upgrade = "GET /\r\nHost: a.test\r\nSec-Websocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"
		ping    = "*1\r\n$4\r\nPING\r\n"
	)
	for name, test := range map[string]struct {
		port         uint16
		script       string
		repliesEndIn string
		events       []string
	}{
		"an unknown protocol gets the bait": {4444, "\x01hello", "id bait\n", []string{"tcp||\x01hello"}},
		"each Redis command is answered": {
			port:         redisPort,
			script:       ping + ping,
			repliesEndIn: "+OK\r\n+OK\r\n",
			events:       []string{"tcp||" + ping + ping},
		},
		"a mail is recorded with its envelope": {
			port:   25,
			script: mail + "QUIT\r\n",
			repliesEndIn: askUsername + "\r\n" + askPassword + "\r\n235 2.7.0 Accepted\r\n250 2.0.0 OK\r\n" +
				"354 Go ahead\r\n250 2.0.0 Queued\r\n221 2.0.0 Bye\r\n",
			events: []string{"smtp|a message|" + mail, "smtp||QUIT\r\n"},
		},
		"a PostgreSQL password is a login": {
			port:         postgresPort,
			script:       "\x00\x00\x00\x08" + postgresWantsGSS + "\x00\x00\x00\x07dev" + "p\x00\x00\x00\x06pw",
			repliesEndIn: "Z\x00\x00\x00\x05I",
			events:       []string{"postgres||dev", "postgres|login|pw"},
		},
		"other data on PostgreSQL's port is kept": {postgresPort, "not SQL", "", []string{"tcp||not ", "tcp||SQL"}},
		"a MySQL query gets no rows": {
			port:         mysqlPort,
			script:       "\x09\x00\x00\x00\x03SELECT 1",
			repliesEndIn: "\x05\x00\x00\x03" + mysqlEnd + "\x05\x00\x00\x04" + mysqlEnd,
			events:       []string{"mysql||\x09\x00\x00\x00\x03SELECT 1"},
		},
		"a chunked body is recorded whole": {
			port: 80,
			script: "POST /a?b HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n" +
				"1\r\nh\r\n1\r\ni\r\n0\r\n\r\n",
			repliesEndIn: `"result":{},"cmd":"id bait","command":"id bait"}`,
			events:       []string{"http|POST http://host.test/a|POST /a?b\r\nHost: a.test\r\n\r\nhi"},
		},
		"a WebSocket frame is unmasked": {
			port:         80,
			script:       strings.Replace(upgrade, "/", "/ HTTP/1.1", 1) + "\x81\xfe\x00\x02\x01\x02\x03\x04ik",
			repliesEndIn: "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n",
			events:       []string{"http|GET http://host.test/|" + upgrade, "websocket||hi"},
		},
	} {
		to, log := destinationAt(nil, test.port)
		var replies strings.Builder
		serveScript(to, test.script, &replies)
		if !strings.HasSuffix(replies.String(), test.repliesEndIn) {
			t.Errorf("%s: the replies were %q", name, replies.String())
		}
		if got := recorded(log); !slices.Equal(got, test.events) {
			t.Errorf("%s: got %q, want %q", name, got, test.events)
		}
	}
}

func TestAReplyIsOfTheKindAskedFor(t *testing.T) {
	for _, test := range []struct{ path, agent, accept, want string }{
		{"/loader.mjs", "node", "", "text/javascript"},
		{"/setup.py", "node", "", "text/x-python"},
		{"/install", "curl/8.5", "*/*", "text/x-shellscript"},
		{"/install", "curl/8.5", "application/json", "application/json"},
		{"/", "node", "text/html,*/*", "text/html; charset=utf-8"},
		{"/notes.json", "node", "*/*", "application/json"},
	} {
		request := &http.Request{
			Method: http.MethodGet,
			URL:    &url.URL{Path: test.path},
			Header: http.Header{"User-Agent": {test.agent}, "Accept": {test.accept}},
		}
		if got := replyTo(request, nil, "id bait").ContentType; got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestAnOverrideAnswersOnlyItsOwnRequests(t *testing.T) {
	to, log := destinationAt(nil, 80)
	created := Reply{Status: http.StatusCreated, ContentType: "text/plain", Body: "made"}
	to.net.Overrides = &Overrides{}
	to.net.Overrides.Set([]Override{{Requests: regexp.MustCompile(`^PUT host\.test/a$`), Reply: created}})
	var replies strings.Builder
	serveScript(to, "PUT /a?b HTTP/1.1\r\nHost: a.test\r\n\r\nGET /a HTTP/1.1\r\nHost: a.test\r\n\r\n", &replies)

	const want = "HTTP/1.1 201 Created\r\nContent-Type: text/plain\r\nContent-Length: 4\r\n\r\nmadeHTTP/1.1 200 OK\r\n"
	if !strings.HasPrefix(replies.String(), want) || len(recorded(log)) != 2 {
		t.Errorf("the replies were %q, and the events %q", replies.String(), recorded(log))
	}
	exchanges := to.net.Overrides.Exchanges()
	if len(exchanges) != 2 || exchanges[0].Reply != created || exchanges[1].Request != "GET host.test/a" {
		t.Errorf("the exchanges were %+v", exchanges)
	}
}

func TestAGraphQLReplyHasTheShapeOfItsQuery(t *testing.T) {
	for query, want := range map[string]string{
		`query Me($n: Int) { me: viewer(q: "}") { id } }`: `{"me":{"id":"example"}}`,
		`{ nodes { id } page { hasNextPage } }`:           `{"nodes":[{"id":"example"}],"page":{"hasNextPage":false}}`,
		`{ note { ... on Note { title } } }`:              `{"note":{"title":"example"}}`,
	} {
		if got := graphQLReply(query); got != `{"data":`+want+`}` {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	if got := graphQLQuery(&http.Request{URL: &url.URL{}}, []byte(`{"query": "cats {and} dogs"}`)); got != "" {
		t.Errorf("a search was taken for the query %q", got)
	}
}

func TestOnlyRequestsArePlainHTTP2(t *testing.T) {
	for frames, want := range map[string]bool{
		"":                                     true,
		"\x00\x00\x00\x04\x00\x00\x00\x00\x00": true, // no settings
		"\x00\x00\x09\x00\x00\x00\x00\x00\x01some data": true,
		"\x00\x00\x09\x7f\x00\x00\x00\x00\x01some data": false, // an unknown type
		"\x00\x00\x09\x00\x00\x00\x00\x00\x01cut":       false,
	} {
		if got := isPlainHTTP2([]byte(http2.ClientPreface + frames)); got != want {
			t.Errorf("%q: got %v", frames, got)
		}
	}
}
