package callrules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
)

// Call is what a condition can ask about.
type Call struct {
	User      string
	Groups    []string
	Server    string
	Tool      string // empty for a prompt or a resource
	Labels    []string
	Arguments []byte // a JSON object, or nothing
}

// Decision is what the rules make of a call.
type Decision struct {
	Then string
	By   *Rule // nil if no rule decides, and the call is allowed
	// Failure is why By's condition could not be worked out. The call is then denied.
	Failure error
	// Limits are the rules whose rates the call counts against.
	Limits []*Rule
}

// Why says for a person which rule decided.
func (d Decision) Why() string {
	switch {
	case d.By == nil:
		return "no rule decides on it"
	case d.Failure != nil:
		return fmt.Sprintf("the rule %q cannot be worked out for this call: %v", d.By.Name, d.Failure)
	}
	return fmt.Sprintf("the rule %q says: %s", d.By.Name, cmp.Or(d.By.Reason, d.Then+" when "+d.By.When))
}

// Decide returns what the first rule that matches and has a Then says, and each limit that matches.
func (rules Rules) Decide(call Call) Decision {
	decision := Decision{Then: Allow}
	if len(rules) == 0 {
		return decision
	}
	variables := call.variables()
	for i := range rules {
		rule := &rules[i]
		if decision.By != nil && rule.Limit == "" {
			continue
		}
		matches, err := rule.matches(variables)
		if err != nil {
			return Decision{Then: Deny, By: rule, Failure: err}
		}
		if matches && rule.Limit != "" {
			decision.Limits = append(decision.Limits, rule)
		}
		if matches && rule.Then != "" && decision.By == nil {
			decision.Then = rule.Then
			decision.By = rule
		}
	}
	return decision
}

// DenialOfTool returns the decision that denies a person a tool whatever its arguments, if there is one.
func (rules Rules) DenialOfTool(call Call) (denial Decision, isDenied bool) {
	return rules.denialWhatever(call, "arguments")
}

// DenialOfServer returns the decision that denies a person every call to a server, if there is one.
func (rules Rules) DenialOfServer(call Call) (denial Decision, isDenied bool) {
	return rules.denialWhatever(call, "arguments", "tool", "labels")
}

func (rules Rules) denialWhatever(call Call, unknown ...string) (denial Decision, isDenied bool) {
	if len(rules) == 0 {
		return Decision{}, false
	}
	var patterns []*cel.AttributePatternType
	for _, variable := range unknown {
		patterns = append(patterns, cel.AttributePattern(variable))
	}
	variables, err := cel.PartialVars(call.variables(), patterns...)
	if err != nil {
		return Decision{}, false // each call is still decided by itself
	}
	for i := range rules {
		rule := &rules[i]
		matches, err := rule.matches(variables)
		mayMatch := matches || err != nil
		if mayMatch && (rule.Then == Allow || rule.Then == Ask) {
			break
		}
		if matches && rule.Then == Deny {
			return Decision{Then: Deny, By: rule}, true
		}
	}
	return Decision{}, false
}

func (c Call) variables() map[string]any {
	arguments := func() any {
		decoded := map[string]any{}
		if err := json.Unmarshal(c.Arguments, &decoded); err != nil && len(c.Arguments) > 0 {
			return types.NewErr("the arguments cannot be read")
		}
		return decoded
	}
	return map[string]any{
		"user":      c.User,
		"groups":    c.Groups,
		"server":    c.Server,
		"tool":      c.Tool,
		"labels":    c.Labels,
		"arguments": arguments,
	}
}

func (r *Rule) matches(variables any) (bool, error) {
	if r.condition == nil {
		return false, errors.New("the policy was not validated")
	}
	value, _, err := r.condition.Eval(variables)
	if err != nil {
		return false, err
	}
	isTrue, isBool := value.Value().(bool)
	if !isBool {
		return false, errors.New("it gives neither true nor false")
	}
	return isTrue, nil
}
