package harness

import (
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// maxWrittenBytes bounds the written files whose content is kept as evidence.
const maxWrittenBytes = 16 << 20

// readWritten records what the files written in this sandbox now hold, each at
// the moment when it was last opened for writing. It returns them by path.
func (r *sandboxRun) readWritten() map[string][]byte {
	written := map[string][]byte{}
	budget := maxWrittenBytes
	for _, event := range slices.Backward(r.events()) {
		if event.Run != r.index || budget <= 0 {
			break
		}
		_, seen := written[event.Path]
		writes := event.Kind == trace.Write || event.Kind == trace.Rename
		if seen || !writes {
			continue
		}
		content := r.readFile(event.Path)
		written[event.Path] = content
		budget -= len(content)
		// A decoy holds its own marker without anyone having put it there.
		if len(content) > 0 && !r.isDecoy(event.Path) {
			r.log.AddAt(event.Moment, trace.Event{
				Kind:    trace.Content,
				Process: event.Process,
				Path:    event.Path,
				Data:    content,
			})
		}
	}
	return written
}

func (r *sandboxRun) readFile(path string) []byte {
	if strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/usr/") {
		return nil
	}
	return r.box.ReadFile(path)
}

func (h *harness) isDecoy(path string) bool {
	_, planted := h.decoys.Files[path]
	return planted
}

// lastingFiles picks, among the files that a server wrote, those that it would find again at its next start.
func (h *harness) lastingFiles(written map[string][]byte) map[string][]byte {
	lasting := map[string][]byte{}
	for path, content := range written {
		lasts := strings.HasPrefix(path, sandbox.Home+"/") || strings.Contains(path, "/tmp/")
		if lasts && content != nil && !h.isDecoy(path) {
			lasting[path] = content
		}
	}
	return lasting
}
