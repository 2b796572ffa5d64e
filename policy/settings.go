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

// applySettings returns the rights with the amendment's settings in them, and moved along with those.
func (a Amendment) applySettings(rights reports.Permissions) (reports.Permissions, error) {
	if len(a.Set)+len(a.UserSettings) == 0 {
		return rights, nil
	}
	current := launch.WithSettings(a.Launch, rights.Settings)
	values, err := launch.ParseSettings(current, a.Set)
	if err != nil {
		return rights, err
	}
	patterns, err := parseUserSettings(current, rights.Network, a.UserSettings)
	if err != nil {
		return rights, err
	}
	return withSettings(a.Launch, rights, adminsChoice{values: values, patterns: patterns, dropped: a.Drop})
}

// adminsChoice is what an admin decided of some settings, by their names.
type adminsChoice struct {
	values   map[string]string
	patterns map[string]string // of those that are left to each user
	dropped  []string          // rights, as KIND=VALUE, that no setting may bring back
}

// withSettings returns the rights of a vetted launch after an admin's choice.
func withSettings(vetted reports.Launch, rights reports.Permissions, choice adminsChoice) (reports.Permissions, error) {
	current := launch.WithSettings(vetted, rights.Settings)
	changes := carry.Plan(current, rights.Network, choice.values)
	for _, change := range changes {
		_, isSet := choice.values[change.Name]
		_, isLeft := choice.patterns[change.Name]
		if !isSet && !isLeft {
			continue
		}
		if err := change.Check(); err != nil {
			return rights, err
		}
		right, isUnreached := change.Unreached(rights.Network)
		if isUnreached && !slices.Contains(choice.dropped, "network="+right) {
			rights.Network = with(rights.Network, right)
		}
	}
	rights = changes.Apply(rights)
	rights.Env = credentialsAfter(rights.Env, current, launch.WithSettings(current, choice.values))

	rights.Settings = copyOf(rights.Settings)
	rights.UserSettings = copyOf(rights.UserSettings)
	for name, value := range choice.values {
		rights.Settings[name] = value
		delete(rights.UserSettings, name)
	}
	maps.Copy(rights.UserSettings, choice.patterns)
	return rights, nil
}

// credentialsAfter returns the credentials that a server may hold once its launch has changed.
// Those that the new values refer to come, and those that only the old ones did go.
func credentialsAfter(held []string, old, changed reports.Launch) []string {
	for _, name := range old.Secrets {
		if !slices.Contains(changed.Secrets, name) {
			held = without(held, name)
		}
	}
	for _, name := range changed.Secrets {
		if !slices.Contains(old.Secrets, name) {
			held = with(held, name)
		}
	}
	return held
}

// parseUserSettings reads each SETTING or SETTING=PATTERN, and returns the patterns by the settings' names.
func parseUserSettings(l reports.Launch, network, given []string) (map[string]string, error) {
	patterns := map[string]string{}
	for _, text := range given {
		name, pattern, _ := strings.Cut(strings.TrimSpace(text), "=")
		setting, err := launch.FindSetting(l, name)
		if err != nil {
			return nil, err
		}
		if err := checkUserSetting(setting, carry.PartOf(setting, network), pattern); err != nil {
			return nil, err
		}
		patterns[setting.Name] = pattern
	}
	return patterns, nil
}

func checkUserSetting(setting launch.Setting, part carry.Part, pattern string) error {
	if err := setting.CheckSettable(); err != nil {
		return err
	}
	if part != carry.Nothing && pattern == "" {
		example := "team-*"
		switch part {
		case carry.Host:
			example = "*.example.com"
		case carry.Port:
			example = "54??"
		}
		return fmt.Errorf("%s says where the server and its credentials may go, so a user's value needs a pattern\n"+
			"  next: add one, as in --user-setting %s", setting.Name, safetext.ShellWords(setting.Name+"="+example))
	}
	if part == carry.Host {
		if _, err := endpoint.ParsePattern(pattern); err != nil {
			return fmt.Errorf("the pattern of %s is matched on the host: %w", setting.Name, err)
		}
		return nil
	}
	if pattern == "" {
		return nil
	}
	return setting.CheckValue(pattern) // it is signed and published too
}

// InheritSettings returns a report's rights with the settings that an admin gave to another report of the server.
// Left out is a setting that it lacks or has been given already, or whose value its submitter changed on purpose.
func InheritSettings(report, other *reports.Report) reports.Permissions {
	choice := adminsChoice{values: map[string]string{}, patterns: map[string]string{}}
	othersValues := map[string]string{}
	for _, setting := range launch.Settings(other.Launch) {
		othersValues[setting.Name] = setting.Value
	}
	for _, setting := range launch.Settings(report.Launch) {
		_, isSet := report.Permissions.Settings[setting.Name]
		_, isLeft := report.Permissions.UserSettings[setting.Name]
		wasChanged := !setting.MadeUp && setting.Value != othersValues[setting.Name]
		if isSet || isLeft || wasChanged || setting.CheckSettable() != nil {
			continue
		}
		if value, has := other.Permissions.Settings[setting.Name]; has {
			choice.values[setting.Name] = value
		}
		pattern, has := other.Permissions.UserSettings[setting.Name]
		if has && checkUserSetting(setting, carry.PartOf(setting, report.Permissions.Network), pattern) == nil {
			choice.patterns[setting.Name] = pattern
		}
	}
	if len(choice.values)+len(choice.patterns) == 0 {
		return report.Permissions
	}
	rights, err := withSettings(report.Launch, report.Permissions, choice)
	if err != nil {
		return report.Permissions // a setting is of another kind now, so an admin must give them anew
	}
	return rights
}
