package distribution

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/store"
)

// snapshotLife is how long a signed list is served while no approval changes.
const snapshotLife = 10 * time.Minute

// snapshot is what is served of the approvals at one moment.
type snapshot struct {
	version snapshotVersion
	made    time.Time
	list    servedList
	entries map[string][]store.Entry // by repository, the one signed last first
}

// snapshotVersion changes with each decision, and with each rotation of the key.
type snapshotVersion struct {
	lastDecision int64
	keys         int
}

// currentSnapshot returns the last snapshot if that is still good, and otherwise makes one.
func (h *handler) currentSnapshot(ctx context.Context) (*snapshot, error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	lastDecision, err := h.publisher.Store.LastDecisionSeq(ctx)
	if err != nil {
		return nil, err
	}
	allKeys, _ := h.publisher.Keys.Keys()
	version := snapshotVersion{lastDecision: lastDecision, keys: len(allKeys)}
	if last := h.snapshot; last != nil && last.version == version && time.Since(last.made) < snapshotLife {
		return last, nil
	}
	list, err := h.publisher.list(ctx)
	if err != nil {
		return nil, err
	}
	signed, err := h.publisher.sign(list)
	if err != nil {
		return nil, err
	}
	served, err := newServedList(signed)
	if err != nil {
		return nil, err
	}
	// Only PostgreSQL has replicas, and a file on a full disk must not keep a revocation from being served.
	if h.publisher.Store.DB.Postgres {
		if err := h.publisher.Store.PutListParts(ctx, slices.Collect(maps.Values(served.parts))); err != nil {
			return nil, err
		}
	}
	h.snapshot = &snapshot{version: version, made: time.Now(), list: served, entries: byRepository(list.entries())}
	return h.snapshot, nil
}

func byRepository(entries []store.Entry) map[string][]store.Entry {
	grouped := map[string][]store.Entry{}
	for _, e := range entries {
		repository := ServedRepository + "/" + store.RepositoryOf(e.Name)
		grouped[repository] = append(grouped[repository], e)
	}
	return grouped
}

// tagsOf returns the digest behind each tag of one repository, given its entries with the one signed last first.
// If that one was revoked there is no "latest", so that it does not fall back to an older one.
func tagsOf(entries []store.Entry) map[string]string {
	tags := map[string]string{}
	for _, e := range slices.Backward(entries) { // so that the one signed last wins a tag
		if !e.Signed {
			continue
		}
		image, signature, attestations := store.Tags(e)
		for _, tag := range []blobs.Tag{image, signature, attestations} {
			tags[tag.Name] = tag.Digest
		}
		if canBeTag(e.Version) {
			tags[e.Version] = e.Image
		}
	}
	if len(entries) > 0 && entries[0].Signed {
		tags["latest"] = entries[0].Image
	}
	return tags
}

// validTag matches "1.2.0-rc.1", but not "1.2.0+build".
var validTag = regexp.MustCompile(`^\w[\w.-]*$`)

// canBeTag reports whether a version, which the submitter chose, is a tag that cannot be taken for one of vet's own.
func canBeTag(version string) bool {
	return validTag.MatchString(version) && version != "latest" && !strings.HasPrefix(version, "sha256-")
}
