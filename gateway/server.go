// Package gateway runs an approved server, and holds it to its approval in both directions.
package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/authority"
	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/scanners"
)

const recheckEvery = time.Second

// Approvals is where leave to run comes from.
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
	PerCall     bool
	SandboxKind string
	Messages    io.Writer // for the user
	// Upload, if set, takes the audit log to the service.
	Upload func(context.Context) error
}

// Gateway serves any number of approved servers and clients.
type Gateway struct {
	Config
	audit     *auditor
	authority *authority.Authority
	sandboxes sandboxes
	unpacked  workdir.Holds
}

// New returns a gateway, which must be closed for the last of its records to be written.
func New(config Config) (g *Gateway, err error) {
	if err := checkKind(config.SandboxKind); err != nil {
		return nil, err
	}
	g = &Gateway{Config: config, sandboxes: sandboxes{opened: map[string]*dynamic.Sandbox{}}}
	if g.authority, err = authority.New("vet gateway"); err != nil {
		return nil, err
	}
	go scanners.Clean("It loads its tables on first use.", nil)
	g.audit = newAuditor(config.Local, config.Policy.Webhook(), config.Messages)
	if config.Upload != nil {
		g.audit.workers.Go(func() { g.audit.upload(config.Upload) })
	}
	return g, nil
}

// Close finishes the audit log.
func (g *Gateway) Close() error {
	g.sandboxes.close()
	g.unpacked.Release()
	return g.audit.close()
}

// server is an approval, made ready to run.
type server struct {
	*Gateway
	*registry.Admission
	client  string // who it runs for, if that is not the gateway's own user
	signed  *signedSurface
	secrets secrets
	program sandbox.Program
	cages   *dynamic.Sandbox
	spec    sandbox.Spec
	roots   []string
}

func (g *Gateway) admit(ctx context.Context, reference, client string) (*server, error) {
	admission, err := g.Approvals.Admit(ctx, reference)
	if err == nil {
		err = g.checkQuarantine(admission)
	}
	if err != nil {
		g.audit.note(registry.Event{Kind: "run-refused", Subject: reference, Detail: map[string]any{"reason": err.Error()}})
		return nil, err
	}
	if mirror, isCopy := g.Approvals.(*registry.Mirror); isCopy && mirror.Trouble() != nil {
		g.audit.say("%v", mirror.Trouble())
	}
	s := &server{Gateway: g, Admission: admission, client: client}
	s.Permissions = policy.InForce(s.Permissions, time.Now())
	stored, err := recipe.Decode(admission.Recipe)
	if err != nil {
		return nil, err
	}
	if s.secrets, err = s.gatherSecrets(ctx, stored.Shapes); err != nil {
		return nil, err
	}
	s.signed = readSigned(admission.Surface, s.Permissions.Withheld, s.secrets.held)
	if s.isRemote() {
		return s, nil
	}
	if s.program, err = pinning.Unpack(admission.Image, stored.Program, g.Cache, &g.unpacked); err != nil {
		return nil, err
	}
	if s.cages, err = g.sandboxFor(ctx, s.program); err != nil {
		return nil, err
	}
	if err := s.checkAddresses(); err != nil {
		return nil, err
	}
	return s, s.furnish(stored.Launchers)
}

func (s *server) isRemote() bool { return s.Sandbox == "" }

// errClientLeft is how a session ends when all is well.
var errClientLeft = errors.New("the client left")

// session is one client's conversation with a server of its own.
type session struct {
	*server
	id      string
	began   time.Time
	life    context.Context //nolint:containedctx // it is the session's own
	end     context.CancelCauseFunc
	workers sync.WaitGroup
	// recording is held while a quarantine is written, which the session must outlast.
	recording sync.Mutex
	// toClient delivers a message. replyTo is the id of the request that it answers, if any.
	toClient func(message []byte, replyTo string)
	main     *backend
	spare    chan *backend

	lock       sync.Mutex
	pending    map[string]*request // the client's, by id
	asked      map[string]question // the server's, by the id that the client was given
	changed    map[string]bool     // the tools and prompts that were last listed otherwise than they were signed
	notes      []string            // for the next result
	violations map[string]int
	serial     int
}

func (s *server) open(ctx context.Context, toClient func([]byte, string)) (*session, error) {
	c := &session{
		server: s, id: strings.ToLower(rand.Text()[:12]), began: time.Now(), toClient: toClient,
		pending: map[string]*request{}, asked: map[string]question{}, changed: map[string]bool{}, violations: map[string]int{},
	}
	c.life, c.end = context.WithCancelCause(ctx)
	c.note("run", map[string]any{"version": s.Version, "owner": s.Owner, "folders": s.Folders})
	c.main = &backend{}
	if err := c.start(c.main, c.end); err != nil {
		c.end(err)
		return nil, err
	}
	c.workers.Go(c.watch)
	return c, nil
}

// watch ends the session when its approval does, or when it can no longer be recorded.
func (c *session) watch() {
	for {
		select {
		case <-c.life.Done():
			return
		case <-time.After(recheckEvery):
		}
		if err := errors.Join(c.StillHolds(c.life), c.checkQuarantine(c.Admission), c.audit.failure()); err != nil {
			c.end(err)
		}
	}
}

// wait returns, once the session has ended and its sandboxes are gone, why it did.
func (c *session) wait() error {
	<-c.life.Done()
	reason := context.Cause(c.life)
	c.failPending(nil, reason)
	c.workers.Wait()
	c.recording.Lock()
	defer c.recording.Unlock()
	c.note("run-end", map[string]any{"reason": strings.SplitN(reason.Error(), "\n", 2)[0], "ms": time.Since(c.began).Milliseconds()})
	if errors.Is(reason, errClientLeft) || errors.Is(reason, context.Canceled) {
		return nil
	}
	return reason
}

func (c *session) note(kind string, detail map[string]any) {
	if detail["image"] = c.Digests.Image; c.client != "" {
		detail["user"] = c.client
	}
	c.audit.note(registry.Event{Kind: kind, Subject: c.Name, Run: c.id, At: time.Now().UTC(), Detail: detail})
}

// SandboxStarted implements sandbox.Journal.
func (c *session) SandboxStarted(task string, limits sandbox.Limits) {
	c.note("sandbox-start", map[string]any{"task": task, "sandbox": c.cages.Kind, "limits": limits})
}

// SandboxEnded implements sandbox.Journal.
func (c *session) SandboxEnded(task string, ending sandbox.Ending) {
	c.note("sandbox-end", ending.Detail(task))
}

func (c *session) nextID() string {
	c.serial++
	return fmt.Sprintf(`"vet-%s-%d"`, c.id, c.serial)
}
