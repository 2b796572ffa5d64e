// Package draft writes what a run showed as a commented vet.yaml, for the author to edit.
package draft

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Manifest returns the text of a vet.yaml for a report. source is empty if the code lies beside the file.
func Manifest(report *reports.Report, source string, command []string) string {
	out := &writer{}
	out.comment("How vet starts this server. The file can ask for rights; only an admin grants them.")
	for _, inferred := range report.Launch.Inferred {
		out.comment("Inferred: " + inferred)
	}
	out.value("", "schema", manifest.Schema)
	out.value("", "name", report.Name)
	out.comment("owner: who answers for it")
	if source != "" {
		out.section("Where the code comes from.")
		out.value("", "source", source)
	}
	if len(command) > 0 {
		out.section("Without this line, vet takes the command from the package:")
		out.value("# ", "command", command)
	}
	out.section("Arguments for the server. /workspace is the folder that vet offers it.")
	out.value("", "args", append([]string{}, report.Launch.Args...))
	out.variables(report.Launch.Env)
	out.examples(report.Coverage.PerTool)
	out.permissions(report.Permissions)
	return out.String()
}

type writer struct{ strings.Builder }

func (w *writer) comment(text string) { fmt.Fprintf(w, "# %s\n", safetext.Line(text)) }

func (w *writer) section(heading string) {
	w.WriteString("\n")
	w.comment(heading)
}

// value writes a key with its value as JSON. JSON is YAML, and gives a server's text no way to become a key.
func (w *writer) value(prefix, key string, value any) {
	text, _ := json.Marshal(value) // it is only ever given strings
	fmt.Fprintf(w, "%s%s: %s\n", prefix, key, text)
}

func (w *writer) variables(env map[string]string) {
	w.section("Variables. A secret gets a stand-in under vetting; never write a real one here.")
	if len(env) == 0 {
		w.WriteString("env: {}\n")
		return
	}
	w.WriteString("env:\n")
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if env[name] == "${"+name+"}" {
			fmt.Fprintf(w, "  %s: {secret: true}\n", name)
		} else {
			w.value("  ", name, env[name])
		}
	}
}

// examples writes a commented-out example for each tool that refused all of vet's arguments.
func (w *writer) examples(tools []reports.ToolCoverage) {
	heading := "\n# vet found no arguments that these tools accept. Give it some:\n# examples:\n"
	for _, tool := range tools {
		if tool.Outcome == reports.ToolFailed {
			fmt.Fprintf(w, "%s#   - tool: %+q\n#     arguments: {}\n", heading, tool.Name)
			heading = ""
		}
	}
}

func (w *writer) permissions(rights reports.Permissions) {
	if rights.Empty() {
		return
	}
	w.section("The least rights that explain what vet saw.")
	w.WriteString("permissions:\n")
	w.rights("network", rights.Network)
	w.rights("read", rights.Read)
	w.rights("write", rights.Write)
	w.rights("exec", rights.Exec)
	w.rights("env", rights.Env)
}

func (w *writer) rights(kind string, values []string) {
	if len(values) > 0 {
		w.value("  ", kind, values)
	}
}
