package gateway

import (
	"fmt"
	"slices"
	"time"

	"vet.invalid/vet/gateway/internal/accounts"
	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/guard"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/config/callrules"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/registry"
)

// user is whom a server runs for, and so what it is given and what the rules allow.
type user struct {
	transport.Caller
	// account holds what they have given a gateway that people sign in to, which is at gatewayURL. Elsewhere it is nil.
	account    *accounts.Account
	gatewayURL string
	// given stands in place of an account, for a gateway's own user who has none of its variables.
	given map[string]string
	// isInHub is set if the server is one of several that are served as one.
	isInHub bool
}

// ownUser returns whoever started the gateway, as against a user whom a listener knows.
func (g *Gateway) ownUser() user {
	return user{Caller: transport.Caller{Name: g.config.User}, given: g.config.Given}
}

// hasSeveralServers reports whether what the user gave is for other servers too, so that one need not take all of it.
func (u user) hasSeveralServers() bool { return u.ID != "" || u.isInHub }

// nameInLog is empty for the gateway's own user, whom every record names already.
func (u user) nameInLog() string {
	if u.ID == "" {
		return ""
	}
	return u.Name
}

// named adds the user to the detail of an audit record.
func (u user) named(detail map[string]any) map[string]any {
	if name := u.nameInLog(); name != "" {
		detail["user"] = name
	}
	return detail
}

// profile has no map of credentials if the process's variables are the user's own.
func (u user) profile() (accounts.Profile, error) {
	if u.account == nil {
		return accounts.Profile{Credentials: u.given}, nil
	}
	profile, err := u.account.Profile()
	if profile.Credentials == nil {
		profile.Credentials = map[string]string{}
	}
	return profile, err
}

// loginsOf returns a user's sign-ins to hosted servers.
func (g *Gateway) loginsOf(u user) oauth.Store {
	if u.account != nil {
		return oauth.Store{Dir: u.account.Dir(), Outside: g.config.Outside, Sealer: u.account, Gateway: u.gatewayURL}
	}
	logins := oauth.StoreIn(g.config.Home)
	logins.Outside = g.config.Outside
	logins.IsShared = g.hasSeveralUsers.Load()
	return logins
}

// foldersFor returns the granted folders that are for a server. One that is written SERVER=PATH is for that alone.
// Among several servers as one, any other goes only to those that work in a folder or have no network: a server with
// both could send the files away by itself, and no flow would show it.
func (g *Gateway) foldersFor(s server) []string {
	worksInFolder := slices.ContainsFunc(launch.Settings(s.Launch), launch.Setting.IsInWorkspace)
	takesAny := !s.user.isInHub || worksInFolder || len(s.Permissions.Network) == 0
	var folders []string
	for _, folder := range g.config.Folders {
		if name, path := sandbox.SplitFolder(folder); name == s.Name || name == "" && takesAny {
			folders = append(folders, path)
		}
	}
	return folders
}

// checkIsFor refuses a server of which the rules deny a user every call.
func (g *Gateway) checkIsFor(u user, name string) error {
	call := callrules.Call{User: u.Name, Groups: u.Groups, Server: name}
	if denial, isDenied := g.config.Policy.Gateway.Rules.DenialOfServer(call); isDenied {
		return registry.NewRefusal(fmt.Sprintf("%s is not for %s: %s", name, u.Name, denial.Why()))
	}
	return nil
}

// hides reports whether the rules deny a user every call of a tool, which is then not listed.
func (g *Gateway) hides(u user, approval *registry.Approval, tool string) bool {
	_, isDenied := g.config.Policy.Gateway.Rules.DenialOfTool(callrules.Call{
		User:   u.Name,
		Groups: u.Groups,
		Server: approval.Name,
		Tool:   tool,
		Labels: labels.ByTool(approval.Labels).Of(tool),
	})
	return isDenied
}

// guarded puts a guard before a user's session. config has all that differs between one server and several.
func (g *Gateway) guarded(
	inner transport.Session, toClient session.Deliver, u user, config guard.Config,
) transport.Session {
	config.Caller = u.Caller
	config.Rules = g.config.Policy.Gateway.Rules
	config.Limits = &g.limits
	config.LogsArguments = g.config.Policy.Gateway.LogArguments
	config.Record = func(call flows.Call, kind string, detail map[string]any) {
		g.audit.Record(registry.Event{Kind: kind, Subject: call.Server, At: time.Now().UTC(), Detail: u.named(detail)})
	}
	return guard.New(inner, toClient, config)
}
