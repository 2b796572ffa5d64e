package checks

import "vet.invalid/vet/gateway/internal/jsonrpc"

// Check decides what becomes of a message. It is shown each message that reaches its
// place in the list, and forwards those that are not its business.
type Check interface {
	Check(m Message) Decision
}

// Action is what is to be done with a message.
type Action int

const (
	// Drop sends the message nowhere. It is the zero value, so a check that decides nothing lets nothing through.
	Drop Action = iota
	// Forward passes the message on, perhaps rewritten.
	Forward
	// Refuse stops a request. Its sender gets the decision's message as the reply.
	Refuse
	// Replace stops a reply. The decision's message goes on in its place, so that no one waits for ever.
	Replace
)

// Decision is an action, and the message that it is done with.
type Decision struct {
	Action  Action
	Message Message
}

// GoesOn reports whether the decision's message is to be sent on to the other side.
func (d Decision) GoesOn() bool { return d.Action == Forward || d.Action == Replace }

// Outgoing returns the message that is to be sent, whether onwards or back.
func (d Decision) Outgoing() jsonrpc.Message { return d.Message.Message }

func drop() Decision { return Decision{Action: Drop} }

func forward(m Message) Decision { return Decision{Action: Forward, Message: m} }

func refuse(reply jsonrpc.Message) Decision {
	return Decision{Action: Refuse, Message: Message{Message: reply}}
}

func replace(m Message, reply jsonrpc.Message) Decision {
	return Decision{Action: Replace, Message: Message{Message: reply, Request: m.Request}}
}

// List is the checks for one direction, in order.
type List []Check

// Run gives each check the message as the one before left it, until one drops or refuses it.
func (l List) Run(m Message) Decision {
	action := Forward
	for _, check := range l {
		decision := check.Check(m)
		if !decision.GoesOn() {
			return decision
		}
		if decision.Action == Replace {
			action = Replace
		}
		m = decision.Message
	}
	return Decision{Action: action, Message: m}
}
