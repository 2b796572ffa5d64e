package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"vet.invalid/vet/cmd/internal/rollout"
	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// A client starts vet with few of the user's variables, so an entry must carry those that are set now.
var (
	// pathVariables say where vet keeps things. They are written with their values.
	pathVariables = []string{"VET_HOME", "VET_CACHE", "VET_CONFIG", "VET_POLICY"}
	// privateVariables may hold a secret. They are written only by name.
	privateVariables = []string{"VET_TOKEN", "VET_KEY_PASSPHRASE", "VET_DATABASE", "HTTPS_PROXY", "NO_PROXY"}
)

// approvalsOf returns what was signed for the named servers, or for all that are approved.
func (a *app) approvalsOf(ctx context.Context, r *registry.Registry, names []string) ([]*registry.Approval, error) {
	source, err := a.openApprovals(r)
	if err != nil {
		return nil, err
	}
	approved, err := source.Approved(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := rollout.Pick(approved, names)
	if err != nil {
		return nil, err
	}
	var approvals []*registry.Approval
	for _, entry := range entries {
		approval, err := source.Approval(ctx, entry)
		if err != nil {
			return nil, err
		}
		approvals = append(approvals, approval)
	}
	return approvals, nil
}

// revokedTest returns a test for whether a client's entry runs, from this registry, a server that is revoked.
// A registry on another machine tells only what is approved, so there it is any that is not.
func (a *app) revokedTest(
	ctx context.Context, r *registry.Registry, setup rollout.Setup,
) (func(clientconfig.Server) bool, error) {
	source, err := a.openApprovals(r)
	if err != nil {
		return nil, err
	}
	approved, err := source.Approved(ctx)
	if err != nil {
		return nil, err
	}
	return func(server clientconfig.Server) bool {
		reference := setup.Reference(server)
		if reference == "" || rollout.IsAmong(reference, approved) {
			return false
		}
		if a.registryAddress() != "" {
			return true
		}
		revoked, err := r.List(ctx, registry.Query{Status: reports.Revoked})
		return err == nil && rollout.IsAmong(reference, revoked)
	}, nil
}

// clientSetup returns what makes vet run, when a client starts it, work as vet does here.
func (a *app) clientSetup(given userFlags, runFlags []string) (rollout.Setup, error) {
	choices, err := given.choices()
	if err != nil {
		return rollout.Setup{}, err
	}
	// vet is named by its full path, because clients that a desktop starts have a short PATH.
	program, err := os.Executable()
	if err != nil {
		return rollout.Setup{}, err
	}
	setup := rollout.Setup{
		Program:  program,
		RunFlags: slices.Concat(runFlags, a.sameRegistryFlags()),
		Env:      map[string]string{},
		Choices:  choices,
	}
	fromFlags := map[string]string{"VET_POLICY": a.policyFile}
	for _, name := range pathVariables {
		if path := cmp.Or(fromFlags[name], os.Getenv(name)); path != "" {
			setup.Env[name], _ = filepath.Abs(path)
		}
	}
	for _, name := range privateVariables {
		if os.Getenv(name) != "" {
			setup.Passed = append(setup.Passed, name)
		}
	}
	return setup, nil
}

// sameRegistryFlags returns the flags that make vet run take its servers from where this command looked them up.
func (a *app) sameRegistryFlags() []string {
	var flags []string
	if a.registryFlag != "" {
		flags = append(flags, "--registry", a.registryFlag)
	}
	for _, file := range a.keyFiles {
		absolute, _ := filepath.Abs(file)
		flags = append(flags, "--key", absolute)
	}
	return flags
}

// warnOfNeeds names what a server will lack when the client starts it.
func warnOfNeeds(stderr io.Writer, client clientconfig.Client, entry rollout.Entry) {
	for _, need := range entry.Needs {
		advice := "add " + need.Flag
		switch {
		case need.Variable == "":
			// Only the flag can give it.
		case !client.CanPassVariables():
			advice += ", or fill in " + need.Variable + " in the client's file"
		case os.Getenv(need.Variable) == "":
			advice += ", or set " + need.Variable + " where the client starts"
		default:
			continue
		}
		fmt.Fprintln(stderr, safetext.Line(fmt.Sprintf("vet: %s needs %s; %s", entry.Name, need.What, advice)))
	}
}
