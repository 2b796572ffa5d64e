package pintest

import (
	"os"
	"strings"
	"testing"
)

// CleanHost gives the test a home folder that holds files, and hides the user's own settings for package
// managers and proxies.
func CleanHost(t *testing.T, files Files) (home string) {
	t.Helper()
	prefixes := []string{
		"NPM_CONFIG_", "NODE_", "PIP_", "UV_", "PYENV_", "REQUESTS_", "XDG_", "NETRC", "VET_", "HTTP_", "HTTPS_",
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range prefixes {
			if strings.HasPrefix(strings.ToUpper(name), prefix) {
				t.Setenv(name, "")
			}
		}
	}
	home = Folder(t, files)
	t.Setenv("HOME", home)
	return home
}
