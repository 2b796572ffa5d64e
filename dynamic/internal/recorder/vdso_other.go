//go:build !amd64

package recorder

// newClockCode has no code for this processor, so each program's vDSO is hidden from its start.
func newClockCode(map[string]int64, int64) (clockCode, bool) { return clockCode{}, false }
