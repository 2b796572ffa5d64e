// Package server is the registry over HTTP: its API, its pages, the MCP registry's read API and OCI pulls.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/flash"
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/requests"
	"vet.invalid/vet/service/internal/telemetry"
)

// Config is what a service is made of. The URL in its settings must be set.
type Config struct {
	Settings
	Registry  *registry.Registry
	Home      pipeline.Home
	Policy    policy.Policy
	Log       *slog.Logger
	Telemetry *telemetry.Telemetry // may be nil
	// Exposed is set if the service listens beyond loopback.
	Exposed bool
}

// Service answers HTTP requests, and has chores of its own to do in the background.
type Service struct {
	Config
	http.Handler
	db      *sqldb.DB
	queue   *jobs.Queue
	tokens  access.Tokens
	oidc    *access.OIDC
	limiter *limiter

	requests *requests.Tracker
	flashes  flash.Store
}

// New sets up the queue and the routes.
func New(ctx context.Context, config Config) (*Service, error) {
	config.URL = strings.TrimSuffix(config.URL, "/")
	db, _ := config.Registry.Stores()
	queue, err := jobs.Open(ctx, db)
	if err != nil {
		return nil, err
	}
	s := &Service{
		Config:  config,
		db:      db,
		queue:   queue,
		tokens:  access.Tokens{Registry: config.Registry},
		oidc:    &access.OIDC{People: config.SignIn, Jobs: config.CI},
		limiter: newLimiter(config.RequestsPerSecond),
		flashes: flash.Store{DB: db},
	}
	s.requests = requests.NewTracker(requests.Config{
		Registry:    config.Registry,
		Queue:       queue,
		NewTask:     s.as("").Pipeline().NewTask,
		FetchHosts:  config.FetchHosts,
		PerDay:      config.AsksPerDay,
		SendsAlerts: config.Policy.Webhook() != "",
	})
	if err := s.tokens.Rebuild(ctx); err != nil {
		config.Log.Error("hold the tokens to the audit log", "error", err)
	}
	s.Handler = s.newHandler()
	return s, nil
}

// as returns the operations on the registry, done in a user's name.
func (s *Service) as(user string) operations.Local {
	return operations.Local{Registry: s.Registry.As(user), Home: s.Home, Policy: s.Policy, Workers: s.delegate}
}

// asCaller is as for what depends on how the user signed in: decisions, and the making of tokens.
func (s *Service) asCaller(c *call) operations.Local {
	asUser := s.as(c.User)
	asUser.Caller = c.Caller
	return asUser
}

// delegate has a worker do a task of a re-scan.
// The task may read this machine's files, which only an entry that was submitted on this machine can name.
func (s *Service) delegate(ctx context.Context, task pipeline.Task) (pipeline.Outcome, error) {
	task.Bounds = confine.Bounds{Hosts: s.FetchHosts, Files: true}
	return s.queue.Await(ctx, task)
}

// decide is the one way in which a decision is taken, on a page or through the API.
func (s *Service) decide(c *call, reference string, decision operations.Decision) (*operations.Decided, error) {
	decider, err := s.asDecider(c)
	if err != nil {
		return nil, err
	}
	return decider.Decide(c.Context(), reference, decision)
}

// asDecider is asCaller, with the duties separated if the service is shared.
func (s *Service) asDecider(c *call) (operations.Local, error) {
	decider := s.asCaller(c)
	shared, err := s.isShared(c.Context())
	decider.SeparateDuties = shared
	return decider, err
}

// isShared reports whether anything suggests that more than one person works with the service.
func (s *Service) isShared(ctx context.Context) (bool, error) {
	severalWriters, err := s.tokens.HaveSeveralWriters(ctx)
	if err != nil {
		return false, err
	}
	reachable := s.Exposed || s.BehindTLSProxy
	hasProvider := s.SignIn != nil || len(s.CI) > 0
	return severalWriters || reachable || hasProvider, nil
}
