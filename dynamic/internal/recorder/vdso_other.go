//go:build !amd64

package recorder

// clockFunctions is empty for this processor, so each program's vDSO is hidden from its start.
var clockFunctions map[string][]byte
