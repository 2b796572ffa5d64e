package secrets

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/launch"
)

const commandTimeout = time.Minute

// canChange reports whether reading a credential again may give another value.
func (s Sources) canChange(name string) bool {
	if s.Own[name] != "" {
		return false
	}
	return strings.HasPrefix(s.ByName[name], "command:") || strings.HasPrefix(s.ByName[name], "file:")
}

// read returns a credential's value, which is empty if it is not set.
func (s Sources) read(ctx context.Context, name string) (string, error) {
	if s.Own != nil && (s.Own[name] != "" || s.ByName[name] == "") {
		return s.Own[name], nil
	}
	var value []byte
	var err error
	kind, where, _ := strings.Cut(s.ByName[name], ":")
	switch kind {
	case "":
		value = []byte(launch.FromEnvironment(name))
	case "env":
		value = []byte(launch.FromEnvironment(where))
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
	if runtime.GOOS == "windows" {
		command = exec.CommandContext(ctx, "powershell", "-NoProfile", "-Command", line)
	}
	command.Stderr = s.Stderr
	command.WaitDelay = time.Second
	return command.Output()
}
