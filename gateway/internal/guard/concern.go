package guard

import (
	"fmt"
	"time"

	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/config/callrules"
	"vet.invalid/vet/internal/text/safetext"
)

// This file words why a call is in doubt: for the person, for the model and for the audit log.

// What became of such a call, as the audit log names it.
const (
	outcomeLogged    = "logged"
	outcomeAllowed   = "allowed"
	outcomeDeclined  = "declined"
	outcomeCannotAsk = "could not ask"
	outcomeBlocked   = "blocked"
	outcomeDenied    = "denied"
	outcomeLimited   = "limited"
)

// concern is what stands in a call's way: a flow, a rule, or both.
type concern struct {
	decision callrules.Decision
	flow     *flows.Flow
	wait     time.Duration // until the rule's limit allows another call
}

// question returns the two lines that a person is asked to say yes to.
func (c concern) question(call flows.Call) string {
	if c.flow != nil {
		return c.flow.What + "\n" + c.flow.Why
	}
	const question = "%s would be called with %s\nIt needs your yes: %s"
	return fmt.Sprintf(question, call, call.DescribeArguments(), c.decision.Why())
}

// refusal returns what the model is told of a call that was not made.
func (c concern) refusal(call flows.Call, outcome string) string {
	const leaveIt = " Do not try another way; tell the user."
	why := c.decision.Why() + "."
	if c.flow != nil {
		why = c.flow.What + " " + c.flow.Why
	}
	switch outcome {
	case outcomeLimited:
		const limited = "[vet blocked this call: the rule %q allows %s. The next is allowed in %s.]"
		return fmt.Sprintf(limited, c.decision.By.Name, c.decision.By.Limit, c.wait.Truncate(time.Second)+time.Second)
	case outcomeDeclined:
		return fmt.Sprintf("[vet blocked this call: the user did not say yes to %s.%s]", call, leaveIt)
	case outcomeCannotAsk:
		why += " That needs the user's yes, and this client cannot ask for one."
	}
	return "[vet blocked this call: " + safetext.Line(why) + leaveIt + "]"
}

// stop answers a call in place of its server. A tool's refusal is a result, so that the model reads it.
func (g *Guard) stop(r request, c concern, outcome string) {
	g.record(r, c, outcome)
	text := c.refusal(r.call, outcome)
	reply := jsonrpc.Errorf(r.ID, jsonrpc.InvalidRequest, "%s", text)
	if r.Method == "tools/call" {
		reply = jsonrpc.TextResult(r.ID, text, true, jsonrpc.IsModern(r.params))
	}
	g.toClient(reply.Line(), r.ID)
}

func (g *Guard) record(r request, c concern, outcome string) {
	detail := map[string]any{"tool": r.call.Tool, "outcome": outcome}
	if c.decision.By != nil {
		detail["rule"] = c.decision.By.Name
	}
	if c.flow == nil {
		g.config.Record(r.call, "rule", detail)
		return
	}
	detail["kind"] = string(c.flow.Kind)
	detail["from"] = append([]string{}, c.flow.From...)
	if g.config.LogsArguments {
		detail["what"] = c.flow.What + " " + c.flow.Why
	}
	g.config.Record(r.call, "flow", detail)
}
