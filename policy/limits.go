package policy

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"vet.invalid/vet/internal/sandbox"
)

const minProcesses = 16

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

// ForServer returns the limits of a sandbox that runs the server.
func (l Limits) ForServer() sandbox.Limits {
	// The harness winds a pass down by itself; this is for when it cannot.
	backstop := time.Duration(l.Start + l.Pass + 6*l.Call)
	return sandbox.Limits{
		MemoryBytes: int64(l.Memory), Processes: l.Processes, ScratchBytes: int64(l.Scratch), OutputBytes: int64(l.Output), Time: backstop,
	}
}

// ForBuild returns the limits of a sandbox that installs, builds or scans.
func (l Limits) ForBuild() sandbox.Limits {
	const processes, output = 2048, 256 << 20
	return sandbox.Limits{
		MemoryBytes: int64(l.BuildMemory), Processes: processes, ScratchBytes: int64(l.BuildDisk), OutputBytes: output, Time: time.Duration(l.Build),
	}
}

// Size is a number of bytes, written as "512MiB" or "2 GB".
type Size int64

// UnmarshalYAML refuses sizes so small that a unit must have been forgotten.
func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	bytes, err := humanize.ParseBytes(node.Value)
	if err != nil || bytes < 64<<10 || bytes > 1<<50 {
		return fmt.Errorf("line %d: %q is not a size of 64KiB or more, such as 512MiB", node.Line, node.Value)
	}
	*s = Size(bytes)
	return nil
}

// Duration is a length of time, written as "30s" or "2m".
type Duration time.Duration

// UnmarshalYAML demands a unit.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	if err := (*Wait)(d).UnmarshalYAML(node); err != nil || *d > 0 {
		return err
	}
	return fmt.Errorf("line %d: this length of time cannot be zero", node.Line)
}

// Duration returns it as the time package has it.
func (d Duration) Duration() time.Duration { return time.Duration(d) }

const day = 24 * time.Hour

// Wait is a Duration that may be zero.
type Wait time.Duration

// UnmarshalYAML implements yaml.Unmarshaler.
func (w *Wait) UnmarshalYAML(node *yaml.Node) error {
	duration, err := ParseWait(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	*w = Wait(duration)
	return nil
}

// ParseWait also reads days, as in "7d".
func ParseWait(text string) (time.Duration, error) {
	const longest = 100 * 365 * day
	duration, err := time.ParseDuration(text)
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		duration, err = time.ParseDuration(days + "h")
		duration = min(duration, longest/24+1) * 24
	}
	if err != nil || duration < 0 || duration > longest {
		return 0, fmt.Errorf("%q is not a length of time, such as 30s, 2m or 7d", text)
	}
	return duration, nil
}
