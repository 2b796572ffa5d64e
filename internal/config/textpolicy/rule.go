package textpolicy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The places to which a rule can apply.
const (
	Definitions = "definitions" // all that a server advertises, and a skill's text
	Results     = "results"
)

// Rule is a company's own rule. It is applied to one sentence at a time.
type Rule struct {
	ID       string   `yaml:"id"`
	Severity string   `yaml:"severity"`
	Message  string   `yaml:"message"`
	Match    string   `yaml:"match"`  // a regular expression, in which case does not count
	Unless   string   `yaml:"unless"` // another, which clears the sentence
	In       []string `yaml:"in"`
	Flags    []string `yaml:"flags"`  // texts that it must find
	Passes   []string `yaml:"passes"` // texts that it must leave alone

	match, unless *regexp.Regexp
}

var severities = []string{"info", "low", "medium", "high", "critical"}

var ruleID = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,59}$`)

// prepare checks a rule, fills in its defaults, and compiles it.
func (r *Rule) prepare() (err error) {
	if !ruleID.MatchString(r.ID) {
		return fmt.Errorf("id must be small letters, digits and hyphens, not %q", r.ID)
	}
	r.Severity = strings.ToLower(r.Severity)
	if r.Severity == "" {
		r.Severity = "medium"
	}
	if !slices.Contains(severities, r.Severity) {
		return fmt.Errorf("severity: %q is not one of %s", r.Severity, strings.Join(severities, ", "))
	}
	if len(r.In) == 0 {
		r.In = []string{Definitions}
	}
	for _, place := range r.In {
		if place != Definitions && place != Results {
			return fmt.Errorf("in: %q is neither definitions nor results", place)
		}
	}
	if r.match, err = compile(r.Match); err != nil {
		return fmt.Errorf("match: %w", err)
	}
	if r.Unless == "" {
		return nil
	}
	if r.unless, err = compile(r.Unless); err != nil {
		return fmt.Errorf("unless: %w", err)
	}
	return nil
}

// compile takes an expression as YAML gives it, which for a block is with a line break at its end.
func compile(written string) (*regexp.Regexp, error) {
	if strings.Contains(written, "\b") {
		return nil, errors.New(`in double quotes, YAML reads \b as a backspace; use single quotes`)
	}
	written = strings.TrimRight(written, "\r\n")
	if _, err := regexp.Compile(written); err != nil { // so that the error quotes only what was written
		return nil, err
	}
	expression := regexp.MustCompile("(?i)" + written)
	if expression.MatchString("") {
		return nil, errors.New("it is missing, or matches any text")
	}
	return expression, nil
}

// AppliesTo reports whether the rule is for a place.
func (r Rule) AppliesTo(place string) bool { return slices.Contains(r.In, place) }

// Finds reports whether a sentence breaks the rule. The section must have been prepared.
func (r Rule) Finds(sentence string) bool {
	return r.match.MatchString(sentence) && (r.unless == nil || !r.unless.MatchString(sentence))
}
