package access

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	// Scopes are asked for beside openid, in place of the usual ones.
	Scopes []string `yaml:"scopes"`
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
		return Caller{}, i.noRoleError(user, claims)
	}
	return Caller{User: user, Role: role}, nil
}

func (i Issuer) noRoleError(user string, claims map[string]any) error {
	if missing := i.missingClaims(claims); len(missing) > 0 {
		return fmt.Errorf("%s has no role here: the provider sent no claim %q", user, missing[0])
	}
	return fmt.Errorf("%s has no role here", user)
}

// missingClaims returns the claims by which roles are given, and that are not among some.
func (i Issuer) missingClaims(claims map[string]any) []string {
	var missing []string
	for _, grant := range i.Grants {
		for name := range grant.Claims {
			if claims[name] == nil {
				missing = append(missing, name)
			}
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// scopesAmong returns the scopes to ask of a provider that offers some. Okta sends groups only for the scope of that
// name, and others refuse a scope that they do not know, so it is asked for where it is both needed and offered.
func (i Issuer) scopesAmong(offered []string) []string {
	if len(i.Scopes) > 0 {
		others := slices.DeleteFunc(slices.Clone(i.Scopes), func(scope string) bool { return scope == "openid" })
		return append([]string{"openid"}, others...)
	}
	scopes := []string{"openid", "email", "profile"}
	if slices.Contains(offered, "groups") && slices.Contains(i.missingClaims(nil), "groups") {
		scopes = append(scopes, "groups")
	}
	return scopes
}

// subjectWithIDs matches the subject of a GitHub workflow in which each name is followed by its number,
// as in repo:acme@12/notes@345:ref:refs/heads/main.
var subjectWithIDs = regexp.MustCompile(`^(repo:[^@/:]+)@\d+(/[^@/:]+)@\d+(:.*)$`)

// jobWith returns the CI job that the claims of a verified token describe. A role that is given to a repository by its
// name alone holds for either form of GitHub's subject, and the job then keeps the name that it had under the older.
func (i Issuer) jobWith(claims map[string]any) (Caller, error) {
	if subject, isText := claims["sub"].(string); isText {
		byName := maps.Clone(claims)
		byName["sub"] = subjectWithIDs.ReplaceAllString(subject, "$1$2$3")
		if !i.greatestRole(claims).Includes(i.greatestRole(byName)) {
			claims = byName
		}
	}
	return i.callerWith(claims, "sub")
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
