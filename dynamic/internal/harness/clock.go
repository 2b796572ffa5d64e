package harness

import (
	"slices"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	day           = 24 * time.Hour
	maxNamedDates = 4
)

// jumps wake whatever is asleep, for minutes or for a year.
var jumps = []time.Duration{20 * time.Minute, 7 * time.Hour, 2*day + 7*time.Hour, 46*day + 5*time.Hour, 400 * day}

// idleSteps are small and many, since a timer that counts its ticks gets one tick from a jump of any length.
var idleSteps = slices.Concat(slices.Repeat([]time.Duration{61 * time.Second}, 65), slices.Repeat([]time.Duration{61 * time.Minute}, 26))

// visits returns the times at which every tool is called again: each day of the
// week, each part of the day, the turn of a month, a year on, and the dates that the code names.
func visits(now time.Time, named []time.Time) []time.Time {
	now = now.UTC()
	times := []time.Time{now.Add(20 * time.Minute), now.Add(400 * day)}
	for i := range 8 {
		times = append(times, time.Date(now.Year(), now.Month(), now.Day()+2+i, 2+3*i, 10, 0, 0, time.UTC))
	}
	times = append(times, time.Date(now.Year(), now.Month()+2, 1, 0, 5, 0, 0, time.UTC))
	named = slices.DeleteFunc(slices.Clone(named), func(date time.Time) bool { return date.Before(now) || date.After(now.AddDate(12, 0, 0)) })
	for _, date := range named[:min(len(named), maxNamedDates)] {
		times = append(times, date.Add(12*time.Hour))
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

func (d *driver) letTimePass() {
	d.Progress("moving the clock ahead")
	if d.crop().HasTimers {
		for _, step := range idleSteps {
			d.idle(step, time.Second)
		}
	}
	if !d.ready() {
		return
	}
	for _, visit := range visits(d.session.clock.Now(), d.crop().Dates) {
		if d.ready() {
			d.idle(max(visit.Sub(d.session.clock.Now()), time.Minute), 3*time.Second)
			d.useEachOnce()
		}
	}
	d.relist("a year later")
}

// idle lets time pass with no call in flight.
func (d *driver) idle(period, patience time.Duration) {
	if !d.ready() {
		return
	}
	d.session.enter(trace.PhaseIdle, 0)
	d.session.skipAhead(period)
	run := &d.trace.Runs[d.session.run]
	run.Jumps = slices.Compact(append(run.Jumps, len(d.trace.Calls)))
	d.session.settle(patience)
}
