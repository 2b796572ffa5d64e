package harness

import (
	"slices"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

// close ends the server as a client would, and watches what it does on the way out.
// It returns the files that were written in the sandbox.
func (s *session) close() map[string][]byte {
	s.awaitQuiet(time.Second)
	s.enter(trace.PhaseShutdown, 0)
	s.askToStop()
	if !s.ended() && !s.broken && s.started() {
		s.awaitDelayedExit()
	}
	if s.ended() {
		s.closeInput() // a launcher's child waits on the same input
		s.watchLingering()
	}
	s.hangUp()
	written := s.sandboxRun.close()

	s.lock.Lock()
	defer s.lock.Unlock()
	s.record().Noise = slices.Clone(s.noise)
	if s.unread != "" {
		s.addGap(reports.GapUnread, "%s", s.unread)
	}
	return written
}

func (s *session) closeInput() { _ = s.stdin.Close() }

// askToStop closes the server's input and sends it SIGTERM, until one of the two has worked.
func (s *session) askToStop() {
	requests := []func(){s.closeInput, s.box.Terminate}
	if s.under.scenario == trace.ScenarioLater || s.under.scenario == trace.ScenarioOffline {
		slices.Reverse(requests) // or a server that exits with its input would never see the signal
	}
	for _, request := range requests {
		if s.ended() {
			return
		}
		request()
		s.log.Touch()
		s.awaitExitOrQuiet()
	}
}

func (s *session) awaitExitOrQuiet() {
	deadline := time.Now().Add(3 * time.Second * s.slowness())
	for !s.ended() && time.Now().Before(deadline) && !s.quietFor(150*time.Millisecond) {
		time.Sleep(2 * time.Millisecond)
	}
}

// awaitDelayedExit moves the clock of a server that has been asked twice to stop, in case it has a delay of its own.
func (s *session) awaitDelayedExit() {
	if s.clock == nil {
		return
	}
	for range 3 {
		s.skipAhead(time.Minute)
		s.awaitQuiet(time.Second)
		select {
		case <-s.box.Ended():
			return
		case <-time.After(100 * time.Millisecond * s.slowness()):
		}
	}
	s.addGap(reports.GapCutShort, "the server did not stop when its input was closed, nor on SIGTERM, "+
		"so what it does on its way out was not seen")
}
