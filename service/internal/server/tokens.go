package server

import (
	"net/http"
	"strings"

	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/flash"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

func getCaller(c *call, _ none) (access.Caller, error) {
	return c.Caller, nil
}

func (s *Service) listTokens(c *call, _ none) (wire.Tokens, error) {
	tokens, err := s.tokens.List(c.Context())
	return wire.Tokens{Tokens: tokens}, err
}

func (s *Service) createToken(c *call, asked access.Token) (*access.Token, error) {
	return s.asCaller(c).CreateToken(c.Context(), asked)
}

func (s *Service) revokeToken(c *call, _ none) (none, error) {
	return none{}, s.as(c.User).RevokeToken(c.Context(), c.PathValue("id"))
}

func (s *Service) showTokens(c *call) error { return s.renderTokens(c, http.StatusOK) }

func (s *Service) renderTokens(c *call, status int) error {
	tokens, err := s.tokens.List(c.Context())
	if err != nil {
		return err
	}
	roles := []access.Role{access.Reader, access.Submitter, access.Admin}
	return c.render(status, "tokens", "API tokens", object{"Tokens": tokens, "Roles": roles})
}

// takeTokenForm takes either form of the tokens page: the one that revokes a token, or the one that makes one.
func (s *Service) takeTokenForm(c *call) error {
	done, err := s.changeTokens(c)
	if status, isUsers := c.noteProblem(err); isUsers {
		return s.renderTokens(c, status)
	}
	if err != nil {
		return err
	}
	return s.redirectWith(c, "/tokens", done)
}

func (s *Service) changeTokens(c *call) (flash.Flash, error) {
	if id := c.PostFormValue("revoke"); id != "" {
		return flash.Flash{Notices: []string{"The token is revoked."}}, s.as(c.User).RevokeToken(c.Context(), id)
	}
	expires, err := operations.ParseTime(c.PostFormValue("until"))
	if err != nil {
		return flash.Flash{}, err
	}
	made, err := s.createToken(c, access.Token{
		User:    strings.TrimSpace(c.PostFormValue("user")),
		Role:    access.Role(c.PostFormValue("role")),
		Expires: expires,
	})
	if err != nil {
		return flash.Flash{}, err
	}
	return flash.Flash{Notices: []string{"The token for " + made.User + " is made."}, Secret: made.Secret}, nil
}
