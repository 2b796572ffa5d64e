package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) loginCommand() *cobra.Command {
	var request oauth.Request
	cmd := &cobra.Command{
		Use:   "login NAME|URL",
		Short: "Sign in to a hosted server, by OAuth",
		Long: "Sign in to a hosted server, by OAuth. It opens $BROWSER if that is set.\n" +
			"With a NAME, the sign-in keeps to the issuer and the scopes that are approved.",
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.login(cmd, args[0], request) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Scopes, "scope", nil, "a `scope` to ask for, in place of those that the server names")
	flags.StringVar(&request.Issuer, "issuer", "", "the `URL` of the issuer that you expect, which may then be private")
	flags.StringVar(&request.ClientID, "client-id", "",
		"the `id` of a registered client, with any secret in $VET_CLIENT_SECRET, or the URL of its metadata document")
	flags.BoolVar(&request.IsUnattended, "client-credentials", false, "sign in as that client, with no person")
	flags.IntVar(&request.Person.Port, "port", 0,
		"the `port` of loopback that the browser comes back to (default: any)")
	a.addKeyFlag(cmd)
	return cmd
}

func (a *app) login(cmd *cobra.Command, reference string, request oauth.Request) error {
	if request.ClientID != "" {
		request.ClientSecret = os.Getenv("VET_CLIENT_SECRET")
	}
	if request.IsUnattended && request.ClientSecret == "" {
		return errors.New("--client-credentials needs --client-id, and that client's secret in $VET_CLIENT_SECRET")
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
	request.Scopes = strings.Fields(strings.Join(request.Scopes, " "))
	request.Person.Pasted = cmd.InOrStdin()
	request.Person.Visit = func(address string) { sendToBrowser(cmd, address) }
	shown := launch.WithoutCredentials(request.URL)
	signIn, err := logins.SignIn(cmd.Context(), request)
	if err != nil {
		return fmt.Errorf("sign in to %s: %w", shown, err)
	}
	if hosted.SignIn == nil && !service.IsURL(reference) {
		fmt.Fprintln(cmd.ErrOrStderr(), "vet: it was vetted with no sign-in; submit it again for this one to be used")
	}
	return a.print(cmd, object{"url": shown, "issuer": signIn.Issuer, "scopes": append([]string{}, signIn.Scopes...)},
		"SIGNED IN  "+shown,
		"  issuer: "+signIn.Issuer,
		"  scopes: "+cmp.Or(strings.Join(signIn.Scopes, " "), "none were asked for"))
}

// sendToBrowser prints a URL, and opens it if there is a browser. The URL is one argument, and reaches no shell.
func sendToBrowser(cmd *cobra.Command, address string) {
	fmt.Fprintf(cmd.ErrOrStderr(), "Sign in at:\n\n  %s\n\n"+
		"If your browser is on another machine, paste here the address at which it ends.\n", safetext.Line(address))
	words := strings.Fields(os.Getenv("BROWSER"))
	if len(words) == 0 && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "" {
		words = []string{"xdg-open"}
	}
	if len(words) == 0 {
		return
	}
	if at := slices.Index(words, "%s"); at > 0 {
		words[at] = address
	} else {
		words = append(words, address)
	}
	if err := exec.Command(words[0], words[1:]...).Start(); err != nil {
		printError(cmd.ErrOrStderr(), fmt.Errorf("open the browser: %w", err))
	}
}

func (a *app) logoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logout NAME|URL",
		Short: "Forget a sign-in to a hosted server, and ask its issuer to revoke it",
		Args:  exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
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
