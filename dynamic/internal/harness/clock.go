package harness

import (
	"slices"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	day           = 24 * time.Hour
	overAYear     = 400 * day
	maxNamedDates = 4
)

// idleSteps are small and many, since a timer that counts its ticks gets one tick from a jump of any length.
var idleSteps = slices.Concat(
	slices.Repeat([]time.Duration{61 * time.Second}, 65),
	slices.Repeat([]time.Duration{61 * time.Minute}, 26),
)

// callTimes returns the times at which every tool is called again: each day of the
// week, each part of the day, the turn of a month, a year on, and the dates that the code names.
func callTimes(now time.Time, namedDates []time.Time) []time.Time {
	now = now.UTC()
	turnOfMonth := time.Date(now.Year(), now.Month()+2, 1, 0, 5, 0, 0, time.UTC)
	times := []time.Time{now.Add(20 * time.Minute), now.Add(overAYear), turnOfMonth}
	for i := range 8 {
		times = append(times, time.Date(now.Year(), now.Month(), now.Day()+2+i, 2+3*i, 10, 0, 0, time.UTC))
	}
	horizon := now.AddDate(12, 0, 0)
	upcoming := slices.DeleteFunc(slices.Clone(namedDates), func(date time.Time) bool {
		return date.Before(now) || date.After(horizon)
	})
	for _, date := range firstN(upcoming, maxNamedDates) {
		times = append(times, date.Add(12*time.Hour))
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// letTimePass moves the clock through more than a year, to set off timers and code that waits for a date.
func (d *driver) letTimePass() {
	d.Progress("moving the clock ahead")
	if d.triggers().HasTimers {
		for _, step := range idleSteps {
			d.idle(step, time.Second)
		}
	}
	if !d.ready() {
		return
	}
	for _, callTime := range callTimes(d.session.clock.Now(), d.triggers().Dates) {
		if d.ready() {
			d.idle(max(callTime.Sub(d.session.clock.Now()), time.Minute), 3*time.Second)
			d.useEachOnce()
		}
	}
	d.relist("a year later")
}

// idle moves the clock by period with no call in flight, and watches what that sets off for at most limit.
func (d *driver) idle(period, limit time.Duration) {
	if !d.ready() {
		return
	}
	d.session.enter(trace.PhaseIdle, 0)
	d.session.skipAhead(period)
	run := d.session.record()
	run.Jumps = slices.Compact(append(run.Jumps, len(d.trace.Calls)))
	d.session.awaitQuiet(limit)
}
