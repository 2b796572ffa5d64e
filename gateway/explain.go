package gateway

import (
	"cmp"
	"context"
	"fmt"

	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/guard"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/internal/config/callrules"
	"vet.invalid/vet/internal/mcp/labels"
)

// Call is a call that someone might make.
type Call struct {
	User         string
	Groups       []string
	Server, Tool string
	Arguments    []byte // a JSON object
}

// Explanation is what a call would get, and why.
type Explanation struct {
	Outcome string   `json:"outcome"` // allow, ask or deny
	Why     string   `json:"why"`
	Rule    string   `json:"rule,omitempty"`
	Limits  []string `json:"limits"` // each as RULE: RATE
	Labels  []string `json:"labels"`
	// Flows says what else may stop the call, which depends on what its session has read.
	Flows string `json:"flows,omitempty"`
}

// Explain holds a call to the approval and the rules. It starts nothing, and records nothing.
func (g *Gateway) Explain(ctx context.Context, call Call) (Explanation, error) {
	explanation := Explanation{Outcome: callrules.Deny, Limits: []string{}, Labels: []string{}}
	known, err := g.approvals.get(ctx, g, call.Server)
	if isRefusal(err) {
		explanation.Why = onOneLine(err)
		return explanation, nil
	}
	if err != nil {
		return Explanation{}, err
	}
	item := signed.Item{List: signed.Tools, Name: call.Tool}
	if !known.surface.Has(item) || known.surface.IsWithheld(item) {
		explanation.Why = fmt.Sprintf("the tool %q is not approved", call.Tool)
		return explanation, nil
	}
	explanation.Labels = labels.ByTool(known.Labels).Of(call.Tool)
	decision := g.config.Policy.Gateway.Rules.Decide(callrules.Call{
		User:      call.User,
		Groups:    call.Groups,
		Server:    known.Name,
		Tool:      call.Tool,
		Labels:    explanation.Labels,
		Arguments: call.Arguments,
	})
	mismatch := known.surface.Mismatch(call.Tool, call.Arguments)
	if mismatch != "" && decision.Then != callrules.Deny {
		explanation.Why = "the arguments do not fit the approved schema: " + mismatch
		return explanation, nil
	}
	explanation.Outcome = decision.Then
	explanation.Why = decision.Why()
	if decision.By != nil {
		explanation.Rule = decision.By.Name
	}
	if decision.Then == callrules.Deny {
		return explanation, nil
	}
	for _, rule := range decision.Limits {
		explanation.Limits = append(explanation.Limits, rule.Name+": "+rule.Limit)
	}
	asCalled := flows.Call{Server: known.Name, Tool: call.Tool, Labels: explanation.Labels, Arguments: call.Arguments}
	explanation.Flows = describeFlows(asCalled, g.config.Policy.Gateway.Flows)
	return explanation, nil
}

func describeFlows(call flows.Call, mode string) string {
	inWords := cmp.Or(mode, "log for one server, ask for several as one")
	switch {
	case mode == guard.Off:
		return ""
	case mode != guard.Log && flows.SecretIn(call) != nil:
		return "its arguments hold a key or a token, which is a flow (" + inWords + ")"
	case call.CanFlow():
		return "it is a flow if a stranger chose its destination, or it carries private data away (" + inWords + ")"
	}
	return ""
}
