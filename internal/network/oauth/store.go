// Package oauth signs a user in to a hosted server, keeps their tokens, and puts those into requests to that server.
// All that the server and its issuer say of themselves is untrusted: see reach.go.
package oauth

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/oauth2"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/internal/text/safetext"
)

const loginSchema = "vet.login/v1"

// ErrSignInNeeded is wrapped by each error that only a new sign-in would mend.
var ErrSignInNeeded = errors.New("a sign-in is needed")

// signInNeeded says why a user must sign in, and how.
type signInNeeded struct{ reason, server, gateway string }

func (e signInNeeded) Error() string {
	command := []string{"vet", "login", launch.WithoutCredentials(e.server)}
	if e.gateway != "" {
		command = append(command, "--gateway", e.gateway)
	}
	return e.reason + "\n  next: " + safetext.ShellWords(command...)
}

func (signInNeeded) Unwrap() error { return ErrSignInNeeded }

// IsAdvice tells a transport that this is no fault of the connection.
func (signInNeeded) IsAdvice() {}

// Store holds one user's sign-ins, each in a file that only they can read.
type Store struct {
	Dir     string
	Outside outbound.Settings // if it has no Proxy, the environment's is used
	// IsShared is set where several people would act with one sign-in, which may then not be a person's own.
	IsShared bool
	// Gateway is the URL of the shared gateway that keeps the store for a user, if one does.
	Gateway string
	// Sealer, if set, encrypts the files.
	Sealer Sealer
}

// Sealer encrypts what is to be in a file, and decrypts it.
type Sealer interface {
	Seal(file string, plain io.Reader) (io.Reader, error)
	Unseal(file string, sealed io.Reader) (io.Reader, error)
}

// StoreIn returns the store in vet's state folder, which no server may reach and no backup holds.
func StoreIn(home string) Store { return Store{Dir: filepath.Join(home, "logins")} }

// login is one stored sign-in.
type login struct {
	Schema   string `json:"schema"`
	URL      string `json:"url"`
	Resource string `json:"resource"`
	Issuer   string `json:"issuer"`
	// Trusted is the issuer as the user typed it, if they did. Its host may be private.
	Trusted       string `json:"trusted,omitempty"`
	TokenURL      string `json:"token_url"`
	RevocationURL string `json:"revocation_url,omitempty"`

	Client client `json:"client"`
	// IsUnattended is set if the client's own credentials get each token, and no person does.
	IsUnattended bool `json:"unattended,omitempty"`

	Scopes []string `json:"scopes,omitempty"` // those that were asked for
	// HasOwnScopes is set if the user chose those, and not the server.
	HasOwnScopes bool          `json:"own_scopes,omitempty"`
	Wanted       []string      `json:"wanted,omitempty"` // those that the server has since demanded for some call
	Token        *oauth2.Token `json:"token"`
}

// client is vet, as an issuer knows it.
type client struct {
	ID        string           `json:"id"`
	Secret    string           `json:"secret,omitempty"`
	AuthStyle oauth2.AuthStyle `json:"auth_style"`
}

// canonical returns a server's URL in the one spelling under which its sign-in is kept.
func canonical(address string) string {
	parsed, err := url.Parse(launch.WithoutCredentials(address))
	if err != nil {
		return address
	}
	usualPort := ":443"
	if parsed.Scheme == "http" {
		usualPort = ":80"
	}
	parsed.Host = strings.TrimSuffix(strings.ToLower(parsed.Host), usualPort)
	parsed.Path = strings.TrimSuffix(parsed.Path, "/")
	parsed.Fragment = ""
	return parsed.String()
}

func (s Store) fileOf(address string) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(canonical(address)))))
}

// load returns fs.ErrNotExist if the user has not signed in to a server.
func (s Store) load(address string) (login, error) {
	if s.Dir == "" {
		return login{}, fs.ErrNotExist
	}
	text, err := s.Export(address)
	if err != nil {
		return login{}, err
	}
	var stored login
	if json.Unmarshal(text, &stored) != nil || stored.Schema != loginSchema || stored.Token == nil {
		return login{}, signInNeeded{"the stored sign-in is damaged, or is of a later vet", address, s.Gateway}
	}
	return stored, nil
}

func (s Store) save(stored login) error {
	stored.Schema = loginSchema
	text, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	file := s.fileOf(stored.URL)
	var content io.Reader = bytes.NewReader(text)
	if s.Sealer != nil {
		if content, err = s.Sealer.Seal(file, content); err != nil {
			return err
		}
	}
	return atomicfile.Write(file, s.Dir, content)
}

// lock keeps every other vet from changing the store. An issuer may take a refresh token only once.
func (s Store) lock() (unlock func(), err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	return workdir.Lock(s.Dir, true)
}
