package build

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestLanguage(t *testing.T) {
	const withProgram = `{"bin": "cli.js"}`
	tests := []struct {
		files   pintest.Files
		command string
		want    language
	}{
		{pintest.Files{"README.md": ""}, "", noLanguage},
		{pintest.Files{"src/index.ts": ""}, "", nodeLanguage},
		{pintest.Files{"package.json": "{}", "tool.py": ""}, "", nodeLanguage},
		{pintest.Files{"package.json": "{}", "server.py": ""}, "", pythonLanguage},
		{pintest.Files{"package.json": withProgram, "server.py": ""}, "", nodeLanguage},
		{pintest.Files{"package.json": withProgram, "go.mod": ""}, "", goLanguage},
		{pintest.Files{"go.mod": ""}, "/usr/bin/python3.12 a.py", pythonLanguage},
		{pintest.Files{"main.go": ""}, "./server", goLanguage},
	}
	for _, test := range tests {
		got := appWith(t, test.files).language(strings.Fields(test.command))
		pintest.Equal(t, fmt.Sprint(test.files, test.command), got, test.want)
	}
}

func TestChooseProgram(t *testing.T) {
	for programs, want := range map[string]string{
		"":                               "",
		"notes-mcp Acme_Notes_MCP":       "Acme_Notes_MCP",
		"mcp-server-stdio notes-mcp":     "notes-mcp",
		"mcp-server notes-stdio":         "notes-stdio",
		"notes-server mcp-tool-of-notes": "mcp-tool-of-notes",
		"cli notes-server":               "notes-server",
		"migrate run cli":                "cli",
	} {
		pintest.Equal(t, programs, chooseProgram(strings.Fields(programs), "acme-notes-mcp"), want)
	}
}

func TestCheckWasmModule(t *testing.T) {
	for content, want := range map[string]string{
		"\x00asm\x01\x00\x00\x00": "",
		"\x00asm\x0d\x00\x01\x00": "is a WebAssembly component",
		"(module)":                "is not a WebAssembly module",
	} {
		pintest.Fails(t, content, appWith(t, pintest.Files{"a.wasm": content}).checkWasmModule("a.wasm"), want)
	}
}
