// Package server is the registry over HTTP: its API, its pages, the MCP registry's read API and OCI pulls.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
	"vet.invalid/vet/service/internal/jobs"
)

// Config is what a service is made of. Its URL must be set.
type Config struct {
	Settings
	Registry *registry.Registry
	Home     pipeline.Home
	Policy   policy.Policy
	Log      *slog.Logger
	// Exposed is set if it listens beyond loopback.
	Exposed bool
}

// Service is an http.Handler that also has work of its own to Run.
type Service struct {
	Config
	http.Handler
	queue   *jobs.Queue
	tokens  access.Tokens
	oidc    *access.OIDC
	limiter *limiter
}

// New sets up the queue and the routes.
func New(ctx context.Context, config Config) (s *Service, err error) {
	config.URL = strings.TrimSuffix(config.URL, "/")
	s = &Service{Config: config, tokens: access.Tokens{Registry: config.Registry}, oidc: &access.OIDC{People: config.SignIn, Jobs: config.CI}, limiter: newLimiter(config.RequestsPerSecond)}
	db, _ := s.Registry.Stores()
	if s.queue, err = jobs.Open(ctx, db); err != nil {
		return nil, err
	}
	s.Handler = s.newHandler()
	return s, nil
}

// deskOf returns the desk at which a user works.
func (s *Service) deskOf(user string) desk.Local {
	r := s.Registry.As(user)
	return desk.Local{Pipeline: &pipeline.Pipeline{Home: s.Home, Policy: s.Policy, Registry: r, History: r, Progress: func(string) {}, Workers: s.delegate}}
}

// decide is the one way in which a decision is taken, on a page or through the API.
func (s *Service) decide(ctx context.Context, user, reference string, decision desk.Decision) (*desk.Decided, error) {
	d := s.deskOf(user)
	several, err := s.tokens.AreShared(ctx)
	if err != nil {
		return nil, err
	}
	d.Shared = several || s.Exposed || s.BehindTLSProxy || s.SignIn != nil || len(s.CI) > 0
	return d.Decide(ctx, reference, decision)
}

// delegate lets a re-scan read this machine's files, which only an entry that was submitted on it can name.
func (s *Service) delegate(ctx context.Context, task pipeline.Task) (pipeline.Outcome, error) {
	task.Bounds = confine.Bounds{Hosts: s.FetchHosts, Files: true}
	return s.queue.Await(ctx, task)
}

// FirstAdmin makes a token if there is no other way for an admin to sign in. Otherwise it returns nil.
func (s *Service) FirstAdmin(ctx context.Context) (*access.Token, error) {
	tokens, err := s.tokens.List(ctx)
	if err != nil || s.SignIn != nil || slices.ContainsFunc(tokens, func(t access.Token) bool { return t.Role == access.Admin }) {
		return nil, err
	}
	return s.tokens.Create(ctx, access.Token{User: "admin", Role: access.Admin})
}

// Census gives the state that telemetry exports.
func (s *Service) Census(ctx context.Context) (registry.Census, int64, error) {
	census, censusErr := s.Registry.Count(ctx, time.Now().Add(-s.Policy.Rescan.OverdueAfter.Duration()).UTC().Format(time.RFC3339))
	depth, err := s.queue.Depth(ctx, "")
	return census, depth, errors.Join(censusErr, err)
}

// Run concludes what workers finish, and keeps the re-scans going, until its context ends.
func (s *Service) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	every := func(period time.Duration, what string, chore func(context.Context) error) {
		group.Go(func() error {
			for said := ""; ctx.Err() == nil; {
				if err := chore(ctx); err != nil && ctx.Err() == nil && err.Error() != said {
					said = err.Error()
					s.Log.Error(what, "error", safetext.Shown(said))
				}
				select {
				case <-ctx.Done():
				case <-time.After(period):
				}
			}
			return nil
		})
	}
	every(150*time.Millisecond, "record a submission", func(ctx context.Context) error { return s.queue.ConcludeReady(ctx, s.conclude) })
	every(2*time.Second, "look for lost tasks", s.queue.Sweep)
	every(2*time.Second, "publish the approvals", s.publisher())
	if s.RescanEvery > 0 {
		every(min(time.Duration(s.RescanEvery), time.Minute), "re-scan", s.rescanIfDue)
	}
	if db, store := s.Registry.Stores(); s.Workers > 0 {
		group.Go(func() error {
			return (&jobs.Worker{DB: db, Store: store, Home: s.Home, Log: s.Log}).Run(ctx, int(s.Workers))
		})
	}
	return group.Wait()
}

func (s *Service) conclude(ctx context.Context, user string, task pipeline.Task, outcome pipeline.Outcome) (int64, error) {
	return s.deskOf(user).Conclude(ctx, task, outcome)
}

// publisher pushes after each decision, until that succeeds, and hourly to keep the signed list fresh.
func (s *Service) publisher() func(context.Context) error {
	var published time.Time
	return func(ctx context.Context) error {
		decided, err := s.Registry.Settle(ctx)
		if decided {
			published = time.Time{}
		}
		if s.Policy.Publish == "" || time.Since(published) < time.Hour {
			return err
		}
		if _, err = s.Registry.Publish(ctx, s.Policy.Publish); err == nil {
			published = time.Now()
		}
		return err
	}
}

// rescanParallel is how many entries a re-scan has in the queue at once. Workers set the real pace.
const rescanParallel = 16

func (s *Service) rescanIfDue(ctx context.Context) error {
	runs, err := s.Registry.PastRescans(ctx, 100)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(runs, func(run registry.PastRescan) bool { return run.Selection == "" && run.Finished })
	if at >= 0 && time.Since(time.Unix(runs[at].Started, 0)) < time.Duration(s.RescanEvery) {
		return nil
	}
	summary, err := s.deskOf("nightly").Rescan(ctx, nil, rescanParallel)
	if err == nil && len(summary.Errors) > 0 {
		err = errors.New(strings.Join(summary.Errors, "; "))
	}
	return err
}
