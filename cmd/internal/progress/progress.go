// Package progress shows on standard error what vet is doing.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"vet.invalid/vet/internal/text/safetext"
)

const (
	maxStepLength = 68
	maxLinkLength = 2000
	repeatAfter   = 15 * time.Second
	clearLine     = "\r\x1b[K"
)

// Display shows steps with the time since its start. At a terminal it keeps them on one changing line.
// Elsewhere it writes a line for each step, and repeats that now and then while the step lasts.
type Display struct {
	out        io.Writer
	isTerminal bool
	began      time.Time
	stopped    chan struct{}

	lock        sync.Mutex
	step        string // the one that is going on
	printedKind string // the kind of step on the last line that was written
	printedAt   time.Time
}

// Start returns a display, which must be stopped.
func Start() *Display {
	d := &Display{
		out:        os.Stderr,
		isTerminal: term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb",
		began:      time.Now(),
		stopped:    make(chan struct{}),
	}
	go d.keepShowing()
	return d
}

func (d *Display) keepShowing() {
	for {
		select {
		case <-d.stopped:
			return
		case <-time.After(time.Second):
			d.Show("")
		}
	}
}

// Show announces a step. An empty one says that the last is still going on.
func (d *Display) Show(step string) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.showAt(step, time.Now())
}

func (d *Display) showAt(step string, now time.Time) {
	if strings.Contains(step, "://") {
		d.showLink(step, now)
		return
	}
	if step != "" {
		d.step = safetext.Clip(safetext.Line(step), maxStepLength)
	}
	if d.step == "" {
		return
	}
	elapsed := now.Sub(d.began).Seconds()
	if d.isTerminal {
		fmt.Fprintf(d.out, clearLine+"%4.0fs  %s", elapsed, d.step)
		return
	}
	// Steps that differ only in brackets, such as "calling tools (2 of 9)", are of one kind and share a line.
	kind, _, _ := strings.Cut(d.step, " (")
	if kind != d.printedKind || now.Sub(d.printedAt) > repeatAfter {
		d.printedKind = kind
		d.printedAt = now
		fmt.Fprintf(d.out, "%5.1fs  %s\n", elapsed, d.step)
	}
}

// showLink writes a step that holds a link whole, on a line that stays, so that it can be followed.
func (d *Display) showLink(step string, now time.Time) {
	if d.isTerminal {
		fmt.Fprint(d.out, clearLine)
	}
	fmt.Fprintf(d.out, "%5.1fs  %s\n", now.Sub(d.began).Seconds(), safetext.Clip(safetext.Line(step), maxLinkLength))
	d.step = "waiting"
	d.printedKind = d.step
	d.printedAt = now
}

// Stop ends the display, and at a terminal clears its line.
func (d *Display) Stop() {
	close(d.stopped)
	d.lock.Lock()
	defer d.lock.Unlock()
	d.step = ""
	if d.isTerminal {
		fmt.Fprint(d.out, clearLine)
	}
}
