package secrets

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"vet.invalid/vet/internal/files/textfile"
)

const commandTimeout = time.Minute

// read returns a credential's value, which is empty if it is not set.
func (s Sources) read(ctx context.Context, name string) (string, error) {
	var value []byte
	var err error
	kind, where, _ := strings.Cut(s.ByName[name], ":")
	switch kind {
	case "":
		value = []byte(os.Getenv(name))
	case "env":
		value = []byte(os.Getenv(where))
	case "file":
		value, err = textfile.Read(where)
	case "command":
		value, err = s.runCommand(ctx, where)
	default:
		err = errors.New("its source is not env:VARIABLE, file:PATH or command:LINE")
	}
	return strings.TrimSpace(string(value)), err
}

// runCommand runs a line in a shell, outside any sandbox. That is safe because only the user can have written it.
func (s Sources) runCommand(ctx context.Context, line string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	command.Stderr = s.Stderr
	command.WaitDelay = time.Second
	return command.Output()
}
