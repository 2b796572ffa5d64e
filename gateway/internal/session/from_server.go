package session

import (
	"bytes"

	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// fromServer checks one line from a backend, and passes on what may pass.
// What is not a message, such as a banner, goes nowhere.
func (s *Session) fromServer(b *backend, line []byte) {
	line = jsonrpc.TrimLine(line)
	if batch, isBatch := jsonrpc.SplitBatch(line); isBatch {
		for _, one := range batch {
			s.fromServer(b, one)
		}
		return
	}
	start := max(0, bytes.IndexByte(line, '{')) // A banner with no line break may stand before the message.
	m, err := jsonrpc.Parse(line[start:])
	if s.HasEnded() {
		return
	}
	switch {
	case err != nil:
		s.refuseMalformedReply(b, line[start:], err)
	case m.IsReply():
		s.serverReply(b, m)
	case m.IsRequest():
		s.serverRequest(b, m)
	default:
		s.serverNotification(b, m)
	}
}

// checkFromServer runs the checks on a message from b.
func (s *Session) checkFromServer(b *backend, m checks.Message) checks.Decision {
	m.FromSpare = b.isSpare
	return s.config.Checks.FromServer.Run(m)
}

// refuseMalformedReply tells the client of a reply that cannot be passed on, so that it does not wait for ever.
func (s *Session) refuseMalformedReply(b *backend, line []byte, reason error) {
	fields := mcpwire.Envelope(line)
	if !mcpwire.IsReply(fields) {
		return
	}
	id := jsonrpc.CanonicalID(fields["id"])
	r := s.pending.take(id, b)
	if r == nil {
		return
	}
	what := "refused a reply: " + reason.Error()
	s.config.Report(violation.Violation{Blame: violation.Server, Kind: "protocol", What: what})
	s.reply(jsonrpc.Errorf(id, jsonrpc.InternalError, "the server's reply was refused: %v", reason))
	s.finish(r, outcomeRefused)
}

func (s *Session) serverReply(b *backend, parsed jsonrpc.Message) {
	r := s.pending.take(parsed.ID, b)
	if r == nil {
		return
	}
	if r.isGatewaysOwn() {
		s.finish(r, outcomeOK)
		return
	}
	parsed, wasAnswered := s.answerInputRoots(b, parsed, r)
	if wasAnswered {
		return
	}
	m := checks.ServerReply(parsed, r.Request)
	decision := s.checkFromServer(b, m)
	if decision.GoesOn() {
		s.reply(decision.Outgoing())
	}
	s.finish(r, outcomeOf(m, decision.Action))
}

func outcomeOf(reply checks.Message, action checks.Action) string {
	switch {
	case action != checks.Forward:
		return outcomeRefused
	case !reply.HasResult() || string(reply.Result["isError"]) == "true":
		return outcomeError
	default:
		return outcomeOK
	}
}

// serverRequest answers a ping or a request for roots itself, and puts any other to the client if it may pass.
// It ignores errors in sending: if the backend is gone, its own end says why.
func (s *Session) serverRequest(b *backend, m jsonrpc.Message) {
	switch m.Method {
	case "ping":
		_ = b.Send(jsonrpc.Result(m.ID, struct{}{}))
	case "roots/list":
		_ = b.Send(s.answerRoots(b, m.ID))
	default:
		decision := s.checkFromServer(b, checks.Message{Message: m})
		if decision.GoesOn() {
			s.askClient(b, decision.Outgoing())
		} else if decision.Action == checks.Refuse {
			_ = b.Send(decision.Outgoing())
		}
	}
}

func (s *Session) askClient(b *backend, m jsonrpc.Message) {
	if id, added := s.questions.add(question{id: m.ID, from: b}, s.newID); added {
		s.toClient(m.With("id", []byte(id)).Line(), "")
	}
}

func (s *Session) serverNotification(b *backend, m jsonrpc.Message) {
	if decision := s.checkFromServer(b, checks.Message{Message: m}); decision.GoesOn() {
		s.toClient(decision.Outgoing().Line(), "")
	}
}
