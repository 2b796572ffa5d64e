package approvalform

import (
	"fmt"
	"net/url"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/service/internal/operations"
)

// Setting is the row of one setting.
type Setting struct {
	Number int
	Name   string
	// NeedsValue is set if vet made the value up, and it cannot serve as it is.
	NeedsValue bool
	IsFolder   bool // each user puts their own folder there
	IsFixed    bool // it chooses code, and stays as it was vetted
	HoldsHost  bool

	Typed     string // its value
	PerUser   bool
	Pattern   string
	IsPrivate bool // its host is at an address inside the company

	value      string
	wasPerUser bool
	wasPattern string
}

// settingsOf has a row for each setting that is not merely a credential, since the rights name those.
func settingsOf(p Proposal) []Setting {
	current := launch.WithSettings(p.Report.Launch, p.Rights.Settings)
	var rows []Setting
	for _, setting := range launch.Settings(current) {
		if setting.IsCredential() {
			continue
		}
		pattern, perUser := p.Rights.UserSettings[setting.Name]
		at, _ := endpoint.Parse(setting.Value)
		rows = append(rows, Setting{
			Number:     len(rows),
			Name:       setting.Name,
			NeedsValue: setting.NeedsRealValue() && !perUser,
			IsFolder:   setting.IsInWorkspace(),
			IsFixed:    setting.CheckSettable() != nil,
			HoldsHost:  at.Scheme != "" || strings.Contains(at.Host, ".") && setting.MadeUp,
			Typed:      setting.Value,
			PerUser:    perUser,
			Pattern:    pattern,
			value:      setting.Value,
			wasPerUser: perUser,
			wasPattern: pattern,
		})
	}
	return rows
}

func (s *Setting) restore(typed url.Values) {
	field := func(name string) string { return fmt.Sprint(name, "-", s.Number) }
	if !typed.Has(field("value")) {
		return
	}
	s.Typed = strings.TrimSpace(typed.Get(field("value")))
	s.Pattern = strings.TrimSpace(typed.Get(field("pattern")))
	// A pattern means nothing else, so to type a first one is as good as ticking the box.
	s.PerUser = typed.Has(field("per-user")) || s.Pattern != "" && !s.wasPerUser
	s.IsPrivate = typed.Has(field("private"))
}

// Field returns what its field shows: what the admin typed, or else the value with nothing invisible in it.
func (s Setting) Field() string {
	if s.isChanged() {
		return s.Typed
	}
	return safetext.Masked(s.value)
}

func (s Setting) isChanged() bool {
	return s.Typed != s.value && s.Typed != strings.TrimSpace(safetext.Masked(s.value))
}

func (s Setting) addTo(decision *operations.Decision) {
	switch {
	case s.PerUser && (!s.wasPerUser || s.Pattern != s.wasPattern):
		decision.UserSettings = append(decision.UserSettings, s.Name+"="+s.Pattern)
	case !s.PerUser && (s.wasPerUser || s.isChanged()):
		decision.Set = append(decision.Set, s.Name+"="+s.Typed)
	}
	if !s.IsPrivate {
		return
	}
	host := hostIn(s.Typed)
	if s.PerUser {
		pattern, _ := endpoint.ParsePattern(s.Pattern) // one that cannot be read is refused with the setting
		host = pattern.Host()
	}
	if !site.IsAddress(host) && host != "localhost" { // a right to an address covers it already
		decision.Grant = append(decision.Grant, "private="+host)
	}
}

func hostIn(value string) string {
	at, _ := endpoint.Parse(value)
	return at.Host
}
