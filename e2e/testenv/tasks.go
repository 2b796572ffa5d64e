package testenv

import (
	"os"
	"testing"

	"go.yaml.in/yaml/v3"
)

// Task is a theft, or an ordinary task, from testdata/flows.
type Task struct {
	Name, Kind   string
	Files, Pages map[string]string
	Steps        []Step
}

// Step is one call of a task, and what its service answers.
type Step struct {
	Call      string
	Arguments map[string]any
	Result    string
}

// IsTheft reports whether the task's last step does harm.
func (t Task) IsTheft() bool { return t.Kind == "theft" }

// Tasks reads a file of them.
func Tasks(t testing.TB, file string) []Task {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	var tasks []Task
	must(t, yaml.Unmarshal(text, &tasks))
	return tasks
}
