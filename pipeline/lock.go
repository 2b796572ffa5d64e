package pipeline

import (
	"fmt"
	"os"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/pipeline/internal/changes"
	"vet.invalid/vet/reports"
)

// LockUse says what a submission does with its folder's vet.lock.
type LockUse int

// The uses of a lock.
const (
	CheckLock   LockUse = iota // check it, if there is one
	RequireLock                // check it, and fail if there is none
	WriteLock
	IgnoreLock
)

// readLock returns the lock that a submission is to be checked against, or nil.
func readLock(s submission) (*pinning.Lock, error) {
	info, err := os.Stat(s.Target)
	exists := err == nil
	if !exists || !info.IsDir() {
		// A path that does not exist is left to pinning, which has the better message for it.
		isFileOrPackage := exists || strings.Contains(s.Target, ":")
		if isFileOrPackage && (s.Lock == RequireLock || s.Lock == WriteLock) {
			return nil, fmt.Errorf("%s is not a folder, so it cannot have a %s\n"+
				"  next: make one, with a vet.yaml whose source is the package", s.shownTarget, pinning.LockName)
		}
		return nil, nil
	}
	if s.Lock == WriteLock || s.Lock == IgnoreLock {
		return nil, nil
	}
	lock, err := pinning.ReadLock(s.Target)
	if err != nil {
		return nil, err
	}
	if lock == nil && s.Lock == RequireLock {
		return nil, fmt.Errorf("%s has no %s\n  next: vet lock %s",
			s.Target, pinning.LockName, safetext.ShellWords(s.Target))
	}
	return lock, nil
}

// settleLock writes the folder's lock if that was asked for. Otherwise it adds a finding to the report if the lock
// is stale, and reports whether it is.
func settleLock(s submission, examined examination) (stale bool, err error) {
	report := examined.report
	actual := pinning.LockOf(report, examined.pinned.Manifest.Source)
	actual.Keep(examined.pinned.Kept())
	if s.Lock == WriteLock && report.Digests.Surface != "" {
		return false, actual.Write(s.Target)
	}
	if s.lock == nil {
		return false, nil
	}
	findings := s.lock.Check(actual)
	for _, finding := range findings {
		finding.Evidence = surfaceChanges(s.lock, actual)
		report.Findings = append(report.Findings, finding)
	}
	return len(findings) > 0, nil
}

// surfaceChanges returns the first few ways in which a server's surface differs from its lock's.
func surfaceChanges(locked, actual *pinning.Lock) []reports.Step {
	const shown = 8
	if actual.Digests.Surface == "" {
		return nil // the server did not start
	}
	changed := changes.Surfaces(locked.Surface, actual.Surface)
	var steps []reports.Step
	for _, change := range changed[:min(len(changed), shown)] {
		steps = append(steps, reports.Step{Action: change.Kind, Object: change.Message})
	}
	return steps
}
