package session

import (
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/sandbox"
)

// The outcomes of a call, as the audit log names them.
const (
	outcomeOK        = "ok"
	outcomeError     = "error"
	outcomeRefused   = "refused"
	outcomeCancelled = "cancelled"
	outcomeNoAnswer  = "no answer"
)

// reply sends the client the reply to one of its requests.
func (s *Session) reply(m jsonrpc.Message) { s.toClient(m.Line(), m.ID) }

// finish records how a request ended, and destroys the spare sandbox that served it, if one did.
func (s *Session) finish(r *request, outcome string) {
	if r.isGatewaysOwn() {
		close(r.greeted)
		return
	}
	if r.Record != nil {
		r.Record["outcome"] = outcome
		r.Record["ms"] = sandbox.Milliseconds(time.Since(r.began))
		s.config.Record("call", r.Record)
	}
	if r.to != nil && r.to.isSpare {
		r.to.stop()
	}
}

// fail tells the client why a pending request will get no reply from the server.
func (s *Session) fail(id string, reason error) {
	r := s.pending.take(id, anyBackend)
	if r == nil {
		return
	}
	if !r.isGatewaysOwn() {
		s.reply(jsonrpc.Errorf(id, jsonrpc.InternalError, "%s", s.config.CleanError(reason)))
	}
	s.finish(r, outcomeNoAnswer)
}

// failAll fails every request that went to a backend which is gone.
func (s *Session) failAll(gone *backend, reason error) {
	for _, id := range s.pending.idsSentTo(gone) {
		s.fail(id, reason)
	}
}
