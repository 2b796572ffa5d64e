package sandbox

import (
	"os"
	"strings"
)

// SplitFolder reads a value of --folder. One such as "files=./project" is for that server alone.
// server is empty for any other, and for a folder that really has such a name.
func SplitFolder(granted string) (server, folder string) {
	server, folder, hasServer := strings.Cut(granted, "=")
	_, err := os.Stat(strings.TrimSuffix(granted, ":ro"))
	if !hasServer || err == nil || strings.IndexAny(granted, "/.~") == 0 {
		server = ""
		folder = granted
	}
	// No shell expands the sign in a client's configuration, or after the server's name.
	if rest, isInHome := strings.CutPrefix(folder, "~/"); isInHome {
		home, _ := os.UserHomeDir()
		folder = home + "/" + rest
	}
	return server, folder
}
