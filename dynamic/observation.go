package dynamic

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"vet.invalid/vet/dynamic/internal/harness"
	"vet.invalid/vet/dynamic/internal/judge"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

type (
	// Config says what Observe runs, and within what bounds.
	Config = harness.Config
	// Declared is what the author says of the server outside its own listing.
	Declared = judge.Declared
	// Judgement is the findings, rights and coverage that an Observation amounts to.
	Judgement = judge.Result
)

// Observation is the record of a run. As JSON it can be stored, and judged again later.
type Observation struct {
	stored stored
	// SandboxStart is how long a sandbox took to create. It is not stored.
	SandboxStart time.Duration
}

// stored is an Observation's JSON.
type stored struct {
	*trace.Trace
	Declared Declared `json:"declared"`
}

// Observe runs a server through every scenario. A server that fails is no error: it leaves gaps.
func (s *Sandbox) Observe(ctx context.Context, config Config, declared Declared) (*Observation, error) {
	recorded, sandboxStart, err := harness.Run(ctx, config, s.engine, s.journal)
	if err != nil {
		return nil, err
	}
	return &Observation{stored: stored{Trace: recorded, Declared: declared}, SandboxStart: sandboxStart}, nil
}

// MarshalJSON implements json.Marshaler.
func (o *Observation) MarshalJSON() ([]byte, error) { return json.Marshal(o.stored) }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Observation) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &o.stored); err != nil {
		return err
	}
	if o.stored.Trace == nil || o.stored.Schema != trace.Schema {
		return fmt.Errorf("the trace is not in the format %s", trace.Schema)
	}
	return nil
}

// Surface returns what the server first advertised, or nil if it never started.
func (o *Observation) Surface() json.RawMessage {
	if len(o.stored.Listings) == 0 {
		return nil
	}
	return o.stored.Listings[0].Surface
}

// Complaints returns what the server printed and replied, in which it would say that it lacks something.
func (o *Observation) Complaints() (printed, replied string) { return o.stored.Complaints() }

// Variants returns what the server advertised beyond that, or nil if the trace is from before vet looked for any.
func (o *Observation) Variants() []reports.Variant {
	recorded := o.stored.Trace
	if !recorded.MetEachClient {
		return nil
	}
	variants := surface.Variants{First: o.Surface(), Found: []reports.Variant{}}
	for i, listing := range recorded.Listings {
		if listing.ForOtherClient || i == 0 {
			variants.AddClients(listing.When, listing.Modern, listing.Surface)
		} else {
			variants.AddLater(listing.When, listing.Surface)
		}
	}
	return variants.Found
}

// neverSeen is what no run can show, whatever its kind of sandbox.
const neverSeen = "triggers that no call, client or date here set off; user data that the server encrypts itself; " +
	"what real upstreams would reply"

// Judge applies today's rules.
func (o *Observation) Judge() Judgement {
	result := judge.Judge(o.stored.Trace, o.stored.Declared)
	result.Coverage.Limits = append(result.Coverage.Limits, neverSeen)
	result.Coverage.Limits = append(result.Coverage.Limits, o.stored.BlindSpots...)
	return result
}

// Rules returns the rules that Judge applies.
func Rules() []reports.Rule { return judge.Rules() }
