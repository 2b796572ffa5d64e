package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/rollout"
	"vet.invalid/vet/gateway"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// userFlags holds what a user brings to a server. vet run, vet call and vet config take these alike.
type userFlags struct {
	folders     []string
	credentials []string // each as NAME=SOURCE
	settings    []string // each as SETTING=VALUE
}

func (f *userFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.folders, "folder", nil,
		"a `folder` that the server may use; add :ro for read-only, and SERVER= before it for one of several. "+
			"The first is also its /workspace")
	flags.StringArrayVar(&f.credentials, "credential", nil,
		"where a credential comes from, as `NAME=SOURCE`: "+
			"env:VARIABLE, file:PATH or command:LINE (default: the variable NAME)")
	flags.StringArrayVar(&f.settings, "set", nil,
		"your value for a setting that the approval leaves to each user, as `SETTING=VALUE` (default: its variable)")
}

func (f *userFlags) choices() (rollout.Choices, error) {
	credentials, err := parseCredentials(f.credentials)
	return rollout.Choices{Folders: f.folders, Credentials: credentials, Settings: f.settings}, err
}

// parseCredentials reads the values of --credential, and returns the source of each name.
func parseCredentials(values []string) (map[string]string, error) {
	sources := map[string]string{}
	for i, value := range values {
		name, source, _ := strings.Cut(value, "=")
		kind, _, _ := strings.Cut(source, ":")
		if kind != "env" && kind != "file" && kind != "command" {
			// The value is not quoted, since it may be the credential itself.
			return nil, fmt.Errorf(
				"--credential number %d must be NAME=env:VARIABLE, NAME=file:PATH or NAME=command:LINE", i+1)
		}
		sources[name] = source
	}
	return sources, nil
}

// gatewayFlags holds the flags that vet run and vet call share.
type gatewayFlags struct {
	userFlags
	sandbox     string
	perCall     bool
	searchAbove int  // only vet run has it
	isShared    bool // several people can sign in to it
}

func (f *gatewayFlags) addTo(cmd *cobra.Command) {
	f.userFlags.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.sandbox, "sandbox", "",
		"the `kind` of sandbox: auto, native, docker, gvisor or wasm (default: the policy's, or auto)")
	flags.BoolVar(&f.perCall, "per-call", false, "give each tool call a sandbox of its own")
}

func (a *app) newGateway(cmd *cobra.Command, r *registry.Registry, given gatewayFlags) (*gateway.Gateway, error) {
	choices, err := given.choices()
	if err != nil {
		return nil, err
	}
	choices, err = choices.WithEnvironment(os.Environ())
	if err != nil {
		return nil, err
	}
	rules, err := a.policyOfGateway(cmd, r, given)
	if err != nil {
		return nil, err
	}
	outbound, err := a.config.Outbound()
	if err != nil {
		return nil, err
	}
	source, err := a.openApprovals(r)
	if err != nil {
		return nil, err
	}
	client, err := a.serviceClient()
	if err != nil {
		return nil, err
	}
	config := gateway.Config{
		Approvals:   source,
		Local:       r,
		Home:        string(a.home),
		Cache:       a.home.Cache(),
		Work:        a.home.Work(),
		Policy:      rules,
		Outside:     outbound,
		Folders:     choices.Folders,
		Credentials: choices.Credentials,
		Settings:    choices.Settings,
		PerCall:     given.perCall,
		SandboxKind: given.sandbox,
		SearchAbove: given.searchAbove,
		User:        actor(),
		Version:     version,
		Messages:    cmd.ErrOrStderr(),
	}
	if client != nil {
		config.Upload = func(ctx context.Context) error { return client.UploadLog(ctx, r) }
	}
	return gateway.New(config)
}

func (a *app) policyOfGateway(cmd *cobra.Command, r *registry.Registry, given gatewayFlags) (policy.Policy, error) {
	if given.isShared {
		return a.policyOfInstallation(cmd, r, given.sandbox)
	}
	return a.policy()
}
