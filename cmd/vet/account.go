package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/network/account"
	"vet.invalid/vet/internal/network/oauth"
)

// accountFlags holds the flags of vet account.
type accountFlags struct {
	credentials, settings, forget []string
	request                       oauth.Request
}

func (a *app) accountCommand() *cobra.Command {
	var given accountFlags
	cmd := &cobra.Command{
		Use:   "account URL",
		Short: "Show or change the credentials and settings that a company's gateway keeps for you",
		Example: `  vet account https://mcp.example.com --credential TRACKER_TOKEN=file:token
  vet account https://mcp.example.com --set TRACKER_URL=https://team.tracker.example.com`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			change, err := given.change()
			if err != nil {
				return err
			}
			given.request.Person.Pasted = cmd.InOrStdin()
			summary, err := a.changeAccount(cmd, args[0], given.request, change)
			if err != nil {
				return err
			}
			return a.print(cmd, summary, accountLines(summary)...)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&given.credentials, "credential", nil,
		"give a credential, as `NAME=SOURCE`: env:VARIABLE or file:PATH")
	flags.StringArrayVar(&given.settings, "set", nil, "give your value for a setting, as `SETTING=VALUE`")
	flags.StringArrayVar(&given.forget, "forget", nil, "remove the credential or the setting that has this `name`")
	addSignInFlags(cmd, &given.request)
	return cmd
}

func (f accountFlags) change() (account.Change, error) {
	change := account.Change{Credentials: map[string]string{}, Settings: map[string]string{}}
	for _, name := range f.forget {
		change.Credentials[name] = ""
		change.Settings[name] = ""
	}
	for _, assignment := range f.settings {
		name, value, _ := strings.Cut(assignment, "=")
		if value == "" {
			return change, errors.New("--set takes SETTING=VALUE")
		}
		change.Settings[name] = value
	}
	sources, err := parseCredentials(f.credentials)
	if err != nil {
		return change, err
	}
	for name, source := range sources {
		if change.Credentials[name], err = readOnce(source); err != nil {
			return change, fmt.Errorf("read the credential %s: %w", name, err)
		}
	}
	return change, nil
}

// readOnce returns the value of a credential that is to be kept elsewhere.
func readOnce(source string) (string, error) {
	kind, where, _ := strings.Cut(source, ":")
	text := []byte(os.Getenv(where))
	var err error
	switch kind {
	case "command":
		return "", errors.New("the gateway cannot run your command\n  next: give its output as env:VARIABLE")
	case "file":
		if text, err = textfile.Read(where); err != nil {
			return "", err
		}
	}
	value := strings.TrimSpace(string(text))
	if value == "" {
		return "", fmt.Errorf("%s is empty", where)
	}
	return value, nil
}

func accountLines(summary account.Summary) []string {
	listed := func(items []string) string { return cmp.Or(strings.Join(items, ", "), "none") }
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(summary.Settings)) {
		settings = append(settings, name+"="+summary.Settings[name])
	}
	return []string{
		"ACCOUNT  " + summary.User,
		"  groups: " + listed(summary.Groups),
		"  credentials: " + listed(summary.Credentials),
		"  settings: " + listed(settings),
		"  servers that take vet login --gateway: " + listed(slices.Sorted(maps.Keys(summary.Hosted))),
	}
}

func (a *app) changeAccount(
	cmd *cobra.Command, gatewayURL string, request oauth.Request, change account.Change,
) (account.Summary, error) {
	endpoint, authorised, err := a.reachGateway(cmd, gatewayURL, request)
	if err != nil {
		return account.Summary{}, err
	}
	stayThere := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &http.Client{Transport: authorised, Timeout: time.Minute, CheckRedirect: stayThere}
	return account.Send(cmd.Context(), client, endpoint.Scheme+"://"+endpoint.Host, change)
}

// loginForGateway signs in here, where the browser is, and leaves the sign-in with the gateway alone.
func (a *app) loginForGateway(cmd *cobra.Command, name string, request oauth.Request, gatewayURL string) error {
	summary, err := a.changeAccount(cmd, gatewayURL, oauth.Request{}, account.Change{})
	if err != nil {
		return err
	}
	hosted, isHosted := summary.Hosted[name]
	if !isHosted {
		return fmt.Errorf("the gateway has no hosted server %q for you\n  next: vet account %s", name, gatewayURL)
	}
	passing, err := a.logins()
	if err != nil {
		return err
	}
	if passing.Dir, err = os.MkdirTemp("", "vet-login-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(passing.Dir) }()
	request.URL = hosted.URL
	request.Approved = &hosted.SignIn
	made, err := signIn(cmd, passing, request)
	if err != nil {
		return err
	}
	exported, err := passing.Export(hosted.URL)
	if err != nil {
		return err
	}
	change := account.Change{Logins: map[string]json.RawMessage{name: exported}}
	if _, err := a.changeAccount(cmd, gatewayURL, oauth.Request{}, change); err != nil {
		return err
	}
	return a.printSignedIn(cmd, hosted.URL, made)
}

func (a *app) logoutForGateway(cmd *cobra.Command, name, gatewayURL string) error {
	change := account.Change{Logins: map[string]json.RawMessage{name: nil}}
	summary, err := a.changeAccount(cmd, gatewayURL, oauth.Request{}, change)
	if err != nil {
		return err
	}
	url := summary.Hosted[name].URL
	return a.print(cmd, object{"url": url, "signed_out": true}, "SIGNED OUT  "+url)
}
