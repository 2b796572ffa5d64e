package operations

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// Predecessor is the approved entry whose place an update would take.
type Predecessor struct {
	Entry   registry.Entry
	Granted *reports.Report // with the rights that were signed
	IsNewer bool            // the update is of an earlier version

	asked reports.Permissions // those that it asked for, under the settings that were signed
}

// PredecessorOf returns nil for an entry that is signed itself, or whose name has no approval in force.
func (l Local) PredecessorOf(ctx context.Context, update registry.Entry) (*Predecessor, error) {
	approved, err := l.Registry.FindSigned(ctx, update.Name)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, nil
	}
	if err != nil || !approved.Signed || update.Signed {
		return nil, err
	}
	granted, err := l.Registry.Report(ctx, approved)
	if err != nil {
		return nil, err
	}
	observed, err := l.Registry.Observed(ctx, approved)
	if err != nil {
		return nil, err
	}
	return &Predecessor{
		Entry:   approved,
		Granted: granted,
		IsNewer: update.Version != "" && scanners.IsNewer(packageOf(approved), update.Version),
		asked:   policy.InheritSettings(observed, granted),
	}, nil
}

// packageOf returns an entry's version, with the scheme by which that is compared. Only PyPI's is not npm's.
func packageOf(entry registry.Entry) reports.Package {
	if strings.HasPrefix(entry.Source, "pypi:") {
		return reports.Package{Ecosystem: reports.PyPI, Version: entry.Version}
	}
	return reports.Package{Ecosystem: reports.Npm, Version: entry.Version}
}

// AddedBeyond returns what an admin added to the predecessor and some rights lack, each as a grant is written.
func (p *Predecessor) AddedBeyond(rights reports.Permissions) []string {
	granted := policy.InForce(p.Granted.Permissions, time.Now())
	notAdded := slices.Concat(policy.FormatRights(p.asked), policy.FormatRights(rights))
	added := slices.DeleteFunc(policy.FormatRights(granted), func(right string) bool {
		return slices.Contains(notAdded, right)
	})
	for _, name := range slices.Sorted(maps.Keys(granted.Credentials)) {
		for _, host := range granted.Credentials[name] {
			isBound := slices.Contains(slices.Concat(p.asked.Credentials[name], rights.Credentials[name]), host)
			if isBound || !slices.Contains(granted.Env, name) {
				continue
			}
			binding := "env=" + name + "@" + host
			if places := granted.Places[name]; len(places) == 1 && !slices.Equal(places, rights.Places[name]) {
				binding += "," + places[0]
			}
			added = append(added, binding)
		}
	}
	return added
}
