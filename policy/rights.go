package policy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/reports"
)

// listsByKind returns where each kind of right is kept. A right is written KIND=VALUE, as in read=/etc/hosts.
func listsByKind(rights *reports.Permissions) map[string]*[]string {
	return map[string]*[]string{
		"network": &rights.Network,
		"read":    &rights.Read,
		"write":   &rights.Write,
		"exec":    &rights.Exec,
		"env":     &rights.Env,
		"private": &rights.Private,
		"app":     &rights.App,
		"client":  &rights.Client,
		"autorun": &rights.Autorun,
	}
}

// FormatRights returns each right as KIND=VALUE.
func FormatRights(rights reports.Permissions) []string {
	var formatted []string
	lists := listsByKind(&rights)
	for _, kind := range slices.Sorted(maps.Keys(lists)) {
		for _, value := range *lists[kind] {
			formatted = append(formatted, kind+"="+value)
		}
	}
	return formatted
}

// InForce returns the rights without those that have expired.
func InForce(rights reports.Permissions, now time.Time) reports.Permissions {
	lists := listsByKind(&rights)
	for right, expires := range rights.Expires {
		kind, value, _ := strings.Cut(right, "=")
		if list := lists[kind]; list != nil && !now.Before(expires) {
			*list = without(*list, value)
		}
	}
	return rights
}

// without returns a copy of a list that lacks a value.
func without(list []string, value string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return item == value })
}

// with returns a sorted copy of a list that has a value once.
func with(list []string, value string) []string {
	list = append(slices.Clone(list), value)
	slices.Sort(list)
	return slices.Compact(list)
}
