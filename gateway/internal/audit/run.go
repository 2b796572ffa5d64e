package audit

import (
	"crypto/rand"
	"strings"
	"time"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry"
)

// Run is the log of one session. It marks each record with the session, the server and the user.
type Run struct {
	// ID is random, and is in each of the session's records.
	ID string

	writer *Writer
	server alert.Subject
	user   string
}

// NewRun returns the log of a new session. user is empty if the session is for the gateway's own user.
func (w *Writer) NewRun(server alert.Subject, user string) *Run {
	return &Run{ID: strings.ToLower(rand.Text()[:12]), writer: w, server: server, user: user}
}

// Record adds an event to the audit log. It keeps detail, and adds to it.
func (r *Run) Record(kind string, detail map[string]any) {
	detail["image"] = r.server.Image
	if r.user != "" {
		detail["user"] = r.user
	}
	r.writer.Record(registry.Event{Kind: kind, Subject: r.server.Name, Run: r.ID, At: time.Now().UTC(), Detail: detail})
}

// Say tells the user something about the server.
func (r *Run) Say(text string) { r.writer.Say("%s: %s", r.server.Name, text) }

// Alert tells the webhook, if there is one, of a violation.
func (r *Run) Alert(what string) { r.writer.queueAlert(r.server, what) }
