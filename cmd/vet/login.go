package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) loginCommand() *cobra.Command {
	var request oauth.Request
	var gatewayURL string
	cmd := &cobra.Command{
		Use:   "login NAME|URL",
		Short: "Sign in to a hosted server, by OAuth",
		Long: "Sign in to a hosted server, by OAuth. It opens $BROWSER if that is set.\n" +
			"With a NAME, the sign-in keeps to the issuer and the scopes that are approved.",
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.login(cmd, args[0], request, gatewayURL) },
	}
	cmd.Flags().StringVar(&gatewayURL, "gateway", "",
		"hand the sign-in to the company's gateway at this `URL`, for your use")
	addSignInFlags(cmd, &request)
	a.addKeyFlag(cmd)
	return cmd
}

func addSignInFlags(cmd *cobra.Command, request *oauth.Request) {
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Scopes, "scope", nil, "a `scope` to ask for, in place of those that the server names")
	flags.StringVar(&request.Issuer, "issuer", "", "the `URL` of the issuer that you expect, which may then be private")
	flags.StringVar(&request.ClientID, "client-id", "",
		"the `id` of a registered client, with any secret in $VET_CLIENT_SECRET, or the URL of its metadata document")
	flags.BoolVar(&request.IsUnattended, "client-credentials", false, "sign in as that client, with no person")
	flags.IntVar(&request.Person.Port, "port", 0,
		"the `port` of loopback that the browser comes back to (default: any)")
}

// signIn completes a request that flags have given, and carries it out.
func signIn(cmd *cobra.Command, logins oauth.Store, request oauth.Request) (launch.SignIn, error) {
	if request.ClientID != "" {
		request.ClientSecret = os.Getenv("VET_CLIENT_SECRET")
	}
	if request.IsUnattended && request.ClientSecret == "" {
		const advice = "--client-credentials needs --client-id, and that client's secret in $VET_CLIENT_SECRET"
		return launch.SignIn{}, errors.New(advice)
	}
	request.Scopes = strings.Fields(strings.Join(request.Scopes, " "))
	request.Person.Visit = func(address string) { sendToBrowser(cmd, address, request.Person.Pasted != nil) }
	made, err := logins.SignIn(cmd.Context(), request)
	if err != nil {
		return made, fmt.Errorf("sign in to %s: %w", launch.WithoutCredentials(request.URL), err)
	}
	return made, nil
}

func (a *app) login(cmd *cobra.Command, reference string, request oauth.Request, gatewayURL string) error {
	request.Person.Pasted = cmd.InOrStdin()
	if gatewayURL != "" {
		return a.loginForGateway(cmd, reference, request, gatewayURL)
	}
	hosted, err := a.findHosted(cmd, reference)
	if err != nil {
		return err
	}
	logins, err := a.logins()
	if err != nil {
		return err
	}
	request.URL = hosted.Transport
	request.Approved = hosted.SignIn
	made, err := signIn(cmd, logins, request)
	if err != nil {
		return err
	}
	if hosted.SignIn == nil && !service.IsURL(reference) {
		fmt.Fprintln(cmd.ErrOrStderr(), "vet: it was vetted with no sign-in; submit it again for this one to be used")
	}
	return a.printSignedIn(cmd, request.URL, made)
}

func (a *app) printSignedIn(cmd *cobra.Command, url string, made launch.SignIn) error {
	shown := launch.WithoutCredentials(url)
	return a.print(cmd, object{"url": shown, "issuer": made.Issuer, "scopes": append([]string{}, made.Scopes...)},
		"SIGNED IN  "+shown,
		"  issuer: "+made.Issuer,
		"  scopes: "+cmp.Or(strings.Join(made.Scopes, " "), "none were asked for"))
}

func (a *app) logoutCommand() *cobra.Command {
	var gatewayURL string
	cmd := &cobra.Command{
		Use:   "logout NAME|URL",
		Short: "Forget a sign-in to a hosted server, and ask its issuer to revoke it",
		Args:  exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if gatewayURL != "" {
				return a.logoutForGateway(cmd, args[0], gatewayURL)
			}
			hosted, err := a.findHosted(cmd, args[0])
			if err != nil {
				return err
			}
			logins, err := a.logins()
			if err != nil {
				return err
			}
			wasSignedIn, err := logins.SignOut(cmd.Context(), hosted.Transport)
			if err != nil {
				return err
			}
			shown := launch.WithoutCredentials(hosted.Transport)
			line := "SIGNED OUT  " + shown
			if !wasSignedIn {
				line = "You were not signed in to " + shown
			}
			return a.print(cmd, object{"url": shown, "signed_out": wasSignedIn}, line)
		},
	}
	cmd.Flags().StringVar(&gatewayURL, "gateway", "", "have the company's gateway at this `URL` forget it")
	a.addKeyFlag(cmd)
	return cmd
}

func (a *app) logins() (oauth.Store, error) {
	logins := oauth.StoreIn(string(a.home))
	var err error
	logins.Outside, err = a.config.Outbound()
	return logins, err
}

// findHosted returns the launch of a hosted server: its approval's, or else that of its latest submission.
func (a *app) findHosted(cmd *cobra.Command, reference string) (launch.Launch, error) {
	if service.IsURL(reference) {
		return launch.Launch{Transport: reference}, nil
	}
	var found launch.Launch
	fromApproval := a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
		source, err := a.openApprovals(r)
		if err != nil {
			return err
		}
		admission, err := source.Admit(cmd.Context(), reference)
		if err == nil {
			found = admission.Launch
		}
		return err
	})
	fromReport := a.withOperations(func(cmd *cobra.Command, ops service.Operations, _ []string) error {
		report, err := ops.Report(cmd.Context(), reference)
		if err == nil {
			found = report.Launch
		}
		return err
	})
	if fromApproval(cmd, nil) != nil {
		if err := fromReport(cmd, nil); err != nil {
			return found, err
		}
	}
	if len(found.Command) > 0 || found.Transport == "" {
		return found, fmt.Errorf("%s runs on this machine, and only a hosted server has a sign-in\n"+
			"  next: give it a credential with vet run --credential", reference)
	}
	return found, nil
}
