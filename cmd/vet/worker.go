package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/cmd/internal/listener"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/service"
)

func (a *app) workerCommand() *cobra.Command {
	var parallel uint
	var healthAddress string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Vet what a service has queued; it needs service.database and service.store, and no key",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := a.serviceSettings()
			if err != nil {
				return err
			}
			work := func(ctx context.Context) error {
				return service.RunWorker(ctx, settings, a.home, int(parallel), newLogger(cmd))
			}
			if healthAddress == "" {
				return work(cmd.Context())
			}
			return a.workWithProbe(cmd, healthAddress, work)
		},
	}
	cmd.Flags().UintVar(&parallel, "parallel", 1, "how many tasks to work on at once")
	cmd.Flags().StringVar(&healthAddress, "health", "",
		"take no task unless the policy's sandbox starts, and then answer /healthz at this `address`")
	return cmd
}

// workWithProbe tries the sandbox first, since a worker without one would fail each task that it takes from the others.
func (a *app) workWithProbe(cmd *cobra.Command, address string, work func(context.Context) error) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	tried := pipeline.CheckSandbox(cmd.Context(), a.home, rules)
	if !tried.OK {
		return errors.New(tried.Detail)
	}
	if tried.Warning != "" {
		newLogger(cmd).Warn(tried.Warning)
	}
	plain, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w\n  next: choose another address with --health", err)
	}
	defer plain.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	group, ctx := errgroup.WithContext(cmd.Context())
	group.Go(func() error { return listener.Socket{Listener: plain}.Serve(ctx, routes, cmd.ErrOrStderr()) })
	group.Go(func() error { return work(ctx) })
	return group.Wait()
}
