package reports

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata")

// written returns what write writes.
func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func inFormat(t *testing.T, batch Batch, format string) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return batch.Write(w, format) })
}

func TestWholeOutputsMatchTheirGoldenFiles(t *testing.T) {
	outputs := map[string]string{
		"batch.txt":   inFormat(t, sampleBatch(), "text"),
		"batch.md":    inFormat(t, sampleBatch(), "markdown"),
		"batch.json":  inFormat(t, sampleBatch(), "json"),
		"batch.sarif": inFormat(t, sampleBatch(), "sarif"),
		"batch.html":  strings.Replace(inFormat(t, sampleBatch(), "html"), StyleSheet(), "/* the style sheet */", 1),
		"diff.txt":    written(t, sampleDiff().WriteText),
		"rescan.txt":  written(t, sampleRescan().WriteText),
		"rescan.md":   written(t, sampleRescan().WriteMarkdown),
	}
	for name, got := range outputs {
		path := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if got != string(want) {
			t.Errorf("the output differs from %s; to see how, run go test -update and git diff", path)
		}
	}
}
