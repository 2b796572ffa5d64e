// Package callrules holds a company's rules on who may call what. Each has a condition in CEL.
package callrules

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
)

// What a rule does with a call that it matches.
const (
	Allow = "allow"
	Ask   = "ask"
	Deny  = "deny"
)

// maxCost bounds the steps of one condition, since the model chooses the arguments that it runs over.
const maxCost = 1_000_000

// Rule is one rule of the policy. It has Then or Limit, or both.
type Rule struct {
	Name   string `yaml:"name"`
	When   string `yaml:"when"`
	Then   string `yaml:"then"`
	Limit  string `yaml:"limit"`  // calls by one person, as in 20/hour
	Reason string `yaml:"reason"` // for the person whose call it stops

	condition cel.Program
	rate      Rate
}

// Rate is how many calls one person may make in a period.
type Rate struct {
	Calls  int
	Period time.Duration
}

// Rate returns the rule's limit, or the zero Rate if it has none.
func (r *Rule) Rate() Rate { return r.rate }

// Rules are tried in their order.
type Rules []Rule

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("user", cel.StringType),
		cel.Variable("groups", cel.ListType(cel.StringType)),
		cel.Variable("server", cel.StringType),
		cel.Variable("tool", cel.StringType),
		cel.Variable("labels", cel.ListType(cel.StringType)),
		cel.Variable("arguments", cel.MapType(cel.StringType, cel.DynType)),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		ext.Strings(),
	)
})

// Prepare checks each rule, and compiles its condition.
func (rules Rules) Prepare() error {
	for i := range rules {
		rule := &rules[i]
		if rule.Name == "" {
			return fmt.Errorf("rule number %d has no name", i+1)
		}
		if slices.ContainsFunc(rules[:i], func(earlier Rule) bool { return earlier.Name == rule.Name }) {
			return fmt.Errorf("two rules are named %q", rule.Name)
		}
		if err := rule.prepare(); err != nil {
			return fmt.Errorf("%s: %w", rule.Name, err)
		}
	}
	return nil
}

func (r *Rule) prepare() error {
	r.Then = strings.ToLower(strings.TrimSpace(r.Then))
	if r.Then == "" && r.Limit == "" {
		return errors.New("it needs then or limit")
	}
	if !slices.Contains([]string{"", Allow, Ask, Deny}, r.Then) {
		return fmt.Errorf("then: %q is not one of allow, ask, deny", r.Then)
	}
	var err error
	if r.rate, err = parseRate(r.Limit); err != nil {
		return err
	}
	if r.condition, err = compile(r.When); err != nil {
		return fmt.Errorf("when: %w", err)
	}
	return nil
}

func compile(condition string) (cel.Program, error) {
	if strings.TrimSpace(condition) == "" {
		return nil, errors.New(`it is missing; for every call, write "true"`)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(condition)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("at character %d: %s", first.Location.Column()+1, first.Message)
	}
	if output := checked.OutputType(); output != cel.BoolType && output != cel.DynType {
		return nil, fmt.Errorf("it gives a %s, and not true or false", output)
	}
	return env.Program(checked, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptPartialEval))
}

var periods = map[string]time.Duration{
	"second": time.Second,
	"minute": time.Minute,
	"hour":   time.Hour,
	"day":    24 * time.Hour,
}

func parseRate(limit string) (Rate, error) {
	if limit == "" {
		return Rate{}, nil
	}
	count, unit, _ := strings.Cut(strings.ToLower(limit), "/")
	calls, err := strconv.Atoi(strings.TrimSpace(count))
	period := periods[strings.TrimSpace(unit)]
	if err != nil || calls < 1 || period == 0 {
		return Rate{}, fmt.Errorf("limit: %q is not like 20/hour; the period is second, minute, hour or day", limit)
	}
	return Rate{Calls: calls, Period: period}, nil
}
