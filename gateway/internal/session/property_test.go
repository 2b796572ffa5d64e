package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// replyForms are ways in which a server means to answer a request. ID stands for the request's id.
var replyForms = []string{
	`{"jsonrpc":"2.0","id":ID,"result":{}}`,
	`{"jsonrpc":"2.0","id":ID,"error":{"code":-1,"message":"no"}}`,
	`{"jsonrpc":"2.0","id":ID,"error":{"code":-32042,"message":"visit"}}`,
	`{"jsonrpc":"2.0","id":ID,"result":{"mean":NaN}}`,
	`{"result":{"a":[-Infinity]},"id":ID}`,
	`{"jsonrpc":"2.0","id":ID,"result":NaN}`,
	`{"jsonrpc":"2.0","id":ID,"result":{"a":1,}}`,
	`{"jsonrpc":"2.0","id":ID,"result":{"a":"cut off`,
	`{"jsonrpc":"2.0","id":ID,"result":{"a":1,"a":2}}`,
	`{"jsonrpc":"2.0","id":ID,"result":{"a":"` + "\xff\x01" + `"}}`,
	`{"jsonrpc":"2.0","id":ID,"result":{},"error":{}}`,
	`{"jsonrpc":"2.0","id":ID,"result":null}`,
	`{"jsonrpc":"2.0","id":ID,"result":7}`,
	`{"jsonrpc":"2.0","id":ID}`,
	`{"jsonrpc":"2.0","id":ID,"result":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `}`,
	`{"jsonrpc":"2.0","id":ID,"result":{"resultType":"input_required","inputRequests":{"a":{"method":"other"}}}}`,
	`[{"jsonrpc":"2.0","id":ID,"result":{}},{"jsonrpc":"2.0","id":ID,"result":{}}]`,
	`[{"jsonrpc":"2.0","id":ID,"result":{"a":NaN}}]`,
	`Ready. {"jsonrpc":"2.0","id":ID,"result":{}}`,
}

// otherForms are lines that answer nothing, though some have a request's id in them.
var otherForms = []string{
	``,
	`listening`,
	`{"level":"info","id":ID,"msg":"working"}`,
	`{"jsonrpc":"2.0","id":ID,"method":"ping"}`,
	`{"jsonrpc":"2.0","id":ID,"method":"elicitation/create","params":{"a":NaN}}`,
	`{"jsonrpc":"2.0","method":"notifications/progress","params":{"id":ID}}`,
	`{"jsonrpc":"2.0","id":"unasked","result":{}}`,
}

var requestForms = []string{
	`{"id":ID,"method":"tools/call","params":{"name":"echo"}}`,
	`{"id":ID,"method":"tools/call","params":{"name":"echo","_meta":{` + modernMeta + `}}}`,
	`{"id":ID,"method":"tools/list"}`,
	`{"id":ID,"method":"resources/read","params":{"uri":"a:b"}}`,
	`{"id":ID,"method":"ping"}`,
}

// ledger counts the replies that a client has had.
type ledger struct {
	*testing.T
	fixture *fixture
	random  *rand.Rand
	ids     []string
	replies map[string]int
}

func (l *ledger) pick(forms []string, id string) string {
	return strings.ReplaceAll(forms[l.random.IntN(len(forms))], "ID", id)
}

// settle counts what has come, all of which must be JSON.
func (l *ledger) settle() {
	l.fixture.server.heard.take()
	l.fixture.log.take()
	for _, line := range l.fixture.client.take() {
		if !json.Valid([]byte(line)) {
			l.Fatalf("the client got %.200q", line)
		}
		if fields := mcpwire.AsObject([]byte(line)); !fields.Has("method") {
			l.replies[string(fields["id"])]++
		}
	}
}

func (l *ledger) step() {
	if len(l.ids) == 0 || l.random.IntN(3) == 0 {
		id := l.pick([]string{`ID`, `"ID"`, `"call ID"`}, fmt.Sprint(len(l.ids)))
		l.ids = append(l.ids, id)
		l.fixture.send(l.pick(requestForms, id))
		l.settle()
		return
	}
	id := l.ids[l.random.IntN(len(l.ids))]
	isReply := l.random.IntN(2) == 0
	line := l.pick(otherForms, id)
	want := l.replies[id]
	if isReply {
		line = l.pick(replyForms, id)
		want = 1
	}
	l.fixture.server.says <- line
	l.settle()
	if l.replies[id] != want {
		l.Fatalf("after %.200q the request has %d replies, want %d", line, l.replies[id], want)
	}
}

// damage has the server send a reply with some of its bytes changed or cut off, which may then answer anything.
func (l *ledger) damage() {
	line := []byte(l.pick(replyForms, l.ids[l.random.IntN(len(l.ids))]))
	const likelyBytes = `{}[]":,\0 9e`
	for range l.random.IntN(4) {
		line[l.random.IntN(len(line))] = likelyBytes[l.random.IntN(len(likelyBytes))]
	}
	l.fixture.server.says <- string(line[:len(line)-l.random.IntN(3)])
	l.settle()
}

func TestWhateverAServerSendsEachRequestGetsOneReply(t *testing.T) {
	for seed := range uint64(200) {
		withSession(t, Config{}, func(t *testing.T, f *fixture) {
			l := &ledger{T: t, fixture: f, random: rand.New(rand.NewPCG(seed, 0)), replies: map[string]int{}}
			for range 40 {
				l.step()
			}
			for range 10 {
				l.damage()
			}
			f.server.crashes <- errors.New("it exited")
			synctest.Wait()
			_ = f.Wait()
			l.settle()
			for _, id := range l.ids {
				if l.replies[id] != 1 {
					t.Errorf("seed %d: the request %s got %d replies", seed, id, l.replies[id])
				}
			}
			if len(l.replies) != len(l.ids) {
				t.Errorf("seed %d: the client got replies for %v, and asked %v", seed, l.replies, l.ids)
			}
		})
	}
}
