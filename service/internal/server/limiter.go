package server

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"
)

const (
	burstSeconds = 10
	maxCallers   = 10_000
)

// limiter gives each user, and each address that has not signed in, a token bucket of its own.
type limiter struct {
	perSecond uint
	lock      sync.Mutex
	buckets   map[string]*rate.Limiter // by caller
}

func newLimiter(perSecond uint) *limiter {
	return &limiter{perSecond: perSecond, buckets: map[string]*rate.Limiter{}}
}

// allows reports whether a caller may make one more request now, and counts it if so.
func (l *limiter) allows(caller string) bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	bucket, known := l.buckets[caller]
	if !known {
		if len(l.buckets) >= maxCallers {
			l.forgetIdleCallers()
		}
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), int(l.perSecond)*burstSeconds)
		l.buckets[caller] = bucket
	}
	return bucket.Allow()
}

// forgetIdleCallers drops each bucket that is full again, since a new one would be the same.
func (l *limiter) forgetIdleCallers() {
	maps.DeleteFunc(l.buckets, func(_ string, bucket *rate.Limiter) bool {
		return bucket.Tokens() >= float64(bucket.Burst())
	})
}
