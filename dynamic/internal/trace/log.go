package trace

import (
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"time"
)

// What one submission may record. Beyond this, events count as lost.
const (
	maxEvents = 200_000
	maxBytes  = 128 << 20
)

// Log collects events from several collectors, stamping each with the current moment.
type Log struct {
	lock     sync.Mutex
	began    time.Time
	moment   Moment
	events   []Event
	seen     map[uint64]bool // the hashes of the events that hold no data
	seed     maphash.Seed
	bytes    int
	lost     int
	lastSeen time.Time
	sink     func(Event) // set for a stream
}

// NewStream returns a log that keeps nothing, and hands each event to sink.
func NewStream(sink func(Event)) *Log { return &Log{sink: sink} }

// NewLog returns an empty log.
func NewLog() *Log {
	return &Log{began: time.Now(), seen: map[uint64]bool{}, seed: maphash.MakeSeed()}
}

// Beside returns an empty log whose times count from the same start.
func (l *Log) Beside() *Log {
	other := NewLog()
	other.began = l.began
	return other
}

// TakeIn adds the events of another log, as those of a later run and a later call.
func (l *Log) TakeIn(other *Log, laterRuns, laterCalls int) {
	events, lost := other.Events()
	l.lock.Lock()
	defer l.lock.Unlock()
	l.lost += lost
	for _, event := range events {
		event.Run += laterRuns
		if event.Call != 0 {
			event.Call += laterCalls
		}
		l.keep(event)
	}
}

// Enter says what the harness is doing from now on.
func (l *Log) Enter(moment Moment) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.moment = moment
}

// Moment returns what was last entered.
func (l *Log) Moment() Moment {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.moment
}

// Add records an event, unless the same process did just the same in this moment.
func (l *Log) Add(event Event) { l.AddAt(l.Moment(), event) }

// AddAt is Add for something that belongs to an earlier moment.
func (l *Log) AddAt(moment Moment, event Event) {
	if l.sink != nil {
		l.Touch()
		l.sink(event)
		return
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.lastSeen = time.Now()
	event.Moment = moment
	if l.isRepeat(event) {
		return
	}
	event.Millis = time.Since(l.began).Milliseconds()
	l.keep(event)
}

// keep numbers an event and stores it, if there is room. The caller holds the lock.
func (l *Log) keep(event Event) {
	size := event.size()
	if len(l.events) >= maxEvents || l.bytes+size > maxBytes {
		l.lost++
		return
	}
	l.bytes += size
	event.Seq = len(l.events) + 1
	l.events = append(l.events, event)
}

// isRepeat reports whether just the same event was seen before, and remembers it while the log has room.
func (l *Log) isRepeat(event Event) bool {
	if event.Data != nil {
		return false // equal pieces of data may be parts of one secret, so they are all kept
	}
	identity := maphash.String(l.seed, fmt.Sprint(event))
	if l.seen[identity] {
		return true
	}
	if len(l.events) < maxEvents {
		l.seen[identity] = true
	}
	return false
}

// Touch notes activity that is not worth an event.
func (l *Log) Touch() {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.lastSeen = time.Now()
}

// Lose counts events that could not be recorded.
func (l *Log) Lose(events int) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.lost += events
}

// Lost returns how many events could not be recorded.
func (l *Log) Lost() int {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.lost
}

// LastActivity returns when the server last did anything that a collector saw.
func (l *Log) LastActivity() time.Time {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.lastSeen
}

// Events returns what has been recorded so far, and how many events were lost.
func (l *Log) Events() ([]Event, int) {
	l.lock.Lock()
	defer l.lock.Unlock()
	return slices.Clip(l.events), l.lost
}
