// Package secrets reads a server's credentials on this machine, and makes the stand-ins that the server gets for them.
package secrets

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/text/suggest"
	"vet.invalid/vet/reports"
)

// minMasked is the length of the shortest value that is masked. A shorter one could be a word, and take that with it.
const minMasked = 8

// Needs says which credentials an approved server is to have.
type Needs struct {
	Server      string   // its name, for messages
	Required    []string // the credentials that its launch refers to
	Permissions reports.Permissions
	Shapes      map[string]credential.Shape // those that it accepted under vetting
	IsRemote    bool
}

// Sources says where the user keeps credentials.
type Sources struct {
	// ByName holds env:VARIABLE, file:PATH or command:LINE. Any other credential is in the variable of its own name.
	ByName map[string]string
	// Own is set on a gateway that people sign in to. It holds a person's values, and no variable is then read unless
	// ByName says so: those are the operator's.
	Own map[string]string
	// AreShared is set if they serve several servers, so that one server's not using a source is no mistake.
	AreShared bool
	Stderr    io.Writer // for commands
	Say       func(format string, values ...any)
}

// Set is one server's credentials.
type Set struct {
	// Held is what the server is given, by name: a stand-in wherever the proxy can put in the real value.
	Held map[string]string
	// Proxied are the credentials that the proxy puts into requests.
	Proxied []egress.Credential
	// Unset names those that the server needs and may hold, but for which the user gave no value.
	Unset []string

	actual map[string]*token
}

// Gather reads each credential that the server is approved to hold.
func Gather(ctx context.Context, needs Needs, sources Sources) (Set, error) {
	set := Set{Held: map[string]string{}, actual: map[string]*token{}}
	for _, name := range needs.Required {
		// This is all that the server gets if the credential is not set, or if an admin dropped the right to it.
		set.Held[name] = newStandIn(needs.Shapes[name], name, "")
	}
	if !sources.AreShared {
		warnOfUnused(needs, sources)
	}
	for _, name := range needs.Permissions.Env {
		value, err := sources.read(ctx, name)
		if err != nil {
			return Set{}, fmt.Errorf("read the credential %s: %w", name, err)
		}
		switch {
		case value != "":
			set.add(needs, name, sources.newToken(name, value))
		case slices.Contains(needs.Required, name):
			set.Unset = append(set.Unset, name)
			sources.Say("%s: %s is not set, so its requests will not be authorised. "+
				"Set it, or add --credential %[2]s=file:PATH", needs.Server, name)
		default:
			sources.Say("%s: %s is not set. It starts without, but some of its tools may need it", needs.Server, name)
		}
	}
	return set, nil
}

func (s Sources) newToken(name, value string) *token {
	t := &token{values: []string{value}, now: time.Now}
	if s.canChange(name) {
		t.read = func(ctx context.Context) (string, error) { return s.read(ctx, name) }
		t.say = func(err error) { s.Say("read the credential %s again: %v", name, err) }
	}
	return t
}

func warnOfUnused(needs Needs, sources Sources) {
	approved := needs.Permissions.Env
	for _, name := range slices.Sorted(maps.Keys(sources.ByName)) {
		if !slices.Contains(approved, name) {
			sources.Say("%s is not approved to hold %s, so that --credential is not used%s",
				needs.Server, name, suggest.Hint(name, approved))
		}
	}
}

func (s *Set) add(needs Needs, name string, secret *token) {
	s.actual[name] = secret
	value := secret.present()
	places := needs.Permissions.Places[name]
	if len(places) == 0 || needs.IsRemote {
		s.Held[name] = value
		return
	}
	s.Held[name] = newStandIn(needs.Shapes[name], name, value)
	s.Proxied = append(s.Proxied, egress.Credential{
		Name:    name,
		Secret:  secret,
		StandIn: s.Held[name],
		Hosts:   needs.Permissions.Credentials[name],
		Places:  places,

		ExactPlaces: needs.Permissions.ExactPlaces,
	})
}

// newStandIn returns a random value of the shape that the server accepted under vetting,
// or if there was none, of the real value's shape.
func newStandIn(shape credential.Shape, name, value string) string {
	if shape.Length == 0 {
		shape = credential.ShapeOf(name, value)
	}
	random := make([]byte, shape.Length)
	_, _ = rand.Read(random) // It cannot fail.
	for i, b := range random {
		random[i] = shape.Alphabet[int(b)%len(shape.Alphabet)]
	}
	return shape.Fill(string(random))
}

// Mask removes the real values from a text.
func (s Set) Mask(text string) string {
	for _, secret := range s.actual {
		for _, value := range secret.Values() {
			if len(value) >= minMasked {
				text = strings.ReplaceAll(text, value, "[vet removed a credential]")
			}
		}
	}
	return text
}

// InHeaders returns the credentials of a hosted server, each to be put in place of its ${NAME} in some headers.
func (s Set) InHeaders(headers map[string]string) []egress.Credential {
	var places []string
	for header := range headers {
		places = append(places, "header:"+header)
	}
	var credentials []egress.Credential
	for name, secret := range s.actual {
		credential := egress.Credential{Name: name, Secret: secret, StandIn: "${" + name + "}", Places: places}
		credentials = append(credentials, credential)
	}
	return credentials
}
