package gateway

import (
	"context"
	"errors"
	"sync"
	"time"

	"vet.invalid/vet/gateway/internal/quarantine"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

const (
	// recheckServes is how long one check that an approval is in force serves every session. They ask each second.
	recheckServes = 900 * time.Millisecond
	// verificationServes is how long it is until a list shows a version that was signed since.
	verificationServes = time.Minute
)

// approvalCache shares the work of checking approvals among a gateway's sessions. No server starts on its word alone.
type approvalCache struct {
	listings sync.Map // of *cachedListing, by reference
	rechecks sync.Map // of *cachedRecheck, by approvalKey
}

// listing is a verified approval, with what its server may advertise.
type listing struct {
	*registry.Admission
	surface *signed.Surface
}

type cachedListing struct {
	lock sync.Mutex
	listing
	verified time.Time
}

// get returns the approval that a reference stands for.
func (c *approvalCache) get(ctx context.Context, g *Gateway, reference string) (listing, error) {
	stored, _ := c.listings.LoadOrStore(reference, &cachedListing{})
	cached := stored.(*cachedListing)
	cached.lock.Lock()
	defer cached.lock.Unlock()
	if time.Since(cached.verified) < verificationServes && c.recheck(ctx, g.config.Home, cached.Admission) == nil {
		return cached.listing, nil
	}
	cached.verified = time.Time{}
	admission, err := g.verify(ctx, reference)
	if err != nil {
		return listing{}, err
	}
	admission.Permissions = policy.InForce(admission.Permissions, time.Now())
	if cached.Admission == nil || !cached.At.Equal(admission.At) {
		withheld := admission.Permissions.Withheld
		cached.surface = signed.Read(admission.Surface, admission.Variants, withheld, signed.Values{})
	}
	cached.Admission = admission
	cached.verified = time.Now()
	c.recheckOf(admission).note(nil)
	return cached.listing, nil
}

func (c *approvalCache) forget(reference string) { c.listings.Delete(reference) }

type approvalKey struct {
	name, image string
	signed      int64
}

type cachedRecheck struct {
	lock    sync.Mutex
	checked time.Time
	err     error
}

func (c *approvalCache) recheckOf(admission *registry.Admission) *cachedRecheck {
	key := approvalKey{name: admission.Name, image: admission.Digests.Image, signed: admission.At.UnixNano()}
	stored, _ := c.rechecks.LoadOrStore(key, &cachedRecheck{})
	return stored.(*cachedRecheck)
}

func (r *cachedRecheck) note(err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.checked = time.Now()
	r.err = err
}

// recheck returns why an approval may no longer run, or nil.
func (c *approvalCache) recheck(ctx context.Context, home string, admission *registry.Admission) error {
	cached := c.recheckOf(admission)
	cached.lock.Lock()
	defer cached.lock.Unlock()
	if cached.err != nil || time.Since(cached.checked) >= recheckServes {
		cached.checked = time.Now()
		// The answer is for the other sessions too, so it must not depend on whether this one is ending.
		inForce := admission.StillHolds(context.WithoutCancel(ctx))
		cached.err = errors.Join(inForce, quarantine.Check(home, &admission.Approval))
	}
	return cached.err
}
