package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"vet.invalid/vet/gateway/internal/audit"
	"vet.invalid/vet/gateway/internal/backend"
	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/content"
	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/gateway/internal/quarantine"
	"vet.invalid/vet/gateway/internal/sandboxspec"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/gateway/internal/walls"
	"vet.invalid/vet/internal/network/alert"
)

// run is a session whose start and end are in the audit log.
type run struct {
	*session.Session
	began        time.Time
	log          *audit.Run
	quarantine   *quarantine.Enforcer
	violations   *violation.Reporter
	notes        *violation.Notes
	walls        *walls.Explainer
	surface      *signed.Surface
	releaseState func() error
}

func (r *run) SchemaOf(tool string) []byte { return r.surface.SchemaOf(tool) }

// open starts a session with a server.
func (g *Gateway) open(ctx context.Context, s server, toClient session.Deliver) (transport.Session, error) {
	r := g.newRun(ctx, s, toClient)
	var err error
	if r.releaseState, err = useState(s); err != nil {
		return nil, err
	}
	detail := map[string]any{"version": s.Version, "owner": s.Owner, "folders": s.local.folders}
	if len(s.applied.Own) > 0 {
		detail["settings"] = s.applied.Own
	}
	r.log.Record("run", detail)
	cleaner := content.Cleaner{
		Mask:   s.mask,
		Redact: g.config.Policy.Gateway.Redact,
		Text:   g.config.Policy.Text,
		Report: r.violations.Report,
		Record: r.log.Record,
	}
	lists := checks.New(checks.Config{
		Entry:          s.entry(),
		Surface:        s.surface,
		ClientRights:   s.Permissions.Client,
		AppRights:      s.Permissions.App,
		IsRemote:       s.isRemote(),
		LogArguments:   g.config.Policy.Gateway.LogArguments,
		Mask:           s.mask,
		Clean:          cleaner.Clean,
		CleanerOfReply: cleaner.ForReply,
		Report:         r.violations.Report,
		TakeNotes:      r.notes.Take,
		Explain:        r.walls.Explain,
		Remember:       s.remember,
	})
	err = r.Start(session.Config{
		ID:         r.log.ID,
		Checks:     lists,
		Connect:    g.connector(s, r),
		OverHTTP:   s.isRemote() || s.Launch.Transport != "",
		PerCall:    g.config.PerCall && !s.isRemote(),
		StartLimit: g.config.Policy.Limits.Start.Duration(),
		Roots:      s.local.roots,
		AwaitRoots: len(s.local.folders) > 0,
		Recheck:    func(ctx context.Context) error { return g.recheck(ctx, s) },
		CleanError: cleaner.CleanError,
		Report:     r.violations.Report,
		Record:     r.log.Record,
	})
	if err != nil {
		return nil, errors.Join(err, r.releaseState())
	}
	return r, nil
}

// useState unseals the private home of a server whose user has an account, until release is called.
func useState(s server) (release func() error, err error) {
	if s.user.account == nil || s.local.home == "" {
		return func() error { return nil }, nil
	}
	release, err = s.user.account.UseState(s.local.home)
	if err != nil {
		return nil, err
	}
	if err := sandboxspec.MakePrivateHome(s.local.home); err != nil {
		return nil, errors.Join(err, release())
	}
	return release, nil
}

// remember shows the session's flows what a call has returned.
func (s server) remember(tool string, arguments, data []byte) {
	if s.memory != nil {
		s.memory.Remember(s.forFlows.Call(tool, arguments), data)
	}
}

// newRun returns a session that has not started, with all that it reports to.
func (g *Gateway) newRun(ctx context.Context, s server, toClient session.Deliver) *run {
	subject := alert.Subject{Name: s.Name, Version: s.Version, Image: s.Digests.Image, Owner: s.Owner}
	r := &run{Session: session.New(ctx, toClient), began: time.Now(), log: g.audit.NewRun(subject, s.user.nameInLog())}
	r.surface = s.surface
	r.notes = &violation.Notes{HasPending: r.HasPending}
	r.walls = &walls.Explainer{Entry: s.entry(), Launch: s.Launch, Permissions: s.Permissions, Unset: s.secrets.Unset}
	if !s.isRemote() {
		r.walls.Files = &walls.Files{Mounts: s.local.spec.Mounts}
	}
	r.violations = &violation.Reporter{Log: r.log, Owner: s.Owner}
	r.quarantine = &quarantine.Enforcer{
		Home:     g.config.Home,
		Approval: &s.Approval,
		Registry: g.config.Local,
		Session:  r.Session,
		Record:   r.log.Record,
		Say:      g.audit.Say,
	}
	if g.config.Policy.Gateway.Quarantine {
		r.violations.Quarantine = func(what string) { r.quarantine.Impose(ctx, what) }
	}
	return r
}

// connector returns the way to reach a server: over the network, or by starting it in a sandbox.
func (g *Gateway) connector(s server, r *run) session.Connect {
	rights := egress.Rights(s.Permissions)
	outside := egress.Outside{Settings: g.config.Outside}
	if s.isRemote() {
		header := http.Header{}
		for name, template := range s.Launch.Headers {
			header.Set(name, template)
		}
		remote := backend.Remote{
			Name:        s.Name,
			URL:         s.Launch.Transport,
			Header:      header,
			Credentials: s.secrets.InHeaders(s.Launch.Headers),
			Rights:      rights,
			Outside:     outside,
			SchemaOf:    s.surface.SchemaOf,
			SignIn:      s.signIn,
		}
		return remote.Connect
	}
	sandboxed := backend.Sandboxed{
		Name:       s.Name,
		Sandbox:    s.local.sandbox,
		Spec:       s.local.spec,
		URL:        s.Launch.Transport,
		SchemaOf:   s.surface.SchemaOf,
		StartLimit: g.config.Policy.Limits.Start.Duration(),
		Egress: egress.Config{
			Rights:      rights,
			Outside:     outside,
			Credentials: s.secrets.Proxied,
			PlainHTTP:   s.applied.PlainHTTP,
			Authority:   g.authority,
		},
		Monitor: backend.Monitor{
			Entry:  s.entry(),
			Log:    r.log,
			Report: r.violations.Report,
			Notes:  r.notes,
			Walls:  r.walls,
			Mask:   s.mask,
		},
	}
	return sandboxed.Connect
}

// recheck returns each reason why a server may no longer run. One is that what it does can no longer be recorded.
func (g *Gateway) recheck(ctx context.Context, s server) error {
	takesFromAccount := s.user.account != nil && len(s.Permissions.Env)+len(s.Permissions.UserSettings) > 0
	if takesFromAccount && s.user.account.Version() != s.accountVersion {
		return fmt.Errorf("%s has stopped, since the account of %s has changed", s.Name, s.user.Name)
	}
	return errors.Join(g.approvals.recheck(ctx, g.config.Home, s.Admission), g.audit.Err())
}

// Wait records the end of the session, once its sandboxes are gone. It returns why that came, unless all was well.
func (r *run) Wait() error {
	reason := r.Session.Wait()
	firstLine, _, _ := strings.Cut(reason.Error(), "\n")
	r.quarantine.AfterRecording(func() {
		r.log.Record("run-end", map[string]any{"reason": firstLine, "ms": time.Since(r.began).Milliseconds()})
	})
	if session.IsOrderly(reason) {
		return r.releaseState()
	}
	return errors.Join(reason, r.releaseState())
}
