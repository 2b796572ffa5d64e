package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// exitStatus is the same in every format. Returned as an error, it ends a command that has already said why.
type exitStatus int

const (
	exitPass exitStatus = iota
	exitRefused
	exitFailed
	exitReview
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// verdictStatus takes a verdict that it does not know for a failure, so that nothing but a pass ever exits with 0.
func verdictStatus(verdict reports.Verdict) exitStatus {
	switch verdict {
	case reports.Pass:
		return exitPass
	case reports.Review:
		return exitReview
	case reports.Reject:
		return exitRefused
	}
	return exitFailed
}

// gravest ranks a refusal over a need for a person, and that over a failure.
func gravest(statuses ...exitStatus) exitStatus {
	for _, status := range []exitStatus{exitRefused, exitReview, exitFailed} {
		if slices.Contains(statuses, status) {
			return status
		}
	}
	return exitPass
}

// reportError returns the exit status that err stands for. It prints err, unless that is nil or only a status.
func reportError(stderr io.Writer, err error) exitStatus {
	if err == nil {
		return exitPass
	}
	var status exitStatus
	if errors.As(err, &status) {
		return status
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; nothing was signed")
	}
	printError(stderr, err)
	if isRefusal(err) {
		return exitRefused
	}
	return exitFailed
}

func isRefusal(err error) bool {
	var refusal *registry.Refusal
	return errors.As(err, &refusal)
}

// printError escapes an error, which may quote a server, and indents its later lines.
func printError(stderr io.Writer, err error) {
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	fmt.Fprintln(stderr, safetext.Masked("vet: "+lines[0]))
	for _, line := range lines[1:] {
		isIndented := strings.HasPrefix(line, "  | ") || strings.HasPrefix(line, "  next: ")
		if !isIndented {
			line = "  | " + strings.TrimSpace(line)
		}
		fmt.Fprintln(stderr, safetext.Masked(line))
	}
}
