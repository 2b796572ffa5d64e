package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the registry: review pages, the API, the catalogue and OCI pulls", Args: exactly(0),
		Long: "Serve the registry: review pages, the API, the catalogue and OCI pulls.\nIt needs no set-up. The rest is under service in $VET_CONFIG or /etc/vet/config.yaml.",
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			config := service.Config{Settings: a.machine.Service, Registry: r, Home: a.home, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}
			socket, scheme, err := listen(address, config.TLSCert, config.TLSKey, config.BehindTLSProxy, "set service.tls_cert and tls_key, or service.behind_tls_proxy")
			if err != nil {
				return err
			}
			defer socket.Close()
			if config.Exposed = !isLoopback(socket); config.Exposed && config.URL == "" {
				return errors.New("beyond loopback, the service must know its own address\n  next: set service.url")
			}
			config.URL = cmp.Or(config.URL, scheme+"://"+socket.Addr().String())
			if config.Policy, err = a.policy(); err != nil {
				return err
			}
			return a.serve(cmd, config, socket)
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:8470", "the `address` to listen on")
	return cmd
}

func (a *app) serve(cmd *cobra.Command, config service.Config, socket net.Listener) error {
	group, ctx := errgroup.WithContext(cmd.Context())
	s, err := service.New(ctx, config)
	if err != nil {
		return err
	}
	first, err := s.FirstAdmin(ctx)
	if err = cmp.Or(err, a.telemetry.Gauge(s.Census)); err != nil {
		return err
	}
	if first != nil {
		fmt.Fprintf(cmd.OutOrStdout(), "The first admin signs in with this token, which is shown only once. It is also their VET_TOKEN.\n\n  %s\n\n", first.Secret)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "vet is serving %s\n", s.URL)
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn)}
	group.Go(func() error { return s.Run(ctx) })
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // whatever is still going is cut off next
		return server.Close()
	})
	group.Go(func() error {
		if err := server.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}

func isLoopback(socket net.Listener) bool { return socket.Addr().(*net.TCPAddr).IP.IsLoopback() }

// listen refuses to let tokens travel in the clear. advice says how to set up TLS.
func listen(address, certFile, keyFile string, behindProxy bool, advice string) (socket net.Listener, scheme string, err error) {
	if socket, err = net.Listen("tcp", address); err != nil {
		return nil, "", fmt.Errorf("%w\n  next: choose another address with --listen", err)
	}
	if certFile != "" {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		return tls.NewListener(socket, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}), "https", err
	}
	if !isLoopback(socket) && !behindProxy {
		return nil, "", errors.New("beyond loopback, tokens would travel in the clear\n  next: " + advice)
	}
	return socket, "http", nil
}

func (a *app) workerCommand() *cobra.Command {
	var parallel uint
	cmd := &cobra.Command{
		Use: "worker", Short: "Vet what a service has queued; it needs service.database and service.store, and no key", Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			storage := a.machine.Service.Storage()
			if storage.Database == "" || storage.Repository == "" {
				return errors.New("a worker shares PostgreSQL and an OCI repository with the service\n  next: set service.database and service.store; without them, vet serve does the work itself")
			}
			db, store, release, err := registry.ConnectStores(cmd.Context(), string(a.home), storage)
			if err != nil {
				return err
			}
			defer release()
			worker := &service.Worker{DB: db, Store: store, Home: a.home, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}
			return worker.Run(cmd.Context(), int(max(parallel, 1)))
		},
	}
	cmd.Flags().UintVar(&parallel, "parallel", 1, "how many tasks to work on at once")
	return cmd
}
