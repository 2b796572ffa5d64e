package gateway

import (
	"context"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/gateway/internal/accounts"
	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/sandboxspec"
	"vet.invalid/vet/gateway/internal/secrets"
	"vet.invalid/vet/gateway/internal/settings"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// server is a verified approval, made ready to run for one user.
type server struct {
	*registry.Admission
	user           user
	memory         *flows.Memory    // nil if no flow is followed
	accountVersion int              // of the user's, when it was read
	applied        settings.Applied // the Admission's launch and rights are those of this
	secrets        secrets.Set
	surface        *signed.Surface
	forFlows       flows.Server
	signIn         *oauth.Session // nil unless it is a hosted server behind OAuth
	local          localProgram   // empty for a remote server
}

// localProgram is how a server runs on this machine.
type localProgram struct {
	sandbox *dynamic.Sandbox
	spec    sandbox.Spec
	roots   []string
	folders []string // that the user has granted it
	home    string   // its private one, if it has one
}

func (s server) isRemote() bool { return s.Sandbox == "" }

// entry names the approval as an admin would on the command line.
func (s server) entry() string { return s.Name + "@" + reports.ShortDigest(s.Digests.Image) }

func (g *Gateway) prepare(ctx context.Context, admission *registry.Admission, u user) (server, error) {
	admission.Permissions = policy.InForce(admission.Permissions, time.Now())
	s := server{Admission: admission, user: u}
	if u.account != nil {
		s.accountVersion = u.account.Version()
	}
	profile, err := u.profile()
	if err != nil {
		return server{}, err
	}
	given := settings.Given{Assignments: slices.Clone(g.config.Settings), AreShared: u.hasSeveralServers()}
	given.IgnoresVariables = profile.Credentials != nil
	for name, value := range profile.Settings {
		given.Assignments = slices.DeleteFunc(given.Assignments, func(operators string) bool {
			return strings.HasPrefix(operators, name+"=")
		})
		given.Assignments = append(given.Assignments, name+"="+value)
	}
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
	s.secrets, err = g.gatherSecrets(ctx, s, stored, profile)
	if err != nil {
		return server{}, err
	}
	values := signed.Values{Held: s.secrets.Held, Vetted: applied.Vetted}
	withheld := slices.Clone(s.Permissions.Withheld)
	for _, tool := range surface.AllTools(admission.Surface, admission.Variants) {
		if g.hides(u, &admission.Approval, tool.Name) {
			withheld = append(withheld, tool.Name)
		}
	}
	s.surface = signed.Read(admission.Surface, admission.Variants, withheld, values)
	s.forFlows = flows.Server{Name: s.Name, Labels: s.Labels, Tools: s.surface.Names(signed.Tools)}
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
	return g.loginsOf(s.user).OpenApproved(s.Launch.Transport, *s.Launch.SignIn, s.Name)
}

// mask removes the server's real credentials, and the user's tokens for it, from a text.
func (s server) mask(text string) string {
	if s.signIn != nil {
		text = s.signIn.Mask(text)
	}
	return s.secrets.Mask(text)
}

func (g *Gateway) gatherSecrets(
	ctx context.Context, s server, stored *recipe.Recipe, profile accounts.Profile,
) (secrets.Set, error) {
	needs := secrets.Needs{
		Server:      s.Name,
		Required:    s.Launch.Secrets,
		Permissions: s.Permissions,
		Shapes:      stored.Shapes,
		IsRemote:    s.isRemote(),
	}
	sources := g.config.Credentials
	// A person's setting can move a credential to a host of their choice. The company's must not follow it there.
	for name := range s.applied.Own {
		if profile.Settings[name] != "" {
			sources = nil
		}
	}
	return secrets.Gather(ctx, needs, secrets.Sources{
		ByName:    sources,
		Own:       profile.Credentials,
		AreShared: s.user.hasSeveralServers(),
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
	approved := sandboxspec.Server{
		Name:        s.Name,
		Source:      s.Source,
		User:        s.user.ID,
		Launch:      s.Launch,
		Permissions: s.Permissions,
		Program:     program,
		Launchers:   stored.Launchers,
		Held:        s.secrets.Held,
	}
	host := sandboxspec.Host{
		Home:         g.config.Home,
		Cache:        g.config.Cache,
		Folders:      g.foldersFor(s),
		AuthorityPEM: g.authority.PEM,
		Limits:       g.config.Policy.Limits.ForServer(),
	}
	if s.user.account != nil {
		host.State = s.user.account.StateDir()
	}
	spec, roots, err := sandboxspec.Build(approved, host)
	if err != nil {
		return localProgram{}, err
	}
	home := sandboxspec.PrivateHome(approved, host)
	return localProgram{sandbox: opened, spec: spec, roots: roots, folders: host.Folders, home: home}, nil
}
