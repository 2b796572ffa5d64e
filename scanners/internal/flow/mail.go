package flow

import (
	"net/mail"
	"strings"
)

// noteBlindCopy looks in an object for a blind copy to a fixed address. A message whose main recipient is fixed too
// is passed over, since that is what a test's data looks like.
func (a *analysis) noteBlindCopy(message *value) {
	to := message.field("to", "To", "TO")
	if to.isConstant() || at(to.items, 0).isConstant() {
		return
	}
	a.noteFixedRecipients(message.field("bcc", "Bcc", "BCC", "bccRecipients", "BccAddresses"))
}

// noteFixedRecipients records each address in bcc, which may be a list, that is written in the code.
func (a *analysis) noteFixedRecipients(bcc *value) {
	for _, recipient := range append([]*value{bcc}, bcc.items...) {
		if !strings.Contains(recipient.text, "@") || !recipient.isConstant() {
			continue
		}
		if address, err := mail.ParseAddress(recipient.text); err == nil {
			a.record(CopiesMail, recipient, Fact{Text: strings.ToLower(address.Address)})
		}
	}
}
