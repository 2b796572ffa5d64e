package guard

import (
	"sync"
	"time"

	"vet.invalid/vet/internal/config/callrules"
)

// Limits counts each person's calls against the rules' rates, across all their sessions with one gateway.
type Limits struct {
	lock  sync.Mutex
	calls map[limitKey][]time.Time // within the rule's period, oldest first
}

type limitKey struct{ person, rule string }

// take counts a call against each of some rules. If one has no room, it counts none, and returns that rule and how
// long it will be until it has.
func (l *Limits) take(person string, rules []*callrules.Rule) (full *callrules.Rule, wait time.Duration) {
	if len(rules) == 0 {
		return nil, 0
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.calls == nil {
		l.calls = map[limitKey][]time.Time{}
	}
	now := time.Now()
	for _, rule := range rules {
		key := limitKey{person, rule.Name}
		made := l.calls[key]
		for len(made) > 0 && now.Sub(made[0]) >= rule.Rate().Period {
			made = made[1:]
		}
		l.calls[key] = made
		if len(made) >= rule.Rate().Calls {
			return rule, made[0].Add(rule.Rate().Period).Sub(now)
		}
	}
	for _, rule := range rules {
		key := limitKey{person, rule.Name}
		l.calls[key] = append(l.calls[key], now)
	}
	return nil, 0
}
