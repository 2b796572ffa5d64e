package pipeline

import (
	"strings"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// alertsOf returns one alert for each candidate that a re-scan found upstream, and one for each new risk in the
// approved image. If the image was revoked, its risks share one alert.
func alertsOf(result reports.RescanResult) []registry.Alert {
	subject := alert.Subject{Name: result.Name, Version: result.Version, Image: result.Image, Owner: result.Owner}
	candidates := result.Candidates
	var alerts []registry.Alert
	for _, group := range groupChanges(result) {
		var lines []string
		for _, change := range group {
			lines = append(lines, change.Message)
		}
		kind := group[0].Kind
		identity := group[0].Message // an alert is sent once for each identity
		if announcesCandidate(group[0]) {
			// What has become of the candidate is left out, or each decision on it would send the alert again.
			found, _, _ := strings.Cut(identity, ";")
			identity = found + candidates[0].Image + candidates[0].Summary
			candidates = candidates[1:]
		} else if result.Revoked {
			kind = "revoked"
		}
		alerts = append(alerts, alert.New(subject, kind, identity, lines...))
	}
	return alerts
}

// announcesCandidate reports whether a change is the line that opens a candidate. The candidate's diff follows it.
func announcesCandidate(change reports.Change) bool {
	return change.Kind == reports.Update || change.Kind == reports.Drift
}

// groupChanges splits a result's changes into the groups that each get one alert.
func groupChanges(result reports.RescanResult) [][]reports.Change {
	var groups [][]reports.Change
	for _, change := range result.Changes {
		last := len(groups) - 1
		continuesGroup := last >= 0 && !announcesCandidate(change) &&
			(announcesCandidate(groups[last][0]) || result.Revoked)
		if continuesGroup {
			groups[last] = append(groups[last], change)
		} else {
			groups = append(groups, []reports.Change{change})
		}
	}
	return groups
}
