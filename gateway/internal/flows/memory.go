package flows

import (
	"slices"
	"sync"
	"time"

	"vet.invalid/vet/internal/mcp/labels"
)

const (
	// maxBytes bounds what one session remembers. It is more than a model can hold.
	maxBytes = 4 << 20
	// recent is how long after a result its loss matters. Without that, a flood of text would wipe the memory.
	recent      = 30 * time.Minute
	maxAllowed  = 1000
	maxSearches = 256
)

// Memory holds what came back in one client's session. Several goroutines may use it at once.
type Memory struct {
	now func() time.Time

	lock             sync.Mutex
	sources          []*source // oldest first
	size             int
	results          int // how many there have been
	hasReadUntrusted bool
	lastLost         time.Time // when the newest result that was forgotten had come
	private          privateIndex
	searches         map[searchKey]search
	allowed          map[string]bool // the keys of the destinations that the user said yes to
}

// NewMemory returns an empty memory.
func NewMemory() *Memory {
	return &Memory{
		now:      time.Now,
		private:  newPrivateIndex(),
		searches: map[searchKey]search{},
		allowed:  map[string]bool{},
	}
}

// Remember takes in what a call returned, which is JSON as the server wrote it.
func (m *Memory) Remember(call Call, result []byte) {
	sources, isWhole := readResult(call, result)
	m.lock.Lock()
	defer m.lock.Unlock()
	m.results++
	m.hasReadUntrusted = m.hasReadUntrusted || call.has(labels.Untrusted)
	if !isWhole {
		m.lastLost = m.now()
	}
	var asker *source
	if len(sources) > 0 && call.has(labels.Private) {
		_, asker = m.findSteered(outgoing{Call: call, destinations: placesIn(sources[0].scope)})
	}
	for _, s := range sources {
		s.askedForBy = asker
		if slices.ContainsFunc(m.sources[max(0, len(m.sources)-len(sources)):], s.repeats) {
			continue
		}
		s.result = m.results
		s.at = m.now()
		m.sources = append(m.sources, s)
		m.size += s.size()
		m.private.add(s)
	}
	if m.size > maxBytes {
		m.forgetOldest()
	}
}

// placesIn returns the files and the names among some destinations.
func placesIn(scope []destination) []destination {
	return slices.DeleteFunc(slices.Clone(scope), func(d destination) bool { return d.kind != path && d.kind != name })
}

// forgetOldest frees a quarter of the memory at once, since the index must then be made anew.
func (m *Memory) forgetOldest() {
	forgotten := 0
	for ; m.size > maxBytes*3/4; forgotten++ {
		lost := m.sources[forgotten]
		m.size -= lost.size()
		if lost.text != "" && lost.at.After(m.lastLost) {
			m.lastLost = lost.at
		}
	}
	m.sources = slices.Delete(m.sources, 0, forgotten)
	clear(m.searches)
	m.private = newPrivateIndex()
	for _, s := range m.sources {
		if s.askedForBy != nil && s.askedForBy.result < m.sources[0].result {
			s.askedForBy = nil
		}
		m.private.add(s)
	}
}

func (m *Memory) hasLostRecent() bool { return m.now().Sub(m.lastLost) < recent }
