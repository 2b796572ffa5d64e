package box

import (
	"math"
	"testing"
	"time"

	"vet.invalid/vet/internal/sandbox"
)

func TestOnlyAServedSandboxWithMemoryToSpareIsCheckedLessOften(t *testing.T) {
	for limits, want := range map[sandbox.Limits]time.Duration{
		{Time: time.Hour, MemoryBytes: 8 << 30}:      pollInterval,
		{Time: math.MaxInt64, MemoryBytes: 64 << 20}: pollInterval,
		{Time: math.MaxInt64, MemoryBytes: 1 << 30}:  256 * time.Millisecond,
		{Time: math.MaxInt64, MemoryBytes: 8 << 30}:  longestPollInterval,
	} {
		if got := pollIntervalFor(limits); got != want {
			t.Errorf("%+v: got %s, want %s", limits, got, want)
		}
	}
}
