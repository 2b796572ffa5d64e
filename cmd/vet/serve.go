package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/listener"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the registry: review pages, the API, the catalogue and OCI pulls",
		Long: "Serve the registry: review pages, the API, the catalogue and OCI pulls.\n" +
			"It needs no set-up. The rest is under service in $VET_CONFIG or /etc/vet/config.yaml.",
		Args: exactly(0),
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			return a.serve(cmd, r, address)
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:8470", "the `address` to listen on")
	return cmd
}

func (a *app) serve(cmd *cobra.Command, r *registry.Registry, address string) error {
	settings, err := a.serviceSettings()
	if err != nil {
		return err
	}
	security := listener.TLS{CertFile: settings.TLSCert, KeyFile: settings.TLSKey, BehindProxy: settings.BehindTLSProxy}
	socket, err := listener.Open(address, security, "set service.tls_cert and tls_key, or service.behind_tls_proxy")
	if err != nil {
		return err
	}
	defer socket.Close()
	settings.URL, err = serviceURL(settings.URL, socket)
	if err != nil {
		return err
	}
	rules, err := a.policyOfInstallation(cmd, r, "")
	if err != nil {
		return err
	}
	config := service.Config{
		Settings:  settings,
		Registry:  r,
		Home:      a.home,
		Policy:    rules,
		Log:       newLogger(cmd),
		Telemetry: a.telemetry,
		Exposed:   socket.Exposed,
	}
	return service.Serve(cmd.Context(), socket, config, cmd.OutOrStdout())
}

func (a *app) serviceSettings() (service.Settings, error) {
	settings := a.config.Service
	outside, err := a.config.Outbound()
	settings.Outside = outside
	return settings, err
}

// serviceURL returns the address under which the service is known. Only on loopback can the socket's own serve as that.
func serviceURL(configured string, socket listener.Socket) (string, error) {
	if configured != "" {
		return configured, nil
	}
	if socket.Exposed {
		return "", errors.New("beyond loopback, the service must know its own address\n  next: set service.url")
	}
	return socket.URL, nil
}

// policyOfInstallation returns the policy of a service or a shared gateway, and logs a warning on its sandbox.
func (a *app) policyOfInstallation(cmd *cobra.Command, r *registry.Registry, kind string) (policy.Policy, error) {
	rules, err := a.policy()
	if err != nil {
		return rules, err
	}
	rules.Sandbox.Use = cmp.Or(kind, rules.Sandbox.Use)
	var warning string
	rules.Sandbox, warning, err = pipeline.SandboxOfInstallation(cmd.Context(), a.home, r, rules)
	if warning != "" {
		newLogger(cmd).Warn(warning)
	}
	return rules, err
}
