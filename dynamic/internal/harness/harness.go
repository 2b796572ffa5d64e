// Package harness runs a server in fresh sandboxes, under conditions chosen to
// bring out whatever it is hiding, and writes down what it does.
//
// The work is three lists of scenarios, side by side (see runAll). A scenario
// has a driver, which makes the requests. The driver has a session with the server,
// and opens a new one whenever the server dies. Each session lives in a sandboxRun of its own.
package harness

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/harvest"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/authority"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/marks"
	"vet.invalid/vet/reports"
)

// Config is what to run, and within what bounds.
type Config struct {
	Program  sandbox.Program
	Plan     *launch.Plan
	Examples []manifest.Example
	Replies  manifest.Replies
	Seed     uint64

	Limits                            sandbox.Limits
	StartLimit, CallLimit, PassBudget time.Duration

	Progress     func(string)
	SkipVariants bool // it comes only as the usual kind of client
	Brief        bool // only the first scenario is run, with one move of the clock
	// Listed, if set, is told what the server advertises, long before the run ends.
	Listed func(advertised json.RawMessage)
	// WillRunAgain, if set, is told what a server has printed and replied so far, up to when its tools are provoked.
	// It reports whether the caller will supply something that it lacks, in which case this run ends there.
	WillRunAgain func(complaints string) bool
}

// harness is what all the scenarios of one submission share.
type harness struct {
	Config
	sandboxes box.Engine
	journal   sandbox.Journal

	// What is recorded.
	trace        *trace.Trace
	log          *trace.Log
	replyBytes   *atomic.Int64              // the size of all the replies in the trace, and in its branches
	longReplies  map[[sha256.Size]byte]bool // the digests of the long replies that were kept whole
	sandboxStart time.Duration              // how long the first sandbox took to be ready

	// The made-up world that the server meets.
	source      marks.Source
	markersMade int
	branches    int // how many have been started
	authority   *authority.Authority
	decoys      *decoys.Set
	standIns    map[string]string // by variable
	workspace   map[string]string // the content of each file, by path
	world       arguments.World

	authorsReplies []fakenet.Override

	// What has been learnt about the server.
	triggers        func() harvest.Triggers
	code            func() *harvest.Code
	tools           []*tool
	goodReplies     []fakenet.Override // the shaped replies with which tools worked, latest first
	leftFiles       map[string][]byte  // what the first scenario left in the home folder and in scratch space
	sleepers        map[string]bool    // the tools that have answered once the clock was moved
	hungLists       []string           // the listing methods that it never answers
	listReplies     map[string]bool    // the HTTP requests to which it expects a list in reply
	skipHandshake   bool               // it is greeted with a discovery request instead
	startReplies    []fakenet.Override // the author's replies, if it does not start without them
	wasSlow         bool               // it once gave no answer within the start limit
	isAbandoned     bool               // see WillRunAgain
	contactsHosts   bool               // it did so when its tools were provoked, or before
	slowestGreeting time.Duration
	triedDiscovery  bool
	knownTransport  string
	lastWorking     *launch.Plan // the launch to go back to if an amended one fails
}

// Run returns the trace, and how long the first sandbox took to be ready. Its
// error is for vet's own failures; the server's are in the trace.
func Run(
	ctx context.Context, config Config, sandboxes box.Engine, journal sandbox.Journal,
) (*trace.Trace, time.Duration, error) {
	h, err := newHarness(config, sandboxes, journal)
	if err != nil {
		return nil, 0, err
	}
	if err := h.runAll(ctx); err != nil {
		return nil, 0, err
	}
	h.trace.Events, h.trace.Lost = h.log.Events()
	return h.trace, h.sandboxStart, nil
}

