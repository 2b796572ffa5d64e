package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/progress"
	"vet.invalid/vet/gateway"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

// The work of a command, by what it needs to have opened for it.
type (
	action           = func(cmd *cobra.Command, args []string) error
	registryAction   = func(cmd *cobra.Command, r *registry.Registry, args []string) error
	operationsAction = func(cmd *cobra.Command, ops service.Operations, args []string) error
)

var errFolderIsReadOnly = errors.New(
	"--registry is not a URL, and a folder is only read, by scan and submit --dry-run\n" +
		"  next: start a service's address with https:// or http://; for a folder, set VET_HOME")

// openRegistry opens this machine's own registry. watch, if set, is told of each new audit record.
func (a *app) openRegistry(ctx context.Context, watch func(registry.Record)) (*registry.Registry, error) {
	storage := a.config.Service.Storage()
	storage.Watch = watch
	storage.Warn = func(message string) { printError(os.Stderr, errors.New(message)) }
	storage.Checkpoint = a.config.Checkpoint
	storage.ForRevocation = a.isRevoking
	return registry.Open(ctx, string(a.home), actor(), storage)
}

// serviceClient returns a client of the service that is in use, or nil if none is.
func (a *app) serviceClient() (*service.Client, error) {
	if !a.usesService() {
		return nil, nil
	}
	outbound, err := a.config.Outbound()
	if err != nil {
		return nil, err
	}
	return service.NewClient(a.registryAddress(), a.config.TokenFile, outbound)
}

// withRegistry has this machine's own registry open during some work.
func (a *app) withRegistry(work registryAction) action {
	return func(cmd *cobra.Command, args []string) error {
		telemetry, err := service.StartTelemetry(cmd.Context())
		if err != nil {
			return err
		}
		a.telemetry = telemetry
		r, err := a.openRegistry(cmd.Context(), telemetry.Watch)
		if err != nil {
			return err
		}
		workErr := work(cmd, r, args)
		return a.closeRegistry(cmd, r, workErr)
	}
}

// closeRegistry publishes what was decided and closes the registry, whether or not the work failed.
// It returns the error with which the command is to end.
func (a *app) closeRegistry(cmd *cobra.Command, r *registry.Registry, workErr error) error {
	stderr := cmd.ErrOrStderr()
	result := workErr
	decided, settleErr := r.Settle(context.WithoutCancel(cmd.Context()))
	// A re-scan publishes even if it decided nothing, since that is what keeps the published list fresh.
	if decided || cmd.Name() == "rescan" {
		if err := a.publishIfPolicyAsks(cmd, r); err != nil {
			result = gravest(reportError(stderr, workErr), reportError(stderr, err))
		}
	}
	// These do not change the result, since the work itself is already on disk.
	if err := errors.Join(settleErr, a.telemetry.Close(), r.Close()); err != nil {
		printError(stderr, err)
	}
	return result
}

// withOwnRegistry is withRegistry for work that cannot be done from afar. It refuses if another registry is named.
func (a *app) withOwnRegistry(work registryAction) action {
	return func(cmd *cobra.Command, args []string) error {
		if a.registryFlag != "" || a.usesService() {
			return fmt.Errorf("%s works only on the machine that holds the registry, "+
				"and this one is pointed at another", cmd.CommandPath())
		}
		return a.withRegistry(work)(cmd, args)
	}
}

// withOperations gives work the operations of the service that is in use, or else of this machine's own registry.
func (a *app) withOperations(work operationsAction) action {
	workLocally := a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
		rules, err := a.policy()
		if err != nil {
			return err
		}
		return work(cmd, service.Local(r, a.home, rules), args)
	})
	return func(cmd *cobra.Command, args []string) error {
		client, err := a.serviceClient()
		if err != nil {
			return err
		}
		if client != nil {
			return work(cmd, client, args)
		}
		if a.registryFlag != "" {
			return errFolderIsReadOnly
		}
		return workLocally(cmd, args)
	}
}

// withPipeline gives work a pipeline that shows its progress, and stores in r.
// If r is nil it stores nothing, but still compares with a registry if there is one.
func (a *app) withPipeline(ctx context.Context, r *registry.Registry, work func(*pipeline.Pipeline) error) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	client, err := a.serviceClient()
	if err != nil {
		return err
	}
	p := &pipeline.Pipeline{Home: a.home, Policy: rules, Registry: r, History: r}
	if client != nil {
		p.Service = client
	} else if r == nil {
		history, err := a.openHistory(ctx)
		if err != nil {
			return err
		}
		if history != nil {
			defer history.Close()
		}
		p.History = history
	}
	display := progress.Start()
	defer display.Stop()
	p.Progress = display.Show
	return work(p)
}

// openHistory opens the registry that a dry run is compared with. It returns nil if this machine has none yet.
func (a *app) openHistory(ctx context.Context) (*registry.Registry, error) {
	if a.registryFlag == "" && a.config.Service.Storage().Database != "" {
		return a.openRegistry(ctx, nil)
	}
	r, err := registry.OpenExisting(ctx, cmp.Or(a.registryFlag, string(a.home)))
	if err != nil {
		return nil, err
	}
	if r == nil && a.registryFlag != "" {
		return nil, fmt.Errorf("there is no registry in %s\n"+
			"  next: leave out --registry to check without comparing, or see docs/pull-requests.md", a.registryFlag)
	}
	return r, nil
}

// approvals is a registry that servers are run from.
type approvals interface {
	gateway.Approvals
	Approved(context.Context) ([]registry.Entry, error)
	Approval(context.Context, registry.Entry) (*registry.Approval, error)
}

// openApprovals returns a mirror of the service or the OCI repository that is in use, or else this machine's registry.
func (a *app) openApprovals(own *registry.Registry) (approvals, error) {
	if a.registryAddress() == "" {
		return own, nil
	}
	client, err := a.serviceClient()
	if err != nil {
		return nil, err
	}
	keys, err := a.config.TrustedKeys(a.keyFiles)
	if err != nil {
		return nil, err
	}
	maxAge := a.config.OfflineFor.Duration()
	if client != nil {
		return client.Mirror(string(a.home), keys, maxAge)
	}
	return registry.OpenMirror(string(a.home), a.registryAddress(), keys, maxAge)
}
