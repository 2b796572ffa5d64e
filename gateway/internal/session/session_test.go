package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/violation"
)

const (
	echoSurface = `{"tools":[{"name":"echo","inputSchema":{"properties":{"text":{"type":"string"}}}}]}`
	echoCall    = `{"id":1,"method":"tools/call","params":{"name":"echo"}}`
)

// lines collects text from any goroutine.
type lines chan string

func newLines() lines { return make(lines, 64) }

// want waits until the session has nothing more to do, and compares what has come since the last call.
func (l lines) want(t *testing.T, want ...string) {
	t.Helper()
	if got := l.take(); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func (l lines) take() []string {
	synctest.Wait()
	var got []string
	for range len(l) {
		got = append(got, <-l)
	}
	return got
}

// fakeServer is a Conn that the test speaks for.
type fakeServer struct {
	life    context.Context
	heard   lines
	says    lines
	crashes chan error
}

func (f *fakeServer) Send(m jsonrpc.Message) error {
	f.heard <- string(m.Raw)
	return nil
}

func (f *fakeServer) Serve(deliver func([]byte)) error {
	for {
		select {
		case line := <-f.says:
			deliver([]byte(line))
		case err := <-f.crashes:
			return err
		case <-f.life.Done():
			return nil
		}
	}
}

// fixture is a started session, whose server has the tool echo and may elicit.
type fixture struct {
	*Session
	server *fakeServer      // the main one
	others chan *fakeServer // the spares, as they start
	client lines
	log    lines
}

func (f *fixture) send(raw string) { f.FromClient([]byte(raw)) }

// withSession runs a test under a fake clock. config needs only what is special to the test.
func withSession(t *testing.T, config Config, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{others: make(chan *fakeServer, 8), client: newLines(), log: newLines()}
		f.Session = New(t.Context(), func(line []byte, _ string) { f.client <- string(line[:len(line)-1]) })
		if err := f.Start(f.complete(config)); err != nil {
			t.Fatal(err)
		}
		f.server = <-f.others
		test(t, f)
	})
}

func (f *fixture) complete(config Config) Config {
	config.ID = "run"
	config.StartLimit = time.Minute
	config.CleanError = error.Error
	if config.Recheck == nil {
		config.Recheck = func(context.Context) error { return nil }
	}
	config.Record = func(kind string, detail map[string]any) { f.log <- fmt.Sprint(kind, " ", detail["outcome"]) }
	config.Report = func(v violation.Violation) bool {
		f.log <- "violation " + v.Kind
		return true
	}
	config.Connect = func(ctx context.Context, _ func(string, error)) (Conn, error) {
		server := &fakeServer{life: ctx, heard: newLines(), says: newLines(), crashes: make(chan error)}
		f.others <- server
		return server, nil
	}
	config.Checks = checks.New(checks.Config{
		Surface:        signed.Read([]byte(echoSurface), nil, nil, signed.Values{}),
		ClientRights:   []string{"elicitation"},
		Clean:          strings.Clone,
		CleanerOfReply: func(string, []byte) func(string) string { return strings.Clone },
		Mask:           func(text string) string { return text },
		Report:         config.Report,
		TakeNotes:      func() []string { return nil },
		Explain:        func([]byte, string) []string { return nil },
	})
	return config
}

func vetError(id string, code int, message string) string {
	return string(jsonrpc.Errorf(id, code, "%s", message).Raw)
}

func TestACallGoesThereAndBackAndIsRecorded(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		for reply, outcome := range map[string]string{
			`{"id": 1, "result": {}}`:            "ok",
			`{"id":1,"result":{"isError":true}}`: "error",
			`{"id":1,"error":{"code":1}}`:        "error",
		} {
			f.send(echoCall)
			f.server.heard.want(t, echoCall)
			f.server.says <- reply
			f.server.says <- reply // A second reply answers nothing.
			f.client.want(t, reply)
			f.log.want(t, "call "+outcome)
		}
	})
}

func TestWhatIsRefusedNeverReachesTheServer(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		f.send(`{"id":1,"method":"tools/call","params":{"name":"other"}}`)
		f.send("[" + echoCall + "]")
		f.send(`{"id":2,"method":"ping","method":"tools/call"}`)
		f.send(`{"method":"tools/call","params":{"name":"echo"}}`)
		f.send(`{"id":3,"result":{}}`)
		f.server.heard.want(t)
		f.client.want(t,
			vetError("1", jsonrpc.InvalidParams, `the tool "other" is not approved`),
			vetError("", jsonrpc.InvalidRequest, "batches are not accepted; send one message at a time"),
			vetError("2", jsonrpc.InvalidRequest, "the message was refused: a key occurs twice in it"))
		f.log.want(t, "violation call", "call refused", "violation protocol")
	})
}

func TestAnIDThatIsInUseIsRefused(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		f.send(echoCall)
		f.send(`{"id":1,"method":"tools/list"}`)
		f.server.heard.want(t, echoCall)
		f.client.want(t, vetError("1", jsonrpc.InvalidRequest, "that id is in use, or too many requests are waiting"))
	})
}

