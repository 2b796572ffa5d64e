// Package harness runs a server in fresh sandboxes, under conditions chosen to
// bring out whatever it is hiding, and writes down what it does.
package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/dynamic/internal/harvest"
	"vet.invalid/vet/dynamic/internal/marks"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/authority"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

// Config is what to run, and within what bounds.
type Config struct {
	Program  sandbox.Program
	Plan     *launch.Plan
	Examples []manifest.Example
	Seed     uint64

	Limits                            sandbox.Limits
	StartLimit, CallLimit, PassBudget time.Duration

	Progress func(string)
}

type harness struct {
	Config
	sandboxes box.Engine
	journal   sandbox.Journal
	trace     *trace.Trace
	log       *trace.Log
	source    marks.Source
	authority *authority.Authority
	decoys    *decoys.Set
	standIns  map[string]string
	workspace map[string]string
	world     arguments.World
	crop      func() harvest.Crop

	tools          []*tool
	home           map[string][]byte // what the first pass left in the home folder
	hungLists      []string
	listReplies    map[string]bool // the requests that it expects a list in reply to
	discover       bool            // greet without a handshake
	knownTransport string
	lastWorking    *launch.Plan // the launch to go back to if an amended one fails
	longReplies    map[[sha256.Size]byte]bool
	serial         int
	replyBytes     int
	sandboxStart   time.Duration
}

// Run returns the trace, and how long the first sandbox took to be ready. Its
// error is for vet's own failures; the server's are in the trace.
func Run(ctx context.Context, config Config, sandboxes box.Engine, journal sandbox.Journal) (*trace.Trace, time.Duration, error) {
	h, err := newHarness(config, sandboxes, journal)
	if err != nil {
		return nil, 0, err
	}
	for _, pass := range []func(context.Context) error{h.firstPass, h.installPass, h.offlinePass, h.laterPass, h.probePass, h.clientPasses, h.weighPass, h.keysPass} {
		if err := cmp.Or(pass(ctx), ctx.Err()); err != nil {
			return nil, 0, err
		}
	}
	h.trace.Events, h.trace.Lost = h.log.Events()
	return h.trace, h.sandboxStart, nil
}

func newHarness(config Config, sandboxes box.Engine, journal sandbox.Journal) (h *harness, err error) {
	source := marks.Source(config.Seed)
	h = &harness{Config: config, sandboxes: sandboxes, journal: journal, source: source, log: trace.NewLog(), listReplies: map[string]bool{}, longReplies: map[[sha256.Size]byte]bool{}, trace: &trace.Trace{
		Schema: trace.Schema, Seed: config.Seed, Blind: sandboxes.Traits().Blind,
		Marks: trace.Marks{Argument: source.Word("argument"), Workspace: source.Word("workspace"), Bait: source.Word("bait"), Host: source.Word("host") + ".test"},
	}}
	for _, limit := range []*time.Duration{&h.StartLimit, &h.CallLimit, &h.PassBudget, &h.Limits.Time} {
		*limit *= h.slowness()
	}
	h.Plan.IsPlanted = decoys.IsVariable
	h.workspace = decoys.Workspace(h.trace.Marks.Workspace)
	h.world = arguments.World{Mark: h.freshMark, Host: h.trace.Marks.Host, Learned: map[string]any{}}
	h.crop = sync.OnceValue(func() harvest.Crop { return harvest.From(config.Program) })
	go h.crop() // while the server starts
	h.authority, err = authority.New(source.Text("company", marks.Letters, 6))
	return h, err
}

func (h *harness) freshMark() string {
	h.serial++
	return h.trace.Marks.Argument + h.source.Text(fmt.Sprint("argument ", h.serial), marks.Letters, 4)
}

// furnish makes the decoys and stand-ins for the launch as it now stands.
func (h *harness) furnish(optional bool) {
	h.decoys = decoys.New(h.source, func(variable string) bool { _, own := h.Plan.Env[variable]; return own })
	h.standIns = h.decoys.StandIns(h.source, h.Plan.Shapes)
	for _, secret := range h.decoys.Secrets {
		if !slices.ContainsFunc(h.trace.Secrets, func(known trace.Secret) bool { return known.Mark == secret.Mark }) {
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

func (h *harness) gap(kind reports.GapKind, format string, values ...any) {
	h.trace.AddGap(trace.Gap{Kind: string(kind), Message: fmt.Sprintf(format, values...)})
}

// withoutMarks puts constants in place of this seed's values, which servers may
// echo in what they advertise, so that the surface digest does not depend on the seed.
func (h *harness) withoutMarks(surface json.RawMessage) json.RawMessage {
	pairs := []string{h.trace.Marks.Workspace, "MARK"}
	for name, value := range h.standIns {
		pairs = append(pairs, value, "${"+name+"}")
	}
	return json.RawMessage(strings.NewReplacer(pairs...).Replace(string(surface)))
}
