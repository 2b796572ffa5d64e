package listener

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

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

// WatchTokens reads a file of tokens, and returns a function that gives them as they are at the time. While the file
// cannot be read there are none, since its last change may have been meant to take one away. complain is told why.
func WatchTokens(file string, complain func(error)) (func() map[string]string, error) {
	seen, _ := os.Stat(file) // reading it says what is wrong
	users, err := ReadTokens(file)
	var lock sync.Mutex
	return func() map[string]string {
		lock.Lock()
		defer lock.Unlock()
		now, _ := os.Stat(file)
		if isUnchanged(seen, now) {
			return users
		}
		seen = now
		var err error
		if users, err = ReadTokens(file); err != nil {
			complain(fmt.Errorf("no token is taken for now: %w", err))
		}
		return users
	}, err
}

// isUnchanged takes nil for a file that is not there.
func isUnchanged(before, now fs.FileInfo) bool {
	if before == nil || now == nil {
		return before == now
	}
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}
