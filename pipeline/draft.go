package pipeline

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

// DraftManifest writes a commented manifest of what a run showed. source is empty if the code lies beside the manifest.
func DraftManifest(report *reports.Report, source string, command []string) string {
	var out strings.Builder
	comment := func(text string) { fmt.Fprintf(&out, "# %s\n", safetext.Line(text)) }
	// JSON is YAML, and leaves a server's text no way to become a key.
	value := func(indent, key string, v any) {
		text, _ := json.Marshal(v)
		fmt.Fprintf(&out, "%s%s: %s\n", indent, key, text)
	}
	section := func(text string) {
		out.WriteString("\n")
		comment(text)
	}
	comment("How vet starts this server. The file can ask for rights; only an admin grants them.")
	for _, inferred := range report.Launch.Inferred {
		comment("Inferred: " + inferred)
	}
	value("", "schema", manifest.Schema)
	value("", "name", report.Name)
	comment("owner: who answers for it")
	if source != "" {
		section("Where the code comes from.")
		value("", "source", source)
	}
	if len(command) > 0 {
		section("Without this line, vet takes the command from the package:")
		fmt.Fprint(&out, "# ")
		value("", "command", command)
	}
	section("Arguments for the server. /workspace is the folder that vet offers it.")
	value("", "args", append([]string{}, report.Launch.Args...))
	section("Variables. A secret gets a stand-in under vetting; never write a real one here.")
	if len(report.Launch.Env) == 0 {
		value("", "env", struct{}{})
	} else {
		out.WriteString("env:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(report.Launch.Env)) {
		if report.Launch.Env[name] == "${"+name+"}" {
			fmt.Fprintf(&out, "  %s: {secret: true}\n", name)
		} else {
			value("  ", name, report.Launch.Env[name])
		}
	}
	draftExamples(&out, report)
	if p := report.Permissions; !p.Empty() {
		section("The least rights that explain what vet saw.")
		out.WriteString("permissions:\n")
		for i, list := range [][]string{p.Network, p.Read, p.Write, p.Exec, p.Env} {
			if len(list) > 0 {
				value("  ", []string{"network", "read", "write", "exec", "env"}[i], list)
			}
		}
	}
	return out.String()
}

func draftExamples(out *strings.Builder, report *reports.Report) {
	heading := "\n# vet found no arguments that these tools accept. Give it some:\n# examples:\n"
	for _, tool := range report.Coverage.PerTool {
		if tool.Outcome == reports.ToolFailed {
			fmt.Fprintf(out, "%s#   - tool: %+q\n#     arguments: {}\n", heading, tool.Name)
			heading = ""
		}
	}
}
