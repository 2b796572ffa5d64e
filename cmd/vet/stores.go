package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

type action = func(*cobra.Command, []string) error

func (a *app) open(ctx context.Context, watch func(registry.Record)) (*registry.Registry, error) {
	storage := a.machine.Service.Storage()
	storage.Watch = watch
	return registry.Open(ctx, string(a.home), actor(), storage)
}

// withRegistry adapts a command's work to having this machine's own registry open.
func (a *app) withRegistry(work func(*cobra.Command, *registry.Registry, []string) error) action {
	return func(cmd *cobra.Command, args []string) (err error) {
		if a.telemetry, err = service.StartTelemetry(cmd.Context()); err != nil {
			return err
		}
		r, err := a.open(cmd.Context(), a.telemetry.Watch)
		if err != nil {
			return err
		}
		err = work(cmd, r, args)
		decided, settleErr := r.Settle(context.WithoutCancel(cmd.Context()))
		// It is a re-scan's part to keep the published list fresh.
		if decided || cmd.Name() == "rescan" {
			if publishErr := a.publishIfAsked(cmd, r); publishErr != nil {
				err = gravest(statusOf(err, cmd.ErrOrStderr()), statusOf(publishErr, cmd.ErrOrStderr()))
			}
		}
		if lateErr := errors.Join(settleErr, a.telemetry.Close(), r.Close()); lateErr != nil {
			printError(cmd.ErrOrStderr(), lateErr) // the work itself is already on disk
		}
		return err
	}
}

// service returns the one that was named or that the machine is set up with, or nil.
func (a *app) service() (*service.Client, error) {
	if named := cmp.Or(a.otherRegistry, a.machine.Registry); service.IsURL(named) {
		outside, err := a.machine.Outside()
		if err != nil {
			return nil, err
		}
		return service.NewClient(named, a.machine.TokenFile, outside)
	}
	return nil, nil
}

var errFolderIsRead = errors.New("--registry is not a URL, and a folder is only read, by scan and submit --dry-run\n  next: start a service's address with https:// or http://; for a folder, set VET_HOME")

// withDesk adapts a command's work to a service, or else to this machine's registry.
func (a *app) withDesk(work func(*cobra.Command, service.Desk, []string) error) action {
	return func(cmd *cobra.Command, args []string) error {
		if remote, err := a.service(); err != nil {
			return err
		} else if remote != nil {
			return work(cmd, remote, args)
		} else if a.otherRegistry != "" {
			return errFolderIsRead
		}
		return a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			rules, err := a.policy()
			if err != nil {
				return err
			}
			return work(cmd, service.Local{Pipeline: &pipeline.Pipeline{Home: a.home, Policy: rules, Registry: r, History: r, Progress: func(string) {}}}, args)
		})(cmd, args)
	}
}

// withPipeline runs work with progress shown. With no registry to write to, it reads one if there is one.
func (a *app) withPipeline(cmd *cobra.Command, r *registry.Registry, work func(context.Context, *pipeline.Pipeline) error) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	p := &pipeline.Pipeline{Home: a.home, Policy: rules, Registry: r, History: r}
	if remote, err := a.service(); err != nil {
		return err
	} else if remote != nil {
		p.Service = remote
	} else if r == nil {
		if p.History, err = a.openToRead(cmd.Context()); err != nil {
			return err
		} else if p.History != nil {
			defer p.History.Close()
		}
	}
	progress := startProgress()
	defer progress.stop()
	p.Progress = progress.show
	return work(cmd.Context(), p)
}

func (a *app) openToRead(ctx context.Context) (*registry.Registry, error) {
	if a.otherRegistry == "" && a.machine.Service.Storage().Database != "" {
		return a.open(ctx, nil)
	}
	r, err := registry.OpenExisting(ctx, cmp.Or(a.otherRegistry, string(a.home)))
	if r == nil && err == nil && a.otherRegistry != "" {
		err = fmt.Errorf("there is no registry in %s\n  next: leave out --registry to check without comparing, or see docs/pull-requests.md", a.otherRegistry)
	}
	return r, err
}

// withOwnRegistry is withRegistry for what cannot be done from afar.
func (a *app) withOwnRegistry(work func(*cobra.Command, *registry.Registry, []string) error) action {
	return func(cmd *cobra.Command, args []string) error {
		if a.otherRegistry != "" || service.IsURL(a.machine.Registry) {
			return fmt.Errorf("%s works only on the machine that holds the registry, and this one is pointed at another", cmd.CommandPath())
		}
		return a.withRegistry(work)(cmd, args)
	}
}
