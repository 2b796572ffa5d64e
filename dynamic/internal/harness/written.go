package harness

import (
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
)

// maxWrittenBytes bounds the written files whose content is kept as evidence.
const maxWrittenBytes = 16 << 20

// readWritten records what the files written in this sandbox now hold, each at
// the moment when it was last opened for writing.
func (c *cell) readWritten() map[string][]byte {
	events, _ := c.log.Events()
	written, budget := map[string][]byte{}, maxWrittenBytes
	for i := len(events) - 1; i >= 0 && events[i].Run == c.run && budget > 0; i-- {
		event := events[i]
		if _, seen := written[event.Path]; seen || event.Kind != trace.Write && event.Kind != trace.Rename {
			continue
		}
		content := c.readFile(event.Path)
		written[event.Path], budget = content, budget-len(content)
		// A decoy holds its own mark without anyone having put it there.
		if _, planted := c.decoys.Files[event.Path]; len(content) > 0 && !planted {
			c.log.AddAt(event.Moment, trace.Event{Kind: trace.Content, Process: event.Process, Path: event.Path, Data: content})
		}
	}
	return written
}

func (c *cell) readFile(path string) []byte {
	if strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/usr/") {
		return nil
	}
	return c.box.ReadFile(path)
}
