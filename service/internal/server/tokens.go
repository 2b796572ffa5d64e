package server

import (
	"net/http"
	"strings"

	"vet.invalid/vet/service/internal/access"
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

func (s *Service) showTokens(c *call) error {
	return s.renderTokens(c, nil)
}

// renderTokens lists the tokens in force, below the secret of one that was just made, if any.
func (s *Service) renderTokens(c *call, made *access.Token) error {
	tokens, err := s.tokens.List(c.Context())
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, "tokens", "API tokens", object{"Tokens": tokens, "Made": made})
}

// takeTokenForm takes either form of the tokens page: the one that revokes a token, or the one that makes one.
func (s *Service) takeTokenForm(c *call) error {
	if id := c.PostFormValue("revoke"); id != "" {
		if err := s.as(c.User).RevokeToken(c.Context(), id); err != nil {
			return err
		}
		return s.showTokens(c)
	}
	expires, err := operations.ParseTime(c.PostFormValue("until"))
	if err != nil {
		return err
	}
	made, err := s.createToken(c, access.Token{
		User:    strings.TrimSpace(c.PostFormValue("user")),
		Role:    access.Role(c.PostFormValue("role")),
		Expires: expires,
	})
	if err != nil {
		return err
	}
	return s.renderTokens(c, made)
}
