package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy/internal/carry"
	"vet.invalid/vet/reports"
)

// ForUser returns an approved launch and its rights with one user's values, by the settings' names.
// It refuses a value that the approval does not leave to them. entry names the approval, for the advice.
// A user's value only ever moves a right, and adds none.
func ForUser(
	entry string, approved reports.Launch, rights reports.Permissions, values map[string]string,
) (reports.Launch, reports.Permissions, error) {
	if len(values) == 0 {
		return approved, rights, nil
	}
	changes := carry.Plan(approved, rights.Network, values)
	for _, change := range changes {
		if _, isGiven := values[change.Name]; !isGiven {
			continue
		}
		if err := checkUsersValue(entry, change, rights.UserSettings); err != nil {
			return reports.Launch{}, reports.Permissions{}, err
		}
	}
	changed := launch.WithSettings(approved, values)
	for _, name := range changed.Secrets {
		if !slices.Contains(approved.Secrets, name) && !slices.Contains(rights.Env, name) {
			return reports.Launch{}, reports.Permissions{}, fmt.Errorf(
				"a setting refers to %s, which the server is not approved to hold\n  next: ask an admin for: %s",
				name, approveCommand(entry, "--grant", "env="+name))
		}
	}
	moved := changes.Apply(rights)
	moved.Settings = copyOf(rights.Settings)
	maps.Copy(moved.Settings, values)
	return changed, moved, nil
}

// LeftToUsers returns those of some assignments, each SETTING=VALUE, whose settings an approval leaves to its users.
func LeftToUsers(approved reports.Launch, rights reports.Permissions, assignments []string) []string {
	var left []string
	for _, assignment := range assignments {
		name, _, _ := strings.Cut(assignment, "=")
		setting, err := launch.FindSetting(approved, name)
		if _, isLeft := rights.UserSettings[setting.Name]; err == nil && isLeft {
			left = append(left, assignment)
		}
	}
	return left
}

// HostsOfUsers returns, for each setting that is left to users and names a host, the host that stands for theirs
// in the rights.
func HostsOfUsers(vetted reports.Launch, rights reports.Permissions) map[string]string {
	hosts := map[string]string{}
	for _, change := range carry.Plan(launch.WithSettings(vetted, rights.Settings), rights.Network, nil) {
		if _, isLeft := rights.UserSettings[change.Name]; isLeft && change.Part == carry.Host {
			at, _ := endpoint.Parse(change.Value)
			hosts[change.Name] = at.Host
		}
	}
	return hosts
}

func checkUsersValue(entry string, change carry.Change, patterns map[string]string) error {
	pattern, isLeft := patterns[change.Name]
	wider := approveCommand(entry, "--user-setting", change.Name+"=PATTERN")
	if !isLeft {
		return fmt.Errorf("the approval fixes %s, so a user cannot set it\n  next: ask an admin for: %s",
			change.Name, wider)
	}
	if err := change.CheckValue(change.To); err != nil {
		return err
	}
	if err := change.Check(); err != nil {
		return err
	}
	if !fitsPattern(change, pattern) {
		return fmt.Errorf("the value of %s is not within %q, the pattern that was approved\n"+
			"  next: check it, or ask an admin for: %s", change.Name, pattern, wider)
	}
	return nil
}

// fitsPattern reports whether a user's value is within a pattern. Where the value moves a right, none admits nothing.
// That can be so if the right was granted after the setting was left to users.
func fitsPattern(change carry.Change, pattern string) bool {
	switch {
	case pattern == "":
		return change.Part == carry.Nothing
	case change.Part == carry.Host:
		hosts, err := endpoint.ParsePattern(pattern)
		to, hasHost := endpoint.Parse(change.To)
		return err == nil && hasHost && hosts.Matches(to)
	}
	climbsOut := slices.Contains(strings.Split(change.To, "/"), "..")
	return !climbsOut && endpoint.Glob(pattern, change.To)
}

func approveCommand(entry, flag, value string) string {
	return safetext.ShellWords("vet", "approve", entry, flag, value, "--reason", "TEXT")
}
