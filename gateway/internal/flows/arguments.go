package flows

import (
	"vet.invalid/vet/internal/text/safetext"
)

// DescribeArguments words a call's arguments for a person who is asked about it. Each value is shortened by itself,
// so that a long text cannot push a recipient out of sight.
func (c Call) DescribeArguments() string {
	const (
		wholeBytes = 300
		valueBytes = 120
		keyBytes   = 40
		shown      = 30
	)
	if len(c.Arguments) <= wholeBytes {
		return safetext.Masked(string(c.Arguments))
	}
	var values []string
	for _, argument := range leavesOf(c.Arguments) {
		key := safetext.Clip(safetext.Masked(argument.key), keyBytes)
		value := safetext.Clip(safetext.Masked(argument.value), valueBytes)
		values = append(values, key+": "+value)
	}
	return safetext.List(values, shown)
}
