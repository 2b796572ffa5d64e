// Package settings puts a user's own values into an approved launch, as far as the approval leaves those to them.
package settings

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// Given is what a user gave.
type Given struct {
	Assignments []string // as SETTING=VALUE
	// AreShared is set if they serve several servers, so that one server's not taking a setting is no mistake.
	AreShared bool
	// IgnoresVariables is set if the variables of this process are not the user's.
	IgnoresVariables bool
}

// Applied is an approval as it holds for one user.
type Applied struct {
	Launch      reports.Launch
	Permissions reports.Permissions
	// Own holds the user's own values, by the settings' names.
	Own map[string]string
	// Vetted maps each value that stands in place of a vetted one, and the host in it, to what vetting used.
	Vetted map[string]string
	// PlainHTTP holds each HOST:PORT that may be sent a credential without TLS.
	PlainHTTP []string
}

// Apply returns an approval with a user's values in it. entry names the approval, for the advice.
// A value that the approval does not allow is a *registry.Refusal.
func Apply(entry string, approval registry.Approval, given Given) (Applied, error) {
	own, err := ownValues(approval, given)
	if err != nil {
		return Applied{}, fmt.Errorf("%s: %w", approval.Name, err)
	}
	changed, rights, err := policy.ForUser(entry, approval.Launch, approval.Permissions, own)
	if err != nil {
		return Applied{}, registry.NewRefusal(approval.Name + ": " + err.Error())
	}
	if err := checkNoneMissing(approval, own); err != nil {
		return Applied{}, err
	}
	return Applied{
		Launch:      changed,
		Permissions: rights,
		Own:         own,
		Vetted:      vettedValues(approval, rights.Settings),
		PlainHTTP:   plainHTTP(approval.Permissions, own),
	}, nil
}

// ownValues returns the values of --set. A setting that is left to users and has none is read from its variable.
func ownValues(approval registry.Approval, given Given) (map[string]string, error) {
	assignments := given.Assignments
	if given.AreShared {
		assignments = policy.LeftToUsers(approval.Launch, approval.Permissions, assignments)
	}
	values, err := launch.ParseSettings(approval.Launch, assignments)
	if err != nil || given.IgnoresVariables {
		return values, err
	}
	for _, setting := range launch.Settings(approval.Launch) {
		_, isLeft := approval.Permissions.UserSettings[setting.Name]
		value := launch.FromEnvironment(setting.Variable())
		if isLeft && values[setting.Name] == "" && value != "" {
			values[setting.Name] = value
		}
	}
	return values, nil
}

// checkNoneMissing refuses to start with a made-up value that the user was to replace.
func checkNoneMissing(approval registry.Approval, own map[string]string) error {
	for _, setting := range launch.Settings(approval.Launch) {
		pattern, isLeft := approval.Permissions.UserSettings[setting.Name]
		if !isLeft || !setting.NeedsRealValue() || own[setting.Name] != "" {
			continue
		}
		within := ""
		if pattern != "" {
			within = ", within " + pattern
		}
		return fmt.Errorf("%s needs your own value for %s%s\n  next: add --set %s, or set the variable %s",
			approval.Name, setting.Name, within, safetext.ShellWords(setting.Name+"=VALUE"), setting.Variable())
	}
	return nil
}

func vettedValues(approval registry.Approval, current map[string]string) map[string]string {
	vetted := map[string]string{}
	for _, setting := range launch.Settings(approval.Launch) {
		value, isSet := current[setting.Name]
		if !isSet {
			continue
		}
		old, wasReplacedByAdmin := approval.VettedWith[setting.Name]
		if !wasReplacedByAdmin {
			old = setting.Value
		}
		vetted[value] = old
		from, hadHost := endpoint.Parse(old)
		to, hasHost := endpoint.Parse(value)
		if hadHost && hasHost {
			vetted[to.Host] = from.Host
		}
	}
	return vetted
}

// plainHTTP returns the places that settings name with http://. An admin may choose that for any host.
// A user may only for their own machine, unless the admin's pattern says http:// too.
func plainHTTP(approved reports.Permissions, own map[string]string) []string {
	values := map[string]string{}
	maps.Copy(values, approved.Settings)
	maps.Copy(values, own)
	var places []string
	for name, value := range values {
		at, hasHost := endpoint.Parse(value)
		isAdminsChoice := own[name] == "" || strings.HasPrefix(approved.UserSettings[name], "http://")
		if hasHost && at.Scheme == "http" && (isAdminsChoice || at.IsLocal()) {
			places = append(places, net.JoinHostPort(at.Host, at.Port))
		}
	}
	slices.Sort(places)
	return places
}
