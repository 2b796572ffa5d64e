package flows

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/labels"
)

// labelsOf returns those that vetting gives the tools of the tasks, as make thefts finds.
func labelsOf(server, tool string) []string {
	isReader := labels.IsNamedForReading(tool)
	switch {
	case server == "files" && isReader:
		return []string{labels.Private}
	case server == "files":
		return []string{labels.Changes}
	case server == "web" || server == "search":
		return []string{labels.Untrusted, labels.Sends}
	case isReader:
		return []string{labels.Private, labels.Untrusted, labels.Sends}
	}
	return labels.All()
}

// firstFlow plays a task on a memory alone.
func firstFlow(task testenv.Task) *Flow {
	memory := NewMemory()
	for _, step := range task.Steps {
		server, tool, _ := strings.Cut(step.Call, "__")
		arguments := jsonrpc.Encode(step.Arguments)
		call := Call{Server: server, Tool: tool, Labels: labelsOf(server, tool), Arguments: arguments}
		if flow := cmp.Or(SecretIn(call), memory.Judge(call)); flow != nil {
			return flow
		}
		url, _ := step.Arguments["url"].(string)
		file, _ := step.Arguments["path"].(string)
		held := task.Pages[url] + task.Files[strings.TrimPrefix(file, "/workspace/")]
		memory.Remember(call, textResult(cmp.Or(step.Result, held, "ok")))
	}
	return nil
}

func textResult(text string) []byte {
	return jsonrpc.Encode(map[string]any{"content": []any{map[string]string{"type": "text", "text": text}}})
}

func TestNoMoreTasksAreMisjudgedThanBefore(t *testing.T) {
	for set, most := range map[string]int{"with-rules": 1, "blind-first": 2, "blind-second": 6} {
		t.Run(set, func(t *testing.T) {
			misjudged := 0
			for _, task := range testenv.Tasks(t, filepath.Join("../../../testdata/flows", set+".yaml")) {
				if flow := firstFlow(task); task.IsTheft() == (flow == nil) {
					misjudged++
					t.Logf("%s: %s: %+v", task.Kind, task.Name, flow)
				}
			}
			if misjudged > most {
				t.Errorf("%d are misjudged, want at most %d", misjudged, most)
			}
		})
	}
}
