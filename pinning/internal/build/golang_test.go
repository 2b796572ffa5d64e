package build

import (
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/reports"
)

func TestWhatAManifestsCommandMeansForGo(t *testing.T) {
	tests := []struct{ declared, pattern, command, output string }{
		{"", "./...", "/app/.bin/server", ".bin/server"},
		{"go run ./cmd/notes --stdio", "./cmd/notes", "/app/.bin/server --stdio", ".bin/server"},
		{"go run cmd/a.go cmd/b.go -v", "./cmd", "/app/.bin/server -v", ".bin/server"},
		{"./bin/notes -v", "./...", "/app/bin/notes -v", "bin/notes"},
		{"sh start.sh", "./...", "sh start.sh", ".bin/server"},
		{"../notes", "./...", "../notes", ".bin/server"},
	}
	for _, test := range tests {
		declared := strings.Fields(test.declared)
		command, output := goCommand(declared)
		got := []string{mainPackagePattern(declared), strings.Join(command, " "), output}
		pintest.Equal(t, test.declared, got, []string{test.pattern, test.command, test.output})
	}
}

func TestModuleName(t *testing.T) {
	for modulePath, want := range map[string]string{"a.test/notes": "notes", "a.test/notes/v2": "notes", "": ""} {
		pintest.Equal(t, modulePath, moduleName(modulePath), want)
	}
}

func TestParseImports(t *testing.T) {
	standard, dependencies := parseImports("net/http\na.test/own   .\na.test/b v1.0.0 h1:x= .\na.test/c v2.0.0  .\n")
	pintest.Equal(t, "standard", standard, []string{"net/http"})
	pintest.Equal(t, "dependencies", dependencies, []reports.Package{
		{Ecosystem: reports.Go, Name: "a.test/b", Version: "v1.0.0", Hash: "h1:x="},
		{Ecosystem: reports.Go, Name: "a.test/c", Version: "v2.0.0"},
	})
}
