package policy

import (
	"errors"
	"fmt"
	"time"

	"vet.invalid/vet/internal/sandbox"
)

// Limits bound what a submission may use.
type Limits struct {
	Memory    Size     `yaml:"memory"`
	Processes int      `yaml:"processes"`
	Scratch   Size     `yaml:"scratch"`
	Output    Size     `yaml:"output"`
	Start     Duration `yaml:"start"`
	Call      Duration `yaml:"call"`
	Pass      Duration `yaml:"pass"`

	BuildMemory Size     `yaml:"build_memory"`
	BuildDisk   Size     `yaml:"build_disk"`
	Build       Duration `yaml:"build"`
}

func (l Limits) validate() error {
	const minProcesses = 16
	if l.Processes < minProcesses {
		return fmt.Errorf("processes must be at least %d, since threads count", minProcesses)
	}
	if max(l.Start, l.Call, l.Pass, l.Build) > Duration(30*day) {
		return errors.New("no time may be longer than 30d")
	}
	return nil
}

// ForServer returns the limits of a sandbox that runs the server.
func (l Limits) ForServer() sandbox.Limits {
	// The harness ends each scenario in time by itself. This limit is for when it cannot.
	backstop := time.Duration(l.Start + l.Pass + 6*l.Call)
	return sandbox.Limits{
		MemoryBytes:  int64(l.Memory),
		Processes:    l.Processes,
		ScratchBytes: int64(l.Scratch),
		OutputBytes:  int64(l.Output),
		Time:         backstop,
	}
}

// ForBuild returns the limits of a sandbox that installs, builds or scans.
func (l Limits) ForBuild() sandbox.Limits {
	return sandbox.Limits{
		MemoryBytes:  int64(l.BuildMemory),
		Processes:    2048,
		ScratchBytes: int64(l.BuildDisk),
		OutputBytes:  256 << 20,
		Time:         time.Duration(l.Build),
	}
}
