package pinning

import (
	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/reports"
)

// LockName is the name of the lock, in the folder that is submitted.
const LockName = lockfile.Name

// Lock is a vet.lock: the dependencies and the surface that a folder is expected to give.
type Lock = lockfile.Lock

// ReadLock returns the lock in a folder, or nil if it has none.
func ReadLock(dir string) (*Lock, error) { return lockfile.Read(dir) }

// LockOf returns the lock that describes a report. target is the source that vet.yaml names, if any.
func LockOf(report *reports.Report, target string) *Lock { return lockfile.Of(report, target) }
