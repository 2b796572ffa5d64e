package checkout

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// anchors are the files that can stand for a whole submission. The likeliest to be in a pull request come first.
var anchors = []string{
	"vet.lock", "vet.yaml", "vet.yml", "server.json", "package.json", "pyproject.toml", "go.mod",
	"server.js", "server.py", "main.py", "main.go",
}

// Locate returns a place in the checkout at which to show a finding. Most findings of a run have none of their own.
func Locate(report *reports.Report, finding *reports.Finding) reports.Location {
	target, _ := filepath.Abs(report.Target)
	info, err := os.Stat(target)
	if err != nil {
		return reports.Location{File: "vet.yaml"} // it is a package, which no file here names
	}
	if !info.IsDir() {
		return search(filepath.Dir(target), []string{filepath.Base(target)}, finding)
	}
	if own := finding.Location; own != nil && isOwnFile(target, own.File) {
		return reports.Location{File: checkoutPath(filepath.Join(target, own.File)), Line: own.Line}
	}
	names := slices.Clone(anchors)
	entries, _ := os.ReadDir(target)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return search(target, names, finding)
}

// isOwnFile reports whether a name is that of a plain file inside dir, and not of a dependency.
func isOwnFile(dir, name string) bool {
	return filepath.IsLocal(name) && !strings.Contains(name, "node_modules/") && isPlainFile(filepath.Join(dir, name))
}

func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// search looks in some files of a folder for a line that holds the finding's text, and then for one that names its
// tool. Failing both, it returns the first file.
func search(dir string, names []string, finding *reports.Finding) reports.Location {
	const maxSearched = 40
	var files []string
	for _, name := range names {
		if file := filepath.Join(dir, name); len(files) < maxSearched && isPlainFile(file) {
			files = append(files, file)
		}
	}
	for _, text := range soughtTexts(finding) {
		for _, file := range files {
			content, _ := textfile.Read(file)
			if at := bytes.Index(content, []byte(strings.TrimSuffix(text, "…"))); at >= 0 {
				return reports.Location{File: checkoutPath(file), Line: textfile.LineAt(content, at)}
			}
		}
	}
	if len(files) == 0 {
		return reports.Location{File: checkoutPath(filepath.Join(dir, "vet.yaml"))}
	}
	return reports.Location{File: checkoutPath(files[0])}
}

func soughtTexts(finding *reports.Finding) []string {
	var texts []string
	if finding.Quote != nil && finding.Quote.Text != "" {
		texts = append(texts, safetext.Clip(finding.Quote.Text, 40))
	}
	if finding.Tool != "" {
		texts = append(texts, finding.Tool)
	}
	return texts
}

// checkoutPath returns a file's path from the top of its checkout, or else from the working folder, or else its name.
func checkoutPath(file string) string {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return strings.TrimPrefix(file, dir+"/")
		}
	}
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Base(file)
}
