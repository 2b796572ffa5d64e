// Package transport connects clients to sessions, over standard streams or streamable HTTP.
package transport

import "vet.invalid/vet/gateway/internal/session"

// Session is what a client talks to.
type Session interface {
	// FromClient takes one message, which must not be changed afterwards.
	FromClient(raw []byte)
	// OwesReply reports whether the client is waiting for a reply that should come soon.
	OwesReply() bool
	// SchemaOf returns the input schema that was signed for a tool, or nil.
	SchemaOf(tool string) []byte
	// End ends the session, and Done is closed once it has ended.
	End(reason error)
	Done() <-chan struct{}
	// Wait returns once the session has ended and released all that it held. Its error is nil if all was well.
	Wait() error
}

// Open starts a session that sends its messages to toClient.
type Open func(toClient session.Deliver) (Session, error)

// Caller is the person whom a session is for.
type Caller struct {
	// ID never changes, and is no other person's. It is empty for whoever started the gateway.
	ID string
	// Name and Groups are what the log and the rules know them by.
	Name   string
	Groups []string
}
