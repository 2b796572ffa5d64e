// Package checks decides what may pass between a client and an approved server.
//
// Before a message is passed on, it goes through the list for its direction, from top to bottom. What the session
// answers or drops by itself, such as a ping or a malformed line, never gets here.
//
// A check is a small value with one job, which holds only what it needs.
// To add one, write it in a file of its own, and give it a line in New.
package checks

import (
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/violation"
)

// Config is all that the checks of one session may draw on.
type Config struct {
	Entry        string // the approval, as NAME@DIGEST
	Surface      *signed.Surface
	ClientRights []string // what the server may ask of the client: sampling, elicitation
	AppRights    []string // what its Apps may ask of the client
	IsRemote     bool
	LogArguments bool

	// Mask removes the server's real credentials from a text.
	Mask func(text string) string
	// Clean removes credentials, personal data and orders to the model from a text, and reports what it removed.
	Clean func(text string) string
	// CleanerOfReply returns a Clean for the reply to a call, which also reads it for meaning.
	CleanerOfReply func(tool string, arguments []byte) func(text string) string
	// Report reports a violation, and returns whether it is new.
	Report func(violation.Violation) bool
	// TakeNotes returns word of what the sandbox has blocked since it was last called.
	TakeNotes func() []string
	// Explain names the walls on which a call may have failed. failure is empty if the call went well.
	Explain func(arguments []byte, failure string) []string
	// Remember, if set, is shown what a tool returns. With no tool, it is a resource, a prompt or a task's result.
	Remember func(tool string, arguments, data []byte)
}

// Lists holds the checks of one session. Several goroutines may run them at once.
type Lists struct {
	FromClient List
	FromServer List
}

// New returns the checks of a new session.
func New(c Config) Lists {
	changed := &changedItems{}
	rights := clientRights{granted: c.ClientRights, entry: c.Entry, report: c.Report}
	return Lists{
		FromClient: List{
			knownMethod{requests: clientRequests, notifications: clientNotifications},
			vettedEra{surface: c.Surface},
			loggedArguments{enabled: c.LogArguments, mask: c.Mask},
			exactKeys{report: c.Report},
			approvedItem{entry: c.Entry, surface: c.Surface, changed: changed, report: c.Report},
			signedSchema{surface: c.Surface},
			grantedCapabilities{rights: rights, offerRoots: !c.IsRemote},
		},
		FromServer: List{
			knownMethod{requests: serverRequests, notifications: serverNotifications},
			spareListChange{},
			grantedRequest{rights: rights},
			grantedInput{rights: rights},
			signedOpening{surface: c.Surface, report: c.Report},
			signedListing{surface: c.Surface, changed: changed, clean: c.Clean, report: c.Report},
			grantedApp{granted: c.AppRights, isUnbound: !c.Surface.HasVariants(), entry: c.Entry, report: c.Report},
			rememberedData{remember: c.Remember},
			cleanContent{clean: c.Clean, ofReply: c.CleanerOfReply, mask: c.Mask},
			blockedNotes{take: c.TakeNotes, explain: c.Explain, clean: c.Clean},
		},
	}
}
