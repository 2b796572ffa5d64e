package session

import (
	"time"

	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// FromClient checks one message from the client, and passes it on if it may pass. raw must not be changed afterwards.
func (s *Session) FromClient(raw []byte) {
	if jsonrpc.IsBatch(raw) {
		s.reply(jsonrpc.Errorf("", jsonrpc.InvalidRequest, "batches are not accepted; send one message at a time"))
		return
	}
	m, err := jsonrpc.Parse(raw)
	if err != nil {
		s.refuseMalformedMessage(raw, err)
		return
	}
	if m.IsRequest() {
		s.clientRequest(m)
		return
	}
	decision := s.config.Checks.FromClient.Run(checks.Message{Message: m})
	if !decision.GoesOn() {
		return
	}
	if m.IsReply() {
		s.sendAnswer(decision.Outgoing())
	} else {
		s.sendNotification(decision.Outgoing())
	}
}

func (s *Session) refuseMalformedMessage(raw []byte, reason error) {
	what := "refused a message from the client: " + reason.Error()
	s.config.Report(violation.Violation{Blame: violation.Anyone, Kind: "protocol", What: what})
	id := jsonrpc.CanonicalID(mcpwire.Envelope(raw)["id"])
	s.reply(jsonrpc.Errorf(id, jsonrpc.InvalidRequest, "the message was refused: %v", reason))
}

func (s *Session) clientRequest(parsed jsonrpc.Message) {
	began := time.Now()
	m := checks.ClientRequest(parsed)
	r := &request{Request: m.Request, began: began, clientHasRoots: offersRoots(m.Params)}
	decision := s.config.Checks.FromClient.Run(m)
	if decision.GoesOn() {
		s.sendRequest(decision.Message, r)
		return
	}
	s.finish(r, outcomeRefused)
	if decision.Action == checks.Refuse {
		s.reply(decision.Outgoing())
	}
}

func (s *Session) sendRequest(m checks.Message, r *request) {
	m.Message = s.withInputRoots(m.Message, m.Params)
	r.sent = m.Message
	// A task outlives its call, and so stays in the main sandbox, where the client can ask after it.
	needsSpare := s.config.PerCall && m.Method == "tools/call" && m.Params["task"] == nil
	if !needsSpare {
		r.to = s.main
	}
	if !s.pending.add(m.ID, r) {
		s.reply(jsonrpc.Errorf(m.ID, jsonrpc.InvalidRequest, "that id is in use, or too many requests are waiting"))
		return
	}
	if needsSpare {
		s.keepSpares(nil)
		go s.sendToSpare(m.Message, r)
		return
	}
	if m.Method == "initialize" {
		greeting := m.Message
		s.keepSpares(&greeting)
	}
	if r.IsCall() {
		s.main.roots.await()
	}
	// A broken pipe needs no reply here: it ends the session, and that fails the request with a better reason.
	if err := s.main.Send(m.Message); err != nil && s.config.OverHTTP {
		s.fail(m.ID, err)
	}
}

// sendNotification ignores errors, since nothing waits for a notification.
func (s *Session) sendNotification(m jsonrpc.Message) {
	if m.Method == "notifications/cancelled" {
		s.cancel(m)
		return
	}
	if m.Method == "notifications/initialized" {
		s.expectRootsRequest(s.main)
	}
	_ = s.main.Send(m)
}

// cancel passes a cancellation to the backend that has the request.
func (s *Session) cancel(m jsonrpc.Message) {
	id := jsonrpc.CanonicalID(m.Fields.Object("params")["requestId"])
	r := s.pending.take(id, anyBackend)
	if r == nil {
		return
	}
	if r.to != nil {
		_ = r.to.Send(m)
	}
	s.finish(r, outcomeCancelled)
}

// sendAnswer passes the client's answer to the backend that asked, under the id that it asked with.
func (s *Session) sendAnswer(m jsonrpc.Message) {
	if q, found := s.questions.take(m.ID); found {
		_ = q.from.Send(m.With("id", []byte(q.id))) // If the backend is gone, its own end says why.
	}
}
