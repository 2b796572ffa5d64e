package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"vet.invalid/vet/internal/text/safetext"
)

// progress shows what vet is doing on standard error: on one changing line at a
// terminal, and otherwise as a line for each step, repeated while it lasts.
type progress struct {
	lock           sync.Mutex
	terminal       bool
	began, printed time.Time
	step, shown    string
	done           chan struct{}
}

func startProgress() *progress {
	p := &progress{terminal: term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb", began: time.Now(), done: make(chan struct{})}
	go func() {
		for {
			select {
			case <-p.done:
				return
			case <-time.After(time.Second):
				p.show("")
			}
		}
	}()
	return p
}

// show announces a step, or with an empty one, that the last is still going on.
func (p *progress) show(step string) {
	const reminder = 15 * time.Second
	p.lock.Lock()
	defer p.lock.Unlock()
	if step != "" {
		p.step = safetext.Clip(safetext.Line(step), 68)
	}
	kind, _, _ := strings.Cut(p.step, " (")
	elapsed := time.Since(p.began).Seconds()
	switch {
	case p.step == "":
	case p.terminal:
		fmt.Fprintf(os.Stderr, "\r\x1b[K%4.0fs  %s", elapsed, p.step)
	case kind != p.shown || time.Since(p.printed) > reminder:
		p.shown, p.printed = kind, time.Now()
		fmt.Fprintf(os.Stderr, "%5.1fs  %s\n", elapsed, p.step)
	}
}

func (p *progress) stop() {
	close(p.done)
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.step = ""; p.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
