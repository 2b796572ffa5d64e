package pyproject

import (
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestWhichExtrasAFailureCallsFor(t *testing.T) {
	const metadata Metadata = `Name: Notes_MCP
Requires-Dist: click
Requires-Dist: mcp>=1; extra == "all"
Requires-Dist: PyYAML; extra == "all"
Requires-Dist: python-docx; extra == "all"
Requires-Dist: mcp>=1; extra == "server"
Requires-Dist: pillow; extra == "images"
Requires-Dist: pytest; extra == "dev"

For work on it: pip install notes-mcp[dev]. Else: pip install other[all] "notes-mcp[images, server]".
`
	for output, want := range map[string]string{
		"ModuleNotFoundError: No module named 'mcp.server'": "server",
		"No module named 'yaml'":                            "all",
		"No module named 'docx'":                            "all",
		"No module named 'PIL'":                             "images server",
		"Run: pip install 'notes_mcp[images]'":              "images",
		"Run: pip install notes-mcp[unknown] other[server]": "",
		"KeyError: 'NOTES_URL'":                             "",
	} {
		pintest.Equal(t, output, strings.Join(metadata.ExtrasFor(output), " "), want)
	}
}
