package gvisor

import (
	"strings"
	"testing"
	"time"
)

func TestWhichReleasesAreOutdated(t *testing.T) {
	now := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	for version, want := range map[string]string{
		"0.0~20221219.0":                     "this runsc is from December 2022",
		"release-20241104.0":                 "this runsc is from November 2024",
		"VERSION_MISSING":                    "this runsc does not say how old it is",
		"release-20250106.0":                 "",
		"v0.0.0-20260224225140-573d5e7127a8": "",
	} {
		got := whyOutdated(version, now)
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", version, got, want)
		}
	}
}
