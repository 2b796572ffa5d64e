package gateway

import (
	"context"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/gateway/internal/backend"
	"vet.invalid/vet/gateway/internal/quarantine"
	"vet.invalid/vet/gateway/internal/sandboxspec"
	"vet.invalid/vet/gateway/internal/secrets"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/settings"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// ownUser stands for whoever started the gateway, as against a user whom a listener knows by a token.
const ownUser = ""

// server is a verified approval, made ready to run for one user.
type server struct {
	*registry.Admission
	user    string
	applied settings.Applied // the Admission's launch and rights are those of this
	secrets secrets.Set
	surface *signed.Surface
	signIn  *oauth.Session // nil unless it is a hosted server behind OAuth
	local   localProgram   // empty for a remote server
}

// localProgram is how a server runs on this machine.
type localProgram struct {
	sandbox *dynamic.Sandbox
	spec    sandbox.Spec
	roots   []string
}

func (s server) isRemote() bool { return s.Sandbox == "" }

// entry names the approval as an admin would on the command line.
func (s server) entry() string { return s.Name + "@" + reports.ShortDigest(s.Digests.Image) }

// admit verifies an approval and prepares its server. It returns the way to open a session that ends with ctx.
func (g *Gateway) admit(ctx context.Context, reference, user string) (transport.Open, error) {
	admission, err := g.verify(ctx, reference)
	if err != nil {
		detail := map[string]any{"reason": err.Error()}
		g.audit.Record(registry.Event{Kind: "run-refused", Subject: reference, Detail: detail})
		return nil, err
	}
	if mirror, isMirror := g.config.Approvals.(*registry.Mirror); isMirror && mirror.Trouble() != nil {
		g.audit.Say("%v", mirror.Trouble())
	}
	s, err := g.prepare(ctx, admission, user)
	if err != nil {
		return nil, err
	}
	return func(toClient session.Deliver) (transport.Session, error) { return g.open(ctx, s, toClient) }, nil
}

// verify returns an approval that is signed, in force and not in quarantine.
func (g *Gateway) verify(ctx context.Context, reference string) (*registry.Admission, error) {
	admission, err := g.config.Approvals.Admit(ctx, reference)
	if err != nil {
		return nil, err
	}
	if err := quarantine.Check(g.config.Home, &admission.Approval); err != nil {
		return nil, err
	}
	return admission, nil
}

func (g *Gateway) prepare(ctx context.Context, admission *registry.Admission, user string) (server, error) {
	admission.Permissions = policy.InForce(admission.Permissions, time.Now())
	s := server{Admission: admission, user: user}
	given := settings.Given{Assignments: g.config.Settings, AreShared: user != ownUser}
	applied, err := settings.Apply(s.entry(), admission.Approval, given)
	if err != nil {
		return server{}, err
	}
	s.applied = applied
	s.Launch = applied.Launch
	s.Permissions = applied.Permissions

	stored, err := recipe.Decode(admission.Recipe)
	if err != nil {
		return server{}, err
	}
	s.secrets, err = g.gatherSecrets(ctx, s, stored)
	if err != nil {
		return server{}, err
	}
	values := signed.Values{Held: s.secrets.Held, Vetted: applied.Vetted}
	s.surface = signed.Read(admission.Surface, admission.Variants, s.Permissions.Withheld, values)
	if s.isRemote() {
		s.signIn, err = g.openSignIn(s)
		return s, err
	}
	s.local, err = g.prepareProgram(ctx, s, stored)
	if err != nil {
		return server{}, err
	}
	return s, nil
}

// openSignIn returns the user's sign-in to a hosted server, if its approval has one.
func (g *Gateway) openSignIn(s server) (*oauth.Session, error) {
	if s.Launch.SignIn == nil {
		return nil, nil
	}
	logins := oauth.StoreIn(g.config.Home)
	logins.Outside = g.config.Outside
	logins.IsShared = g.hasSeveralUsers.Load()
	return logins.OpenApproved(s.Launch.Transport, *s.Launch.SignIn, s.Name)
}

// mask removes the server's real credentials, and the user's tokens for it, from a text.
func (s server) mask(text string) string {
	if s.signIn != nil {
		text = s.signIn.Mask(text)
	}
	return s.secrets.Mask(text)
}

func (g *Gateway) gatherSecrets(ctx context.Context, s server, stored *recipe.Recipe) (secrets.Set, error) {
	needs := secrets.Needs{
		Server:      s.Name,
		Required:    s.Launch.Secrets,
		Permissions: s.Permissions,
		Shapes:      stored.Shapes,
		IsRemote:    s.isRemote(),
	}
	return secrets.Gather(ctx, needs, secrets.Sources{
		ByName:    g.config.Credentials,
		AreShared: s.user != ownUser,
		Stderr:    g.config.Messages,
		Say:       g.audit.Say,
	})
}

// prepareProgram unpacks a server's image, and settles which sandbox it runs in and what that holds.
func (g *Gateway) prepareProgram(ctx context.Context, s server, stored *recipe.Recipe) (localProgram, error) {
	program, err := pinning.Unpack(s.Image, stored.Program, g.config.Cache, &g.unpacked)
	if err != nil {
		return localProgram{}, err
	}
	opened, err := g.sandboxes.For(ctx, program)
	if err != nil {
		return localProgram{}, err
	}
	if err := backend.CheckAddresses(s.Name, s.Permissions.Network, opened.Kind); err != nil {
		return localProgram{}, err
	}
	approved := sandboxspec.Server{
		Name:        s.Name,
		Source:      s.Source,
		User:        s.user,
		Launch:      s.Launch,
		Permissions: s.Permissions,
		Program:     program,
		Launchers:   stored.Launchers,
		Held:        s.secrets.Held,
	}
	spec, roots, err := sandboxspec.Build(approved, sandboxspec.Host{
		Home:         g.config.Home,
		Cache:        g.config.Cache,
		Folders:      g.config.Folders,
		AuthorityPEM: g.authority.PEM,
		Limits:       g.config.Policy.Limits.ForServer(),
	})
	if err != nil {
		return localProgram{}, err
	}
	return localProgram{sandbox: opened, spec: spec, roots: roots}, nil
}
