package toolschema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"vet.invalid/vet/internal/text/jsonsize"
)

var (
	// The time to compile a schema grows with the square of its parts.
	schemaLimits = jsonsize.Limits{Depth: 200, Values: 30_000}
	valueLimits  = jsonsize.Limits{Depth: 200, Values: 500_000}
)

// decode reads JSON as the validator needs it, unless that would take too much memory or time.
func decode(text []byte, limits jsonsize.Limits) (any, error) {
	if err := limits.Check(text); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooComplex, err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	if hasHugeNumber(value) {
		return nil, fmt.Errorf("%w: it has a number of over %d digits", ErrTooComplex, maxDigits)
	}
	return value, nil
}

// maxDigits bounds a number, since the validator works it out in full: 1e999999 has a million.
const maxDigits = 1000

var hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9]\d{3}`)

func hasHugeNumber(value any) bool {
	switch value := value.(type) {
	case json.Number:
		return len(value) > maxDigits || hugeExponent.MatchString(string(value))
	case []any:
		return slices.ContainsFunc(value, hasHugeNumber)
	case map[string]any:
		for _, member := range value {
			if hasHugeNumber(member) {
				return true
			}
		}
	}
	return false
}
