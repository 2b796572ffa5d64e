package code

import (
	"io/fs"
	"path"
	"strings"
)

// owners tells which dependency a file belongs to.
type owners struct {
	files fs.FS
	// distributions holds what readRecords gave for each site-packages folder that has been asked about.
	distributions map[string]map[string]string
}

func newOwners(files fs.FS) *owners {
	return &owners{files: files, distributions: map[string]map[string]string{}}
}

// packageOf names the npm package, Python distribution or Go package that owns a file, or returns "".
func (o *owners) packageOf(name string) string {
	if at := strings.LastIndex("/"+name, "/node_modules/"); at >= 0 {
		parts := strings.SplitN(name[at+len("node_modules/"):], "/", 3)
		if strings.HasPrefix(parts[0], "@") && len(parts) > 1 {
			return parts[0] + "/" + parts[1]
		}
		return parts[0]
	}
	if root, rest, found := strings.Cut(name, "site-packages/"); found {
		root += "site-packages"
		if o.distributions[root] == nil {
			o.distributions[root] = readRecords(o.files, root)
		}
		return o.distributions[root][rest]
	}
	if rest, found := strings.CutPrefix(name, "vendor/"); found {
		return path.Dir(rest)
	}
	return ""
}

// readRecords maps each file of a site-packages folder to its distribution.
func readRecords(files fs.FS, root string) map[string]string {
	distributions := map[string]string{}
	entries, _ := fs.ReadDir(files, root)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".dist-info") {
			continue
		}
		distribution, _, _ := strings.Cut(entry.Name(), "-")
		record, _ := fs.ReadFile(files, path.Join(root, entry.Name(), "RECORD"))
		for line := range strings.Lines(string(record)) {
			file, _, _ := strings.Cut(line, ",")
			distributions[file] = distribution
		}
	}
	return distributions
}