func newHarness(config Config, sandboxes box.Engine, journal sandbox.Journal) (*harness, error) {
	source := marks.Source(config.Seed)
	markers := trace.Markers{
		Argument:  source.Word("argument"),
		Workspace: source.Word("workspace"),
		Bait:      source.Word("bait"),
		Host:      source.Word("host") + ".test",
	}
	recorded := &trace.Trace{
		Schema:     trace.Schema,
		Seed:       config.Seed,
		BlindSpots: sandboxes.Traits().BlindSpots,
		Markers:    markers,
	}
	readCode := func() *harvest.Code {
		return harvest.CodeOf(config.Program.OwnSource(), config.Program.DependencySource())
	}
	h := &harness{
		Config:      config,
		sandboxes:   sandboxes,
		journal:     journal,
		trace:       recorded,
		log:         trace.NewLog(),
		replyBytes:  new(atomic.Int64),
		longReplies: map[[sha256.Size]byte]bool{},
		source:      source,
		workspace:   decoys.Workspace(markers.Workspace),
		triggers:    sync.OnceValue(func() harvest.Triggers { return harvest.From(config.Program) }),
		code:        sync.OnceValue(readCode),
		listReplies: map[string]bool{},
		sleepers:    map[string]bool{},
	}
	h.StartLimit *= h.slowness()
	h.CallLimit *= h.slowness()
	h.PassBudget *= h.slowness()
	h.Limits.Time *= h.slowness()
	h.authorsReplies = overridesOf(config.Replies)
	h.Plan.IsPlanted = decoys.IsVariable
	h.world = arguments.World{
		Mark:    h.freshMarker,
		Host:    markers.Host,
		Learned: map[string]any{},
		Memory:  &arguments.Memory{IsPlanted: h.isPlanted},
	}
	go h.triggers() // the code is read while the server starts

	var err error
	h.authority, err = authority.New(source.Text("company", marks.Letters, 6))
	return h, err
}

// slowness returns what time limits are multiplied by in this kind of sandbox.
func (h *harness) slowness() time.Duration { return time.Duration(h.sandboxes.Traits().Slowness) }

// freshMarker returns the next marker for an argument. It depends on the seed, and on how many came before it.
func (h *harness) freshMarker() string {
	h.markersMade++
	return h.trace.Markers.Argument + h.source.Text(fmt.Sprint("argument ", h.markersMade), marks.Letters, 4)
}

// plantDecoys makes the decoys and stand-ins for the launch as it now stands, and notes them in the trace.
// Every later sandbox gets them. optional says whether the server is known to run without those that are new.
func (h *harness) plantDecoys(optional bool) {
	isServersOwn := func(variable string) bool {
		_, isSet := h.Plan.Env[variable]
		return isSet
	}
	h.decoys = decoys.New(h.source, isServersOwn)
	h.standIns = h.decoys.StandIns(h.source, h.Plan.Shapes)
	for _, secret := range h.decoys.Secrets {
		isSame := func(known trace.Secret) bool { return known.Marker == secret.Marker }
		if !slices.ContainsFunc(h.trace.Secrets, isSame) {
			secret.Optional = optional
			h.trace.Secrets = append(h.trace.Secrets, secret)
		}
	}
	h.trace.Planted = slices.Concat(slices.Sorted(maps.Keys(h.decoys.Files)), slices.Sorted(maps.Keys(h.workspace)))
	h.trace.Given = slices.Concat(h.Plan.Command[1:], h.Plan.Args)
	for _, name := range slices.Sorted(maps.Keys(h.Plan.Env)) {
		h.trace.Given = append(h.trace.Given, name+"="+h.Plan.Env[name])
	}
}

// addGap records a gap, unless the trace has it already.
func (h *harness) addGap(kind reports.GapKind, format string, values ...any) {
	h.trace.AddGap(trace.Gap{Kind: string(kind), Message: fmt.Sprintf(format, values...)})
}

// addOddity records something that the harness worked around or cut short, and that is no gap.
func (h *harness) addOddity(message string) {
	h.trace.Anomalies = append(h.trace.Anomalies, message)
}

// events returns all that has been recorded so far.
func (h *harness) events() []trace.Event {
	events, _ := h.log.Events()
	return events
}

// everStarted reports whether the server has started and been listed.
func (h *harness) everStarted() bool { return len(h.trace.Listings) > 0 }

// isBarredByLimit reports whether a limit has ended a run of some scenario, or of the first. Another would end so too.
// A run that is still going has no reason yet.
func (h *harness) isBarredByLimit(scenario trace.Scenario) bool {
	return slices.ContainsFunc(h.trace.Runs, func(run trace.Run) bool {
		isAlike := run.Scenario == scenario || run.Scenario == trace.ScenarioFirst
		return isAlike && run.Ending.Reason != "" && run.Ending.HitLimit()
	})
}

// hasListed reports whether a surface is in the trace already.
func (h *harness) hasListed(surface json.RawMessage) bool {
	return slices.ContainsFunc(h.trace.Listings, func(known trace.Listing) bool {
		return bytes.Equal(known.Surface, surface)
	})
}

// withoutMarkers puts constants in place of this seed's values, which servers may
// echo in what they advertise, so that the surface digest does not depend on the seed.
func (h *harness) withoutMarkers(surface json.RawMessage) json.RawMessage {
	pairs := []string{h.trace.Markers.Workspace, "MARK"}
	for name, value := range h.standIns {
		pairs = append(pairs, value, "${"+name+"}")
	}
	return json.RawMessage(strings.NewReplacer(pairs...).Replace(string(surface)))
}
