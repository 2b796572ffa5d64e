package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientpaths"
)

// Protected returns the paths that no server may reach: vet's state folder, which is home, the clients'
// configurations, and vet's own. A server that could write one could go round vet, and they hold other servers' keys.
func Protected(home string) []string {
	return slices.Concat([]string{home}, clientpaths.Protected(), []string{"/etc/vet"})
}

// Overlap reports whether one path is the other, or lies inside it.
func Overlap(a, b string) bool {
	a = asFolder(a)
	b = asFolder(b)
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// asFolder returns a right's path with ~ and links resolved, and with one slash in place of a trailing *.
func asFolder(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		userHome, _ := os.UserHomeDir()
		path = userHome + "/" + rest
	}
	path = filepath.Clean(strings.TrimRight(path, "*"))
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return strings.TrimSuffix(path, "/") + "/"
}

// checkPaths refuses the rights of one kind, read or write, if one of them overlaps a protected path.
func checkPaths(kind string, paths []string, home string) error {
	for _, path := range paths {
		for _, protected := range Protected(home) {
			if Overlap(path, protected) {
				return fmt.Errorf("cannot grant %s=%s: it overlaps %s, which no server may reach\n"+
					"  next: leave it out with --drop %[1]s=%[2]s", kind, path, protected)
			}
		}
	}
	return nil
}
