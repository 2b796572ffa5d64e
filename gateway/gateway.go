// Package gateway runs an approved server, and holds it to its approval in both directions.
//
// This package only puts the parts together. A client's message comes in through internal/transport, and
// internal/session moves it through the lists of internal/checks to the server, which internal/backend
// starts or reaches. Before that, internal/guard holds each call to the rules and the flows, and for several servers
// as one, internal/hub picks the session.
// All that a sandboxed server sends to other hosts goes through internal/egress.
package gateway

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"vet.invalid/vet/gateway/internal/audit"
	"vet.invalid/vet/gateway/internal/backend"
	"vet.invalid/vet/gateway/internal/content"
	"vet.invalid/vet/gateway/internal/guard"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/authority"
	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// Approvals verifies that a server may run. It is this machine's registry, or a copy of a company's.
type Approvals interface {
	Admit(ctx context.Context, reference string) (*registry.Admission, error)
}

// Config is what the user and the admin have set.
type Config struct {
	Approvals         Approvals
	Local             *registry.Registry // for the audit log, even if approvals come from elsewhere
	Home, Cache, Work string
	Policy            policy.Policy
	Outside           outbound.Settings

	Folders     []string          // that the user grants, each perhaps ending in ":ro"
	Credentials map[string]string // by name, where each comes from if not from the variable of that name
	Settings    []string          // the user's own values, as SETTING=VALUE
	PerCall     bool              // whether each tool call gets a sandbox of its own
	SandboxKind string
	User        string    // who started the gateway, as the rules know them
	Version     string    // of vet
	SearchAbove int       // for several servers as one, the most tools that are listed; 0 is DefaultSearchAbove
	Messages    io.Writer // for the user
	// Upload, if set, takes the audit log to the service.
	Upload func(context.Context) error

	// Given, unless it is nil, holds the values of the credentials. This process's variables are then someone else's:
	// no credential, setting or webhook is taken from them.
	Given map[string]string
}

// DefaultSearchAbove is as many tools as some clients take at all.
const DefaultSearchAbove = 128

// Gateway serves any number of approved servers and clients.
type Gateway struct {
	hasSeveralUsers atomic.Bool // a listener serves more than one

	config    Config
	audit     *audit.Writer
	authority *authority.Authority
	sandboxes *backend.Sandboxes
	unpacked  workdir.Holds
	approvals approvalCache
	limits    guard.Limits
}

// New returns a gateway, which must be closed for the last of its records to be written.
func New(config Config) (*Gateway, error) {
	if err := backend.CheckKind(config.SandboxKind); err != nil {
		return nil, err
	}
	issuer, err := authority.New("vet gateway")
	if err != nil {
		return nil, err
	}
	go content.Preload()
	webhook := config.Policy.Webhook()
	if config.Given != nil {
		webhook = config.Policy.Alerts.Webhook
	}
	writer := audit.NewWriter(audit.Config{
		Store:    config.Local,
		Webhook:  webhook,
		Messages: config.Messages,
		Upload:   config.Upload,
	})
	sandboxes := backend.NewSandboxes(backend.SandboxChoice{
		Kind:   config.SandboxKind,
		Policy: config.Policy.Sandbox,
		Limits: config.Policy.Limits.ForServer(),
		Work:   config.Work,
		Say:    writer.Say,
	})
	return &Gateway{config: config, audit: writer, authority: issuer, sandboxes: sandboxes}, nil
}

// Close releases the gateway's sandboxes and files, and finishes the audit log.
func (g *Gateway) Close() error {
	g.sandboxes.Close()
	g.unpacked.Release()
	return g.audit.Close()
}

// ServeStdio serves one client, until it leaves or the server may no longer run.
func (g *Gateway) ServeStdio(ctx context.Context, reference string, in io.Reader, out io.Writer) error {
	open, err := g.admit(ctx, reference, g.ownUser())
	if err != nil {
		return err
	}
	return transport.ServeStdio(ctx, open, in, out)
}

// ServeAsOne serves several servers to one client, until it leaves. Each tool is named SERVER__TOOL.
// A server that may not run is left out. It refuses only if none may.
func (g *Gateway) ServeAsOne(ctx context.Context, references []string, in io.Reader, out io.Writer) error {
	open, err := g.admitAsOne(ctx, references, g.ownUser())
	if err != nil {
		return err
	}
	return transport.ServeStdio(ctx, open, in, out)
}

func isRefusal(err error) bool {
	var refusal *registry.Refusal
	return errors.As(err, &refusal)
}
