package access

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Issuer is an OIDC provider that the service trusts.
type Issuer struct {
	URL      string  `yaml:"issuer"`
	Audience string  `yaml:"audience"` // for people, the client's id
	User     string  `yaml:"user"`     // the claim that names the caller
	Grants   []Grant `yaml:"roles"`
}

// Grant gives a role to whoever has all of some claims. A * in a value stands for any text.
type Grant struct {
	Role   Role              `yaml:"role"`
	Claims map[string]string `yaml:"claims"`
}

// CheckForPeople says what is wrong with the settings of the company's own provider.
func (i Issuer) CheckForPeople() error {
	return i.check(false)
}

// CheckForJobs says what is wrong with the settings of a CI provider.
// Such a provider vouches for strangers too, as GitHub's does, so each of its grants must ask for a claim.
func (i Issuer) CheckForJobs() error {
	return i.check(true)
}

func (i Issuer) check(needsClaims bool) error {
	if i.URL == "" || i.Audience == "" || len(i.Grants) == 0 {
		return errors.New("an OIDC provider needs issuer, audience and roles")
	}
	for _, grant := range i.Grants {
		if err := grant.Role.check(); err != nil {
			return err
		}
		if needsClaims && len(grant.Claims) == 0 {
			return fmt.Errorf("%s: a role with no claims would go to every job of every customer", i.URL)
		}
	}
	return nil
}

// callerWith returns the caller whom the claims of a verified token describe.
// defaultUserClaim names the caller unless the issuer's settings choose another claim.
func (i Issuer) callerWith(claims map[string]any, defaultUserClaim string) (Caller, error) {
	// Some providers let people type in any address.
	if verified := claims["email_verified"]; verified != nil && fmt.Sprint(verified) != "true" {
		delete(claims, "email")
	}
	userClaim := cmp.Or(i.User, defaultUserClaim)
	user, _ := claims[userClaim].(string)
	if user == "" {
		return Caller{}, fmt.Errorf("the token has no verified claim %q to name you by", userClaim)
	}
	role := i.greatestRole(claims)
	if role == Anyone {
		return Caller{}, fmt.Errorf("%s has no role here", user)
	}
	return Caller{User: user, Role: role}, nil
}

// greatestRole returns the greatest role that any grant gives to the claims.
func (i Issuer) greatestRole(claims map[string]any) Role {
	role := Anyone
	for _, grant := range i.Grants {
		if grant.matches(claims) && grant.Role.Includes(role) {
			role = grant.Role
		}
	}
	return role
}

func (g Grant) matches(claims map[string]any) bool {
	for name, pattern := range g.Claims {
		if !claimMatches(claims[name], pattern) {
			return false
		}
	}
	return true
}

// claimMatches reports whether the whole of a claim fits a pattern such as "repo:acme/*:ref:refs/heads/main".
// Of a claim that is a list, such as groups, one item must fit.
func claimMatches(claim any, pattern string) bool {
	expression := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	values, isList := claim.([]any)
	if !isList {
		values = []any{claim}
	}
	return slices.ContainsFunc(values, func(value any) bool {
		return value != nil && expression.MatchString(fmt.Sprint(value))
	})
}
