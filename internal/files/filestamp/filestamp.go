// Package filestamp tells cheaply that files are as they were when they were last checked in full.
// It goes by each one's change time, which the kernel sets and no ordinary program can set back.
package filestamp

import (
	"bytes"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/files/atomicfile"
)

// File is the path of a stamp.
type File string

// Write records the present state of some files or trees in the stamp.
func (f File) Write(paths ...string) error {
	state, err := stateOf(paths)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(string(f), filepath.Dir(string(f)), bytes.NewReader(state))
}

// Holds reports whether the stamp was written for these paths, and nothing has touched them since.
func (f File) Holds(paths ...string) bool {
	noted, err := os.ReadFile(string(f))
	if err != nil {
		return false
	}
	state, err := stateOf(paths)
	return err == nil && bytes.Equal(noted, state)
}
