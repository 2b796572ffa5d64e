// Package service is the registry over HTTP: its API, its pages, sign-in, the job queue, and the client for them.
//
// [Serve] runs a service, and [RunWorker] vets what one has queued. [Operations] is what people do with a registry:
// [Local] does it on this machine, and a [Client] has a service do it.
package service

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/server"
	"vet.invalid/vet/service/internal/telemetry"
)

// Settings set up a service and its workers. They are the section "service" of vet's configuration file.
type Settings = server.Settings

// DefaultSettings returns the settings of a machine with no configuration.
func DefaultSettings() Settings {
	return server.DefaultSettings()
}

// Config is what a service is made of. The URL in its settings must be set.
type Config = server.Config

// Serve answers requests on socket until the context ends. Meanwhile it vets and records submissions,
// publishes the approvals, and re-scans them. As it starts, it writes its address to out,
// after a token for the first admin if no admin could sign in otherwise.
func Serve(ctx context.Context, socket net.Listener, config Config, out io.Writer) error {
	s, err := server.New(ctx, config)
	if err != nil {
		return err
	}
	return s.Serve(ctx, socket, out)
}

// RunWorker vets what a service has queued, up to parallel tasks at a time, until the context ends.
// It needs the service's database and store, and no key.
func RunWorker(ctx context.Context, settings Settings, home pipeline.Home, parallel int, log *slog.Logger) error {
	storage := settings.Storage()
	if storage.Database == "" || storage.Repository == "" {
		return errors.New("a worker shares PostgreSQL and a store of blobs with the service\n" +
			"  next: set service.database and service.store; without them, vet serve does the work itself")
	}
	db, store, release, err := registry.ConnectStores(ctx, string(home), storage)
	if err != nil {
		return err
	}
	defer release()
	worker := &jobs.Worker{DB: db, Store: store, Home: home, Log: log, Outside: settings.Outside}
	return worker.Run(ctx, max(parallel, 1))
}

// Telemetry exports audit records as OpenTelemetry's spans and metrics. A nil one does nothing.
type Telemetry = telemetry.Telemetry

// StartTelemetry sets up the export as OpenTelemetry's usual variables say. It returns nil if they name no endpoint.
func StartTelemetry(ctx context.Context) (*Telemetry, error) {
	return telemetry.Start(ctx)
}
