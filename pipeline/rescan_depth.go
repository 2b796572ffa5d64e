package pipeline

import (
	"context"
	"time"

	"vet.invalid/vet/registry"
)

// depth is how much of the harness a stored image goes through.
type depth string

const (
	fullRun  depth = "full"
	briefRun depth = "brief"
)

// depthOfRescan returns how an entry is to be run now.
func (p *Pipeline) depthOfRescan(ctx context.Context, entry registry.Entry) (depth, error) {
	const enough = 500 // if its last full run is further back than this, it gets another
	past, err := p.Registry.PastResults(ctx, entry.Name, enough)
	if err != nil {
		return "", err
	}
	// A result has the time at which its check ended, so a week later it is not quite a week old.
	period := time.Duration(p.Policy.Rescan.FullEvery)
	dueSince := time.Now().Add(-period + period/14)
	return depthAfter(past, entry.ID, dueSince), nil
}

// depthAfter allows a brief run only if nothing has been found from a recent full one on. What a full run has
// found would otherwise seem to be gone the next night. past has the latest result first.
func depthAfter(past []registry.PastResult, entry int64, dueSince time.Time) depth {
	for _, result := range past {
		if result.Entry != entry {
			continue
		}
		if result.NeedsPerson || len(result.Errors) > 0 || result.At <= dueSince.Unix() {
			return fullRun
		}
		if depth(result.Run) == fullRun {
			return briefRun
		}
	}
	return fullRun
}
