package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/suggest"
)

// secrets are a server's credentials on this machine.
type secrets struct {
	real    map[string]string
	held    map[string]string // what the server is given: a placeholder, where the proxy can put the real one in
	proxied []egress.Credential
}

func (s *server) gatherSecrets(ctx context.Context, shapes map[string]credential.Shape) (secrets, error) {
	all := secrets{real: map[string]string{}, held: map[string]string{}}
	for _, name := range s.Launch.Secrets {
		all.held[name] = placeholder(shapes[name], name, "") // which is all that it gets if the admin dropped the right
	}
	for _, name := range slices.Sorted(maps.Keys(s.Credentials)) {
		if s.client == "" && !slices.Contains(s.Permissions.Env, name) { // a listener's are shared by several servers
			s.audit.say("%s is not approved to hold %s, so that --credential is not used%s", s.Name, name, suggest.Hint(name, s.Permissions.Env))
		}
	}
	for _, name := range s.Permissions.Env {
		actual, err := s.readCredential(ctx, name)
		if err != nil {
			return all, fmt.Errorf("read the credential %s: %w", name, err)
		}
		if actual == "" {
			if slices.Contains(s.Launch.Secrets, name) {
				s.audit.say("%s: %s is not set, so its requests will not be authorised. Set it, or add --credential %[2]s=file:PATH", s.Name, name)
			}
			continue
		}
		all.real[name], all.held[name] = actual, actual
		if places := s.Permissions.Places[name]; len(places) > 0 && !s.isRemote() {
			all.held[name] = placeholder(shapes[name], name, actual)
			all.proxied = append(all.proxied, egress.Credential{Real: actual, Placeholder: all.held[name], Hosts: s.Permissions.Credentials[name], Places: places})
		}
	}
	return all, nil
}

func (s *server) readCredential(ctx context.Context, name string) (string, error) {
	var value []byte
	var err error
	switch kind, where, _ := strings.Cut(s.Credentials[name], ":"); kind {
	case "":
		value = []byte(os.Getenv(name))
	case "env":
		value = []byte(os.Getenv(where))
	case "file":
		value, err = textfile.Read(where)
	case "command":
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", where) // the user's own words
		cmd.Stderr, cmd.WaitDelay = s.Messages, time.Second
		value, err = cmd.Output()
	default:
		err = errors.New("its source is not env:VARIABLE, file:PATH or command:LINE")
	}
	return strings.TrimSpace(string(value)), err
}

// placeholder has the shape that the server accepted under vetting.
func placeholder(shape credential.Shape, name, actual string) string {
	if shape.Length == 0 {
		shape = credential.ShapeOf(name, actual)
	}
	mark := make([]byte, shape.Length)
	_, _ = rand.Read(mark) // it cannot fail
	for i, b := range mark {
		mark[i] = shape.Alphabet[int(b)%len(shape.Alphabet)]
	}
	return shape.Fill(string(mark))
}

// mask takes the real values out of a text. One as short as a word would take the word with it.
func (s secrets) mask(text string) string {
	for _, actual := range s.real {
		if len(actual) >= 8 {
			text = strings.ReplaceAll(text, actual, "[vet removed a credential]")
		}
	}
	return text
}
