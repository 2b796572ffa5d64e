package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// fakeSandbox runs no command. It calls onLaunch in its place.
type fakeSandbox struct {
	box.Box   // nil: a test that needs any other method panics
	life      *box.Life
	createErr error
	onLaunch  func(box.Watch)
}

func (f *fakeSandbox) Create(_ context.Context, spec sandbox.Spec, _ box.Mode, j sandbox.Journal) (box.Box, error) {
	f.life = box.NewLife(spec, j, func() {})
	return f, f.createErr
}

func (f *fakeSandbox) Launch(watch box.Watch) error {
	f.onLaunch(watch)
	return nil
}

func (f *fakeSandbox) Stdio() (io.WriteCloser, io.Reader) {
	reader, writer := io.Pipe()
	return writer, reader
}

func (f *fakeSandbox) Destroy()               { f.life.Abort(sandbox.Stopped) }
func (f *fakeSandbox) Close() sandbox.Ending  { return f.life.Outcome() }
func (f *fakeSandbox) Ended() <-chan struct{} { return f.life.Ended() }
func (f *fakeSandbox) Ending() sandbox.Ending { return f.life.Ending() }
func (f *fakeSandbox) Stderr() string         { return "last words" }

// connect serves a fake sandbox over a pipe. It also returns the agent's end of that.
func connect(t *testing.T, fake *fakeSandbox, mode box.Mode) (*Box, net.Conn, error) {
	hostEnd, agentEnd := net.Pipe()
	go func() { _ = Serve(agentEnd, fake) }()
	spec := sandbox.Spec{Limits: sandbox.Limits{Time: time.Hour, OutputBytes: 1 << 20}}
	b, err := Connect(t.Context(), spec, mode, box.Unlogged{}, func() (Machine, error) {
		return Machine{Conn: hostEnd, Patience: time.Minute, Log: func() string { return "" }, Remove: func() {}}, nil
	})
	return b, agentEnd, err
}

// launch starts a recorded fake sandbox in the first run.
func launch(t *testing.T, onLaunch func(box.Watch)) (*Box, net.Conn, *trace.Log) {
	t.Helper()
	b, agentEnd, err := connect(t, &fakeSandbox{onLaunch: onLaunch}, box.Mode{Record: true})
	if err != nil {
		t.Fatal(err)
	}
	log := trace.NewLog()
	log.Enter(trace.Moment{Run: 1})
	if err := b.Launch(box.Watch{Log: log, Network: namingNetwork{}}); err != nil {
		t.Fatal(err)
	}
	return b, agentEnd, log
}

// namingNetwork gives each destination a name that shows what it was told.
type namingNetwork struct{}

func (namingNetwork) Yield(uint16) {}

func (namingNetwork) Expect(protocol string, to netip.AddrPort, by trace.Process) (string, bool) {
	return fmt.Sprintf("%s-%d-%d.test", protocol, to.Port(), by.PID), true
}

func TestEventsReachTheHostUnderTheHostsMoment(t *testing.T) {
	b, _, log := launch(t, func(watch box.Watch) {
		host, _ := watch.Network.Expect("tcp", netip.MustParseAddrPort("127.0.0.1:80"), trace.Process{PID: 7})
		watch.Log.Add(trace.Event{Kind: trace.Connect, Host: host, Moment: trace.Moment{Run: 99}})
	})
	if ending := b.Close(); ending.Reason != sandbox.Stopped || b.Stderr() != "last words" {
		t.Errorf("it %v, and said %q", ending, b.Stderr())
	}
	events, lost := log.Events()
	if len(events) != 1 || events[0].Host != "tcp-80-7.test" || events[0].Run != 1 || lost != 0 {
		t.Errorf("%d lost, and these events: %+v", lost, events)
	}
}

// Otherwise the server's reply could overtake the word of what was blocked, and reach the model without it.
func TestAGuardedCallGoesOnOnlyOnceTheHostHasHandledItsEvent(t *testing.T) {
	var handled atomic.Int32
	slowLog := trace.NewStream(func(trace.Event) {
		time.Sleep(20 * time.Millisecond)
		handled.Add(1)
	})
	onLaunch := func(watch box.Watch) {
		for before, kind := range []trace.Kind{trace.Refused, trace.Exec} {
			watch.Log.Add(trace.Event{Kind: kind})
			if int(handled.Load()) != before+1 {
				t.Errorf("the call went on before the host had its %s event", kind)
			}
		}
	}
	b, _, err := connect(t, &fakeSandbox{onLaunch: onLaunch}, box.Mode{Guard: true})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if err := b.Launch(box.Watch{Log: slowLog}); err != nil {
		t.Fatal(err)
	}
}

func TestAPathThatJSONCannotCarryCountsAsLost(t *testing.T) {
	b, _, log := launch(t, func(watch box.Watch) { watch.Log.Add(trace.Event{Kind: trace.Read, Path: "/\xff"}) })
	b.Close()
	if got := log.Lost(); got != 1 {
		t.Errorf("%d lost, want 1", got)
	}
}

func TestAnAgentThatGoesAwayLeavesALoss(t *testing.T) {
	b, agentEnd, log := launch(t, func(box.Watch) {})
	_ = agentEnd.Close()
	if ending := b.Close(); ending.Reason != sandbox.Broken || log.Lost() != 1 {
		t.Errorf("it %v, with %d lost", ending, log.Lost())
	}
}

func TestConnectSaysWhyTheAgentCouldNotCreateTheSandbox(t *testing.T) {
	_, _, err := connect(t, &fakeSandbox{createErr: errors.New("no room")}, box.Mode{Record: true})
	if err == nil || err.Error() != "no room" {
		t.Errorf("got %v", err)
	}
}

// streamOf returns a stream on which some text arrives.
func streamOf(text string) *stream {
	return &stream{reader: bufio.NewReader(strings.NewReader(text))}
}

func TestPlainBytesCanFollowALongMessage(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	s := streamOf(`{"Kernel": "` + long + "\"}\nplain\nbytes")
	var got reply
	if err := s.receive(&got); err != nil || got.Kernel != long {
		t.Fatalf("got %d bytes and %v", len(got.Kernel), err)
	}
	if rest, _ := io.ReadAll(s); string(rest) != "plain\nbytes" {
		t.Errorf("the rest is %q", rest)
	}
}

func TestATornOrEndlessMessageIsAnError(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"{}", "EOF"},
		{strings.Repeat(" ", maxMessageBytes) + "{}\n", "a message from the sandbox is too long"},
	} {
		if err := streamOf(c.text).receive(&reply{}); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
