package rollout

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/google/shlex"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// A client's entry carries a user's choices in these variables, and not in flags. So its command is the same for
// every user, and one line of a managed allow-list admits them all.
const (
	foldersVariable  = "VET_FOLDERS"     // the values of --folder, as words of a shell
	credentialPrefix = "VET_CREDENTIAL_" // and then a credential's name; it holds the source
)

// Choices is what a user brings to a server.
type Choices struct {
	Folders     []string          // each perhaps ending in ":ro"
	Credentials map[string]string // the source of each, by its name
	Settings    []string          // as SETTING=VALUE
}

// WithEnvironment returns the choices, and where they are silent, those of a client's entry.
// environment is as os.Environ gives it.
func (c Choices) WithEnvironment(environment []string) (Choices, error) {
	sources := map[string]string{}
	for _, assignment := range environment {
		variable, value, _ := strings.Cut(assignment, "=")
		name, isCredential := strings.CutPrefix(variable, credentialPrefix)
		switch {
		case value == "":
			// It is as good as unset.
		case isCredential && !fitsInVariable(value):
			return c, fmt.Errorf("%s must be env:VARIABLE or file:PATH\n"+
				"  next: for a command, use --credential %s=command:LINE", variable, name)
		case isCredential:
			sources[name] = value
		case variable == foldersVariable && len(c.Folders) == 0:
			folders, err := shlex.Split(value)
			if err != nil {
				return c, fmt.Errorf("%s: %w", variable, err)
			}
			c.Folders = folders
		}
	}
	maps.Copy(sources, c.Credentials)
	c.Credentials = sources
	return c, nil
}

// fitsInVariable reports whether a credential's source may be given outside the command line. A command may not,
// since whoever can set an entry's variables could then start any program under an allow-list that admits only vet.
func fitsInVariable(source string) bool {
	return strings.HasPrefix(source, "env:") || strings.HasPrefix(source, "file:")
}

// foldersValue returns the folders as foldersVariable holds them. A client starts vet elsewhere, so each is absolute.
func (c Choices) foldersValue() (string, error) {
	var folders []string
	for _, folder := range c.Folders {
		server, path := sandbox.SplitFolder(folder)
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		if server != "" {
			absolute = server + "=" + absolute
		}
		folders = append(folders, absolute)
	}
	return safetext.ShellWords(folders...), nil
}
