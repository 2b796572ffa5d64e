package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
)

// A person signs in where their browser is, and hands the sign-in to the shared gateway that is to use it.

// Export returns the sign-in to a server, as JSON.
func (s Store) Export(server string) ([]byte, error) {
	file, err := os.Open(s.fileOf(server))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content io.Reader = file
	if s.Sealer != nil {
		if content, err = s.Sealer.Unseal(file.Name(), file); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(content)
}

// Import stores a sign-in that was made on another machine. It takes no address from it, but asks the approved issuer
// for those, or whoever sent it could have this machine call any host.
func (s Store) Import(ctx context.Context, server string, approved launch.SignIn, exported []byte) error {
	var stored login
	if json.Unmarshal(exported, &stored) != nil || stored.Schema != loginSchema || stored.Token == nil {
		return errors.New("the sign-in is damaged, or is of a later vet")
	}
	if !isSameIssuer(stored.Issuer, approved.Issuer) {
		return errors.New("the sign-in is not of the approved issuer, " + approved.Issuer)
	}
	stored.URL = server
	stored.Trusted = approved.Issuer
	isOwnIssuer := isSameIssuer(approved.Issuer, originOf(server))
	web := s.clientFor(stored.typedHosts())
	metadata, err := discoverIssuer(confine.ForOwnUser(ctx), web, approved.Issuer, isOwnIssuer)
	if err != nil {
		return err
	}
	stored.TokenURL = metadata.TokenEndpoint
	stored.RevocationURL = metadata.RevocationEndpoint
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return s.save(stored)
}
