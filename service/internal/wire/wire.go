// Package wire holds the bodies of the API's requests and replies, which the server and the client share.
// The OpenAPI description names each schema after its Go type, so a type here must keep its name.
package wire

import (
	"encoding/json"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/operations"
)

// Prefix is the path under which the API is served.
const Prefix = "/api/v1"

// Problem is the body of every error.
type Problem struct {
	Error string `json:"error"`
}

// Entries is one page of entries.
type Entries struct {
	Entries []operations.Listed `json:"entries"`
	More    bool                `json:"more"`
}

// Upload names an archive that the service has.
type Upload struct {
	ID string `json:"id"`
}

// Submit asks for a target to be vetted. It has no place for a report: the service makes its own.
//
//nolint:lll // a struct tag cannot be split, and this one is the API's description
type Submit struct {
	Target  string   `json:"target" jsonschema:"a package or a URL; with upload, the name of the folder or file under upload/ in that tar archive"`
	Upload  string   `json:"upload,omitempty"`
	Name    string   `json:"name,omitempty"`
	Owner   string   `json:"owner,omitempty"`
	Env     []string `json:"env,omitempty"`
	Args    []string `json:"args,omitempty"`
	Headers []string `json:"headers,omitempty"`
	Sandbox string   `json:"sandbox,omitempty"`
	Runtime string   `json:"runtime,omitempty" jsonschema:"such as node@22 or python@3.13"`
	Locked  bool     `json:"locked,omitempty"`
}

// Comparison is a report with what the registry knows of it, and its approved predecessor.
type Comparison struct {
	Report      *reports.Report `json:"report"`
	Predecessor *reports.Report `json:"predecessor,omitempty"`
}

// Names picks the entries to re-scan. None means all.
type Names struct {
	Names []string `json:"names,omitempty"`
}

// Checkpoints are saved checkpoints, whose records the audit log must still hold.
type Checkpoints struct {
	Checkpoints []json.RawMessage `json:"checkpoints,omitempty"`
}

// Length is the number of a log's last record.
type Length struct {
	Records int64 `json:"records"`
}

// Keys are the registry's public keys, oldest first.
type Keys struct {
	Keys []registry.Key `json:"keys"`
}

// Tokens are the API tokens that are in force.
type Tokens struct {
	Tokens []access.Token `json:"tokens"`
}
