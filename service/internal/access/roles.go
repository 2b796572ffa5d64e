// Package access says who is calling the service, and in which role.
package access

import (
	"fmt"
	"slices"
	"time"

	"vet.invalid/vet/registry"
)

// Role is what someone may do. Each role includes those before it.
type Role string

// The roles. Anyone is the role of a caller who has not signed in.
const (
	Anyone    Role = ""
	Reader    Role = "reader"
	Submitter Role = "submitter"
	Admin     Role = "admin"
)

// roles holds the roles from the least to the greatest.
var roles = []Role{Anyone, Reader, Submitter, Admin}

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	return slices.Index(roles, r) >= slices.Index(roles, other)
}

// check returns an error unless r is a role that can be given to someone.
func (r Role) check() error {
	if r == Anyone || !slices.Contains(roles, r) {
		return fmt.Errorf("%q is not a role: choose reader, submitter or admin", r)
	}
	return nil
}

// Caller is who made a request. The zero value is someone who has not signed in.
type Caller struct {
	User    string `json:"user"`
	Role    Role   `json:"role"`
	TokenID string `json:"-"` // the id of the token or session, if there is one
	// Makers could act as this caller, since they have seen the token.
	Makers registry.Makers `json:"-"`
	// HasToken is set for a session that was opened with an API token, and not through the provider.
	HasToken bool `json:"-"`

	until time.Time // when the token or session ends
}
