package reports

import (
	"fmt"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
)

// Setting is the value of one variable or argument with which a server is started.
type Setting struct {
	Name   string `json:"name"` // a variable's name, an argument's flag, or failing that its position, as in ARG2
	Value  string `json:"value"`
	MadeUp bool   `json:"made_up"` // vet chose the value, and no admin has replaced or confirmed it

	VettedWith string `json:"vetted_with,omitempty"` // the value that an admin replaced
	PerUser    bool   `json:"per_user,omitempty"`
	Pattern    string `json:"pattern,omitempty"` // that a user's value must fit
}

// currentSettings returns the settings of the launch, with what an admin has decided of each.
func (r *Report) currentSettings() []Setting {
	var settings []Setting
	for _, vetted := range launch.Settings(r.Launch) {
		setting := Setting{Name: vetted.Name, Value: vetted.Value, MadeUp: vetted.MadeUp}
		if value, isSet := r.Permissions.Settings[vetted.Name]; isSet {
			setting = Setting{Name: vetted.Name, Value: value, VettedWith: vetted.Value}
		}
		setting.Pattern, setting.PerUser = r.Permissions.UserSettings[vetted.Name]
		settings = append(settings, setting)
	}
	return settings
}

// settingsLines returns a line for each setting. A bare credential is left out, since the rights name it.
func (r *Report) settingsLines() []string {
	var lines []string
	for _, setting := range r.currentSettings() {
		if !r.isCredential(setting.Value) {
			lines = append(lines, setting.line())
		}
	}
	return lines
}

func (r *Report) isCredential(value string) bool {
	for _, name := range r.Launch.Secrets {
		if value == "${"+name+"}" {
			return true
		}
	}
	return false
}

func (s Setting) line() string {
	var facts []string
	if s.MadeUp {
		facts = append(facts, "made up")
	}
	if s.VettedWith != "" {
		facts = append(facts, "set by an admin")
	}
	if s.PerUser {
		facts = append(facts, "each user gives their own")
	}
	if s.Pattern != "" {
		facts = append(facts, "within "+s.Pattern)
	}
	if len(facts) == 0 {
		return s.Name + "=" + s.Value
	}
	return fmt.Sprintf("%s=%s  (%s)", s.Name, s.Value, strings.Join(facts, ", "))
}

// setFlags returns the flags with which vet approve replaces each made-up value that cannot serve as it is.
func (r *Report) setFlags() string {
	var flags strings.Builder
	for _, setting := range launch.Unsettled(r.Launch, r.Permissions.Settings, r.Permissions.UserSettings) {
		if setting.NeedsRealValue() {
			flags.WriteString(" --set " + safetext.ShellWords(setting.Name+"=VALUE"))
		}
	}
	return flags.String()
}