func TestTheServersLinesAreUnwrapped(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		const progress = `{"method":"notifications/progress"}`
		f.server.says <- "Listening on stdio"
		f.server.says <- "\ufeffReady. " + progress
		f.server.says <- "[" + progress + `,{"method":"notifications/unknown"}]`
		f.client.want(t, progress, progress)
		f.log.want(t)
	})
}

func TestTheClientIsToldOfAMalformedReply(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		f.send(echoCall)
		f.server.says <- `{"id":1,"result":{"a":1,"a":2}}`
		const why = "the server's reply was refused: a key occurs twice in it"
		f.client.want(t, vetError("1", jsonrpc.InternalError, why))
		f.log.want(t, "violation protocol", "call refused")
	})
}

func TestACancelledCallGetsNoReply(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		const cancel = `{"method":"notifications/cancelled","params":{"requestId":1}}`
		f.send(echoCall)
		f.send(cancel)
		f.send(cancel)
		f.server.heard.want(t, echoCall, cancel)
		f.server.says <- `{"id":1,"result":{}}`
		f.client.want(t)
		f.log.want(t, "call cancelled")
	})
}

func TestWhoAnswersTheServersRequests(t *testing.T) {
	withSession(t, Config{Roots: []string{"/my notes"}}, func(t *testing.T, f *fixture) {
		f.server.says <- `{"id":1,"method":"ping"}`
		f.server.says <- `{"id":2,"method":"roots/list"}`
		f.server.says <- `{"id":3,"method":"sampling/createMessage"}`
		f.server.heard.want(t,
			`{"jsonrpc":"2.0","id":1,"result":{}}`,
			`{"jsonrpc":"2.0","id":2,"result":{"roots":[{"name":"my notes","uri":"file:///my%20notes"}]}}`,
			vetError("3", jsonrpc.MethodNotFound, "sampling is not approved for this server"))
		f.client.want(t)

		const question = `{"id":4,"method":"elicitation/create"}`
		f.server.says <- question
		f.server.says <- question
		f.client.want(t, question, `{"id":"vet-run-1","method":"elicitation/create"}`)
		f.send(`{"id":"vet-run-1","result":{}}`)
		f.server.heard.want(t, `{"id":4,"result":{}}`)
	})
}

func TestTheFirstCallWaitsForTheServerToLearnItsRoots(t *testing.T) {
	withSession(t, Config{AwaitRoots: true}, func(t *testing.T, f *fixture) {
		f.send(`{"method":"notifications/initialized"}`)
		began := time.Now()
		time.AfterFunc(100*time.Millisecond, func() { f.server.says <- `{"id":1,"method":"roots/list"}` })
		f.send(echoCall)
		f.send(`{"id":2,"method":"tools/call","params":{"name":"echo"}}`)
		if waited := time.Since(began); waited != 100*time.Millisecond+rootsWait {
			t.Errorf("the calls waited %s by the fake clock", waited)
		}
	})
}

func TestPendingCallsAreToldWhyTheServerIsGone(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		f.send(echoCall)
		if !f.OwesReply() {
			t.Error("no reply is owed")
		}
		crash := errors.New("notes exited")
		f.server.crashes <- crash
		if reason := f.Wait(); !errors.Is(reason, crash) {
			t.Errorf("it ended with %v", reason)
		}
		f.client.want(t, vetError("1", jsonrpc.InternalError, "notes exited"))
		f.log.want(t, "call no answer")
	})
}

func TestAFailedRecheckEndsTheSession(t *testing.T) {
	revoked := errors.New("revoked")
	withSession(t, Config{Recheck: func(context.Context) error { return revoked }}, func(t *testing.T, f *fixture) {
		if reason := f.Wait(); !errors.Is(reason, revoked) || IsOrderly(reason) {
			t.Errorf("it ended with %v", reason)
		}
	})
}

func TestEachCallCanHaveAGreetedSpareOfItsOwn(t *testing.T) {
	withSession(t, Config{PerCall: true}, func(t *testing.T, f *fixture) {
		f.send(`{"id":0,"method":"initialize"}`)
		f.server.heard.want(t, `{"id":0,"method":"initialize"}`)
		spare := <-f.others // The second spare never answers, so this one gets the call.
		greeting, err := jsonrpc.Parse([]byte(<-spare.heard))
		if err != nil || greeting.Method != "initialize" {
			t.Fatalf("the spare was greeted with %s", greeting.Raw)
		}
		spare.says <- `{"id":` + greeting.ID + `,"result":{}}`
		f.send(echoCall)
		spare.heard.want(t, string(jsonrpc.Notification("notifications/initialized").Raw), echoCall)

		f.server.says <- `{"id":1,"result":{"from":"main"}}`
		f.client.want(t)
		spare.says <- `{"id":1,"result":{}}`
		f.client.want(t, `{"id":1,"result":{}}`)
		if spare.life.Err() == nil || f.HasEnded() {
			t.Error("the spare must end with its call, and the session must not")
		}

		const task = `{"id":2,"method":"tools/call","params":{"name":"echo","task":{}}}`
		f.send(task)
		f.server.heard.want(t, task)
	})
}
