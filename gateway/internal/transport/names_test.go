package transport

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
)

// silentSession keeps what it is sent, and leaves the answering to the test.
type silentSession struct {
	Session
	heard chan string
}

func (s silentSession) FromClient(raw []byte) { s.heard <- string(raw) }

func TestClientsThatShareASessionMayUseOneID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heard := make(chan string, 8)
		s, err := newHTTPSession(func(toClient session.Deliver) (Session, error) {
			echo, err := openEcho(t.Context())(toClient)
			return silentSession{Session: echo, heard: heard}, err
		}, true)
		if err != nil {
			t.Fatal(err)
		}
		const form = `{"id":%[1]s,"method":"tools/call","params":{"_meta":{"progressToken":%[1]s}}}`
		request, _ := jsonrpc.Parse(fmt.Appendf(nil, form, "7"))
		start := func(ctx context.Context, name string) *httptest.ResponseRecorder {
			response := httptest.NewRecorder()
			go s.serveStream(response, httptest.NewRequestWithContext(ctx, "POST", "/", nil), request)
			if got := <-heard; got != fmt.Sprintf(form, name) {
				t.Errorf("the server got %s", got)
			}
			return response
		}
		first := start(t.Context(), `"vet-1"`)
		leaving, leave := context.WithCancel(t.Context())
		second := start(leaving, `"vet-2"`)

		s.deliver([]byte(`{"method":"notifications/progress","params":{"progressToken":"vet-1"}}`+"\n"), "")
		s.deliver([]byte(`{"id":"vet-1","result":{}}`+"\n"), `"vet-1"`)
		leave()
		synctest.Wait()
		const want = `{"method":"notifications/progress","params":{"progressToken":7}} {"id":7,"result":{}}`
		got := strings.Fields(strings.ReplaceAll(first.Body.String(), "event: message\ndata:", ""))
		if strings.Join(got, " ") != want || second.Body.Len() > 0 {
			t.Errorf("the clients got %q and %q", first.Body, second.Body)
		}
		if len(heard) != 1 || <-heard != string(jsonrpc.Cancellation(`"vet-2"`).Raw) {
			t.Error("the closed stream, and that alone, must cancel its request")
		}
	})
}
