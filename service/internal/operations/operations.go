// Package operations defines what people can do with a registry, and does it on a registry that is open on this
// machine. The command line, the API and the pages all take their decisions through it, so those cannot differ.
package operations

import (
	"context"
	"fmt"
	"io"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

// Operations is the set of operations on a registry. [Local] does them on this machine, and the HTTP client has a
// service do them. A reference is NAME, NAME@VERSION, NAME@sha256:PREFIX or #ID.
type Operations interface {
	// List returns the entries that a query selects.
	List(ctx context.Context, query registry.Query) ([]Listed, error)
	// Report returns an entry's report, with the endorsements that wait for another admin.
	Report(ctx context.Context, reference string) (*reports.Report, error)
	// Evidence returns an entry's trace, cyclonedx or spdx.
	Evidence(ctx context.Context, reference, kind string) ([]byte, error)
	// Diff compares two entries. An empty from stands for the one of that name that was signed last.
	Diff(ctx context.Context, from, to string) (*reports.Diff, error)
	// Verify checks a signed entry, and returns its approval.
	Verify(ctx context.Context, reference string) (*registry.Approval, error)
	// Decide approves, rejects or revokes an entry, or waives one of its findings or takes that back.
	Decide(ctx context.Context, reference string, decision Decision) (*Decided, error)
	// Rescan checks the named approved entries again, or all of them, and tells progress what it is doing.
	Rescan(ctx context.Context, names []string, parallel int, progress func(string)) (*reports.Rescan, error)

	// VerifyLog checks the audit log, which must still hold each checkpoint's record, and returns its length.
	VerifyLog(ctx context.Context, checkpoints [][]byte) (int64, error)
	// Checkpoint returns a signed note of the audit log's last record.
	Checkpoint(ctx context.Context) ([]byte, error)
	// ReadLog calls visit with each audit record that a filter selects.
	ReadLog(ctx context.Context, filter registry.Filter, visit func(registry.Record) error) error
	// ExportLog writes the signed records that a filter selects, and a signed closing line.
	ExportLog(ctx context.Context, filter registry.Filter, out io.Writer) error
	// Keys returns the registry's public keys, oldest first.
	Keys(ctx context.Context) ([]registry.Key, error)

	// Tokens returns the API tokens that are in force.
	Tokens(ctx context.Context) ([]access.Token, error)
	// CreateToken makes an API token.
	CreateToken(ctx context.Context, asked access.Token) (*access.Token, error)
	// RevokeToken ends a token, and the sessions that were opened with it.
	RevokeToken(ctx context.Context, id string) error
}

// Listed is an entry in a list.
type Listed struct {
	registry.Entry
	Overdue bool `json:"overdue"` // it is signed, and its re-scan is overdue
}

// Mistakef returns an error in what was asked, as against one in doing it.
func Mistakef(format string, values ...any) error {
	return registry.Mistake{Reason: fmt.Errorf(format, values...)}
}

// NotFoundf returns registry.ErrNotFound in other words, for what is not an entry.
func NotFoundf(format string, values ...any) error { return notFound(fmt.Sprintf(format, values...)) }

type notFound string

func (n notFound) Error() string { return string(n) }

func (notFound) Unwrap() error { return registry.ErrNotFound }
