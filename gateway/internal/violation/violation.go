// Package violation reports what the gateway blocked: to the audit log, the user, the webhook and the model.
package violation

import (
	"math/bits"
	"sync"

	"vet.invalid/vet/internal/text/safetext"
)

// A server must not be able to flood the audit log or the webhook. Beyond these numbers of
// different violations in one session, they are only counted.
const (
	maxRecorded = 200
	maxAlerted  = 20
)

// Blame says who must have caused a violation.
type Blame int

const (
	// Anyone is for what the client may have caused, or whoever wrote the content that the server fetched.
	// It never leads to quarantine, which would let anyone stop a server.
	Anyone Blame = iota
	// Server is for what only the server can have caused.
	Server
)

// Violation is one thing that the gateway blocked.
type Violation struct {
	Blame Blame
	Kind  string // as the audit log names it, such as "network" or "surface"
	What  string // one sentence for a person; violations with the same one are counted together
}

// Log is where one session's events go.
type Log interface {
	// Record adds an event to the audit log.
	Record(kind string, detail map[string]any)
	// Say tells the user something about the server.
	Say(text string)
	// Alert tells the webhook of a violation.
	Alert(what string)
}

// Reporter counts and reports the violations of one session.
type Reporter struct {
	Log   Log
	Owner string // of the server
	// Quarantine, if set, is called for each violation that the server is to blame for.
	Quarantine func(what string)

	lock   sync.Mutex
	counts map[string]int
}

// Report reports a violation, and returns whether this is the first time that it happened.
func (r *Reporter) Report(v Violation) bool {
	what, times, distinct := r.count(v.What)
	if isPowerOfTwo(times) { // A violation that repeats is recorded ever more rarely.
		r.Log.Record("violation", map[string]any{"kind": v.Kind, "what": what, "owner": r.Owner, "times": times})
	}
	if times == 1 && distinct <= maxAlerted {
		r.Log.Say(what)
		r.Log.Alert(what)
	}
	if v.Blame == Server && r.Quarantine != nil {
		r.Quarantine(what)
	}
	return times == 1
}

// count returns the words under which it counted a violation, how often that has
// happened, and how many different violations there have been.
func (r *Reporter) count(what string) (countedAs string, times, distinct int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	if r.counts[what] == 0 && len(r.counts) >= maxRecorded {
		what = "more, which are only counted"
	}
	r.counts[what]++
	return what, r.counts[what], len(r.counts)
}

func isPowerOfTwo(n int) bool { return bits.OnesCount(uint(n)) == 1 }

// GrantHint returns a sentence with the command by which an admin can grant right to entry, which is NAME@DIGEST.
func GrantHint(entry, right string) string {
	command := safetext.ShellWords("vet", "approve", entry, "--grant", right, "--reason", "TEXT")
	return "If it is needed, ask an admin for: " + command
}
