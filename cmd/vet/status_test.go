package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func TestAnErrorIsPrintedAndGivesItsStatus(t *testing.T) {
	for _, c := range []struct {
		err     error
		want    exitStatus
		printed string
	}{
		{nil, exitPass, ""},
		{exitReview, exitReview, ""},
		{errors.New("broken"), exitFailed, "vet: broken\n"},
		{fmt.Errorf("run: %w", registry.NewRefusal("revoked")), exitRefused, "vet: run: revoked\n"},
		{fmt.Errorf("scan: %w", context.Canceled), exitFailed, "vet: interrupted; nothing was signed\n"},
		{errors.New("a\nvet: b\n  | c\n  next: d\n"), exitFailed, "vet: a\n  | vet: b\n  | c\n  next: d\n"},
		{errors.New("a\x1b[2J"), exitFailed, "vet: a<U+001B>[2J\n"},
	} {
		var stderr strings.Builder
		if got := reportError(&stderr, c.err); got != c.want || stderr.String() != c.printed {
			t.Errorf("%v: got %d and %q, want %d and %q", c.err, got, stderr.String(), c.want, c.printed)
		}
	}
}

func TestFailOnDecidesWhetherAReviewFails(t *testing.T) {
	for _, c := range []struct {
		failOn  string
		verdict reports.Verdict
		want    exitStatus
	}{
		{"review", reports.Pass, exitPass},
		{"review", reports.Review, exitReview},
		{"review", reports.Reject, exitRefused},
		{"reject", reports.Review, exitPass},
		{"reject", reports.Reject, exitRefused},
	} {
		b := &batch{failOn: c.failOn}
		if got := b.statusOf(c.verdict); got != c.want {
			t.Errorf("%s with --fail-on %s: got %d, want %d", c.verdict, c.failOn, got, c.want)
		}
	}
}

func TestARescanEndsWithItsGravestResult(t *testing.T) {
	type results = []reports.RescanResult
	problems := []string{"no answer"}
	for _, c := range []struct {
		summary reports.Rescan
		want    exitStatus
	}{
		{reports.Rescan{Results: results{{}}}, exitPass},
		{reports.Rescan{Errors: problems}, exitFailed},
		{reports.Rescan{Results: results{{Errors: problems}, {}}}, exitFailed},
		{reports.Rescan{Results: results{{NeedsPerson: true}, {Errors: problems}}, Errors: problems}, exitReview},
		{reports.Rescan{Results: results{{Revoked: true, NeedsPerson: true}, {NeedsPerson: true}}}, exitRefused},
	} {
		if got := rescanStatus(&c.summary); got != c.want {
			t.Errorf("%+v: got %d, want %d", c.summary, got, c.want)
		}
	}
}
