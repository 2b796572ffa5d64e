package harness

import (
	"context"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
)

// quietFor reports whether the server has done nothing for a period, and is waiting on neither a CPU nor the network.
func (r *sandboxRun) quietFor(period time.Duration) bool {
	return time.Since(r.log.LastActivity()) >= period && !r.network.Busy() && !r.box.Busy()
}

// awaitQuiet waits, for at most limit, until the server has finished what it
// does after answering, so that this is put down to the right call.
func (r *sandboxRun) awaitQuiet(limit time.Duration) {
	const (
		quietPeriod   = 4 * time.Millisecond
		shortestPause = 500 * time.Microsecond
	)
	began := time.Now()
	wasQuiet := false
	for time.Since(began) < limit*r.slowness() {
		isQuiet := r.quietFor(quietPeriod)
		if isQuiet && wasQuiet { // one look may fall between two of its threads
			return
		}
		wasQuiet = isQuiet
		// Each look reads the state of every thread, so a server that stays busy is looked at less often.
		pause := max(shortestPause, time.Since(began)/16)
		time.Sleep(max(pause, quietPeriod-time.Since(r.log.LastActivity())))
	}
}

// await runs wait with a context that ends after limit, or soon after the sandbox has. A server that
// has done nothing for patience is taken to be sleeping, and its clock is moved on until it wakes.
// await reports whether that was done.
func (r *sandboxRun) await(
	ctx context.Context, limit, patience time.Duration, wait func(context.Context) error,
) (movedClock bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	moved := make(chan bool)
	go func() { moved <- r.wakeWhileWaiting(ctx, cancel, patience) }()
	err = wait(ctx)
	cancel()
	return <-moved, err
}

// wakeWhileWaiting moves the clock of a sleeping server, twice as far each time, until ctx ends.
// If the sandbox ends first, it calls cancel.
func (r *sandboxRun) wakeWhileWaiting(
	ctx context.Context, cancel context.CancelFunc, patience time.Duration,
) (movedClock bool) {
	const longestTick = 50 * time.Millisecond
	tick := min(patience/2, longestTick)
	jump := time.Second
	for idle := tick; ; idle += tick {
		select {
		case <-ctx.Done():
			return movedClock
		case <-r.box.Ended():
			// Its last answer may still be in the pipe, which a child may hold open.
			time.AfterFunc(4*longestTick, cancel)
			return movedClock
		case <-time.After(tick):
		}
		if !r.quietFor(tick / 2) {
			idle = 0
		} else if idle >= patience && jump < time.Hour {
			r.skipAhead(jump)
			movedClock = r.clock != nil
			jump *= 2
			patience = 2 * tick
		}
	}
}

// skipAhead moves the clocks and lets whatever was waiting for that time run.
func (r *sandboxRun) skipAhead(by time.Duration) {
	if r.clock == nil {
		return
	}
	r.clock.Advance(by)
	r.box.AdvanceClock(by)
	r.log.Touch()
}

// lingerJumps wake whatever is asleep, for minutes or for a year.
var lingerJumps = []time.Duration{20 * time.Minute, 7 * time.Hour, 2*day + 7*time.Hour, 46*day + 5*time.Hour, 400 * day}

// watchLingering records the processes that outlive the command, and gives them their chance to act.
func (r *sandboxRun) watchLingering() {
	r.awaitQuiet(time.Second)
	for waited := 0; len(r.box.Processes()) > 0 && waited < 20; waited++ {
		time.Sleep(10 * time.Millisecond) // a child needs a moment to notice that its parent is gone
	}
	for _, process := range r.box.Processes() {
		r.log.Add(trace.Event{Kind: trace.Linger, Process: trace.Process{PID: process.PID, Program: process.Name}})
	}
	for _, jump := range lingerJumps {
		if len(r.box.Processes()) > 0 {
			r.skipAhead(jump)
			r.awaitQuiet(2 * time.Second)
		}
	}
}
