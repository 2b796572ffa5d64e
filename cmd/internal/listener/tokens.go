package listener

import (
	"fmt"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

const minTokenLength = 16

// ReadTokens reads a file that has a user and a bearer token on each line, and returns the user of each token.
// It skips empty lines, and those that start with #.
func ReadTokens(file string) (map[string]string, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	users := map[string]string{}
	for i, line := range strings.Split(string(text), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) != 2 || len(fields[1]) < minTokenLength {
			return nil, fmt.Errorf("%s: line %d must be a user, a space and a token of at least %d characters",
				file, i+1, minTokenLength)
		}
		users[fields[1]] = fields[0]
	}
	if len(users) == 0 {
		return nil, fmt.Errorf("%s holds no token, so no one could connect", file)
	}
	return users, nil
}
