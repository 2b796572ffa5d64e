package service

import (
	"time"

	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/client"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/server"
)

// Operations is the set of operations on a registry: reading its entries and its audit log,
// deciding on entries, re-scanning them, and keeping API tokens.
type Operations = operations.Operations

// Local returns the operations on a registry that is open on this machine, done as the actor that it was opened for.
func Local(r *registry.Registry, home pipeline.Home, rules policy.Policy) Operations {
	return operations.Local{Registry: r, Home: home, Policy: rules}
}

// Client does the [Operations] through a service's API. It also submits targets to the service,
// and gives a gateway the service's approvals.
type Client = client.Client

// NewClient returns a client of the service at address. It connects as outside says, and takes its token from
// $VET_TOKEN, or else from tokenFile, or else from GitHub Actions.
func NewClient(address, tokenFile string, outside outbound.Settings) (*Client, error) {
	return client.New(address, tokenFile, outside)
}

// IsURL reports whether a registry's address is that of a service, and not a folder or an OCI repository.
func IsURL(address string) bool {
	return server.IsURL(address)
}

// Decision is what an admin makes of an entry.
type Decision = operations.Decision

// The actions of a [Decision].
const (
	Approve   = operations.Approve
	Reject    = operations.Reject
	Revoke    = operations.Revoke
	RevokeAll = operations.RevokeAll
	Waive     = operations.Waive
	Unwaive   = operations.Unwaive
)

// Decided is an entry after a decision, with what the decision did.
type Decided = operations.Decided

// Listed is an entry in a list.
type Listed = operations.Listed

// Token is an API token.
type Token = access.Token

// Role is what a token's holder may do: "reader", "submitter" or "admin".
type Role = access.Role

// ParseFilter reads a filter on the audit log as people write it.
// server is NAME, NAME@sha256:PREFIX or sha256:PREFIX. An until that is only a date takes in all of that day, in UTC.
func ParseFilter(server, user, since, until string) (registry.Filter, error) {
	return operations.ParseFilter(server, user, since, until)
}

// ParseTime reads a date, or a time in RFC 3339, and returns it in UTC. An empty text is the zero time.
func ParseTime(text string) (time.Time, error) {
	return operations.ParseTime(text)
}

// RightsInWords says in one line all that an approval with these rights would allow.
func RightsInWords(rights reports.Permissions) string {
	return operations.RightsInWords(rights)
}
