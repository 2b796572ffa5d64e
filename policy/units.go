package policy

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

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

// UnmarshalYAML demands a unit, and refuses zero.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	if err := (*Wait)(d).UnmarshalYAML(node); err != nil {
		return err
	}
	if *d == 0 {
		return fmt.Errorf("line %d: this length of time cannot be zero", node.Line)
	}
	return nil
}

// Duration returns d as a time.Duration.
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

// ParseWait is time.ParseDuration for a length of up to 100 years. It also reads days, as in "7d".
func ParseWait(text string) (time.Duration, error) {
	const longest = 100 * 365 * day
	duration, err := time.ParseDuration(text)
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		duration, err = time.ParseDuration(days + "h")
		duration = min(duration, longest/24+1) * 24 // bounded first, so that it cannot overflow
	}
	if err != nil || duration < 0 || duration > longest {
		return 0, fmt.Errorf("%q is not a length of time, such as 30s, 2m or 7d", text)
	}
	return duration, nil
}
