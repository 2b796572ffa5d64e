package code

import (
	"io/fs"
	"path"
	"strings"
)

// packageOf names the dependency that owns a file.
func (s *scan) packageOf(name string) string {
	if at := strings.LastIndex("/"+name, "/node_modules/"); at >= 0 {
		parts := strings.SplitN(name[at+len("node_modules/"):], "/", 3)
		if strings.HasPrefix(parts[0], "@") && len(parts) > 1 {
			return parts[0] + "/" + parts[1]
		}
		return parts[0]
	}
	if root, rest, found := strings.Cut(name, "site-packages/"); found {
		root += "site-packages"
		if s.distributions[root] == nil {
			s.distributions[root] = readRecords(s.Files, root)
		}
		return s.distributions[root][rest]
	}
	if rest, found := strings.CutPrefix(name, "vendor/"); found {
		return path.Dir(rest)
	}
	return ""
}

// readRecords maps each file of a site-packages folder to its distribution.
func readRecords(files fs.FS, root string) map[string]string {
	owners := map[string]string{}
	entries, _ := fs.ReadDir(files, root)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".dist-info") {
			continue
		}
		distribution, _, _ := strings.Cut(entry.Name(), "-")
		record, _ := fs.ReadFile(files, path.Join(root, entry.Name(), "RECORD"))
		for line := range strings.Lines(string(record)) {
			file, _, _ := strings.Cut(line, ",")
			owners[file] = distribution
		}
	}
	return owners
}
