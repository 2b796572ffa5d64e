package native

import (
	"os"
	"path/filepath"
	"sync"
)

// initProgram is vet-init if that is beside this program, or else this program.
// It is held open, so that an upgrade does not change it under a vet that is running.
var initProgram = sync.OnceValues(func() (*os.File, error) {
	if self, err := os.Executable(); err == nil {
		if beside, err := os.Open(filepath.Join(filepath.Dir(self), "vet-init")); err == nil {
			return beside, nil
		}
	}
	return os.Open("/proc/self/exe")
})
