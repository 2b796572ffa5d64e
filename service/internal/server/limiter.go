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

// limiter gives each user, and each address that has not signed in, a rate of its own.
type limiter struct {
	perSecond uint
	lock      sync.Mutex
	callers   map[string]*rate.Limiter
}

func newLimiter(perSecond uint) *limiter {
	return &limiter{perSecond: perSecond, callers: map[string]*rate.Limiter{}}
}

func (l *limiter) allows(caller string) bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.callers[caller] == nil {
		if len(l.callers) >= maxCallers { // one that is full again is as good as new
			maps.DeleteFunc(l.callers, func(_ string, own *rate.Limiter) bool { return own.Tokens() >= float64(own.Burst()) })
		}
		l.callers[caller] = rate.NewLimiter(rate.Limit(l.perSecond), int(l.perSecond)*burstSeconds)
	}
	return l.callers[caller].Allow()
}
