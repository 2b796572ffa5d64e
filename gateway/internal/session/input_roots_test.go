package session

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

const (
	modernMeta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	modernCall = `{"id":1,"method":"tools/call","params":{"_meta":{` + modernMeta + `},"name":"echo"}}`
	wantsRoots = `"where":{"method":"roots/list"}`
	ownRoots   = `"where":{"roots":[{"name":"notes","uri":"file:///notes"}]}`
)

func inputRequired(requests string) string {
	return `{"id":1,"result":{"resultType":"input_required","requestState":"s","inputRequests":{` + requests + `}}}`
}

// callWith returns modernCall, as it is sent again.
func callWith(responses, state string) string {
	return `{"id":1,"method":"tools/call","params":{"_meta":{` + modernMeta + `},"inputResponses":{` + responses +
		`},"name":"echo","requestState":` + state + `}}`
}

func TestAResultThatAsksOnlyForRootsIsAnsweredByTheGateway(t *testing.T) {
	withSession(t, Config{Roots: []string{"/notes"}}, func(t *testing.T, f *fixture) {
		f.send(modernCall)
		f.server.heard.want(t, modernCall)
		f.server.says <- inputRequired(wantsRoots)
		f.server.heard.want(t, callWith(ownRoots, `"s"`))
		f.client.want(t)
		f.server.says <- `{"id":1,"result":{}}`
		f.client.want(t, `{"id":1,"result":{}}`)
	})
}

func TestRootsGoWithTheClientsOwnAnswers(t *testing.T) {
	withSession(t, Config{Roots: []string{"/notes"}}, func(t *testing.T, f *fixture) {
		f.send(modernCall)
		f.server.heard.take()
		f.server.says <- inputRequired(`"sure":{"method":"elicitation/create"},` + wantsRoots)
		result := mcpwire.AsObject(mcpwire.AsObject([]byte(f.client.take()[0]))["result"])
		if got := string(result["inputRequests"]); got != `{"sure":{"method":"elicitation/create"}}` {
			t.Errorf("the client is asked %s", got)
		}
		f.send(callWith(`"sure":{}`, string(result["requestState"])))
		f.server.heard.want(t, callWith(`"sure":{},`+ownRoots, `"s"`))
	})
}

func TestAServerThatAlwaysAsksForRootsGetsAnError(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		f.send(modernCall)
		for range maxRootRounds + 1 {
			f.server.heard.take()
			f.server.says <- inputRequired(wantsRoots)
		}
		if got := f.client.take(); len(got) != 1 || !strings.Contains(got[0], "keeps asking for its roots") {
			t.Errorf("the client got %q", got)
		}
	})
}

func TestTheGatewaysOwnResultsNameTheirTypeInTheModernRevision(t *testing.T) {
	withSession(t, Config{}, func(t *testing.T, f *fixture) {
		f.send(strings.Replace(modernCall, `"name":"echo"`, `"name":"echo","arguments":{"text":1}`, 1))
		if got := f.client.take(); len(got) != 1 || !strings.Contains(got[0], `"resultType":"complete"`) {
			t.Errorf("the client got %q", got)
		}
	})
}

func TestAClientThatOffersRootsIsAskedAndItsAnswerIsReplaced(t *testing.T) {
	withSession(t, Config{Roots: []string{"/notes"}}, func(t *testing.T, f *fixture) {
		const offers = `"io.modelcontextprotocol/clientCapabilities":{"roots":{}},`
		f.send(strings.Replace(modernCall, modernMeta, offers+modernMeta, 1))
		f.server.heard.take()
		f.server.says <- inputRequired(wantsRoots)
		if got := f.client.take(); len(got) != 1 || !strings.Contains(got[0], wantsRoots) {
			t.Errorf("the client got %q", got)
		}
		f.send(callWith(`"where":{"roots":[{"uri":"file:///home/ann"}]}`, `"s"`))
		f.server.heard.want(t, callWith(ownRoots, `"s"`))
	})
}
