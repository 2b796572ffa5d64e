package pipeline

import (
	"slices"
	"strings"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// alertsOf returns one alert for each thing found upstream, and for each new thing in the approved image.
func alertsOf(r reports.RescanResult) (alerts []registry.Alert) {
	about := alert.Subject{Name: r.Name, Version: r.Version, Image: r.Image, Owner: r.Owner}
	startsCandidate := func(c reports.Change) bool { return c.Kind == reports.Update || c.Kind == reports.Drift }
	var groups [][]reports.Change
	for _, change := range r.Changes {
		if last := len(groups) - 1; last >= 0 && !startsCandidate(change) && (startsCandidate(groups[last][0]) || r.Revoked) {
			groups[last] = append(groups[last], change)
		} else {
			groups = append(groups, []reports.Change{change})
		}
	}
	candidates := slices.Clone(r.Candidates)
	for _, group := range groups {
		kind, identity, lines := group[0].Kind, group[0].Message, []string(nil)
		for _, change := range group {
			lines = append(lines, change.Message)
		}
		if startsCandidate(group[0]) {
			identity, _, _ = strings.Cut(identity, ";") // what was found, and not what has since become of it
			identity, candidates = identity+candidates[0].Image+candidates[0].Summary, candidates[1:]
		} else if r.Revoked {
			kind = "revoked"
		}
		alerts = append(alerts, alert.New(about, kind, identity, lines...))
	}
	return alerts
}
