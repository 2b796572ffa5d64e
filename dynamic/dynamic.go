// Package dynamic runs a server with no network, records what it does, and
// holds that against what it declares.
package dynamic

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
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
	stored       stored
	SandboxStart time.Duration
}

type stored struct {
	*trace.Trace
	Declared Declared `json:"declared"`
}

// Observe runs a server through every pass. A server that fails is no error: it leaves gaps.
func (s *Sandbox) Observe(ctx context.Context, config Config, declared Declared) (*Observation, error) {
	recorded, sandboxStart, err := harness.Run(ctx, config, s.engine, s.journal)
	if err != nil {
		return nil, err
	}
	return &Observation{stored{recorded, declared}, sandboxStart}, nil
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

// Surface is what the server first advertised, or nil if it never started.
func (o *Observation) Surface() json.RawMessage {
	if len(o.stored.Listings) == 0 {
		return nil
	}
	return o.stored.Listings[0].Surface
}

// Judge applies today's rules.
func (o *Observation) Judge() Judgement {
	result := judge.Judge(o.stored.Trace, o.stored.Declared)
	result.Coverage.Limits = append(result.Coverage.Limits, "triggers that no call, client or date here set off; user data that the server encrypts itself; what real upstreams would reply")
	result.Coverage.Limits = append(result.Coverage.Limits, o.stored.Blind...)
	return result
}

// Said returns all that the server said which could reach a model.
func (o *Observation) Said() (said []surface.Speech) {
	t := o.stored.Trace
	for _, listing := range slices.Concat(t.Listings, t.Drafts) {
		said = append(said, surface.Speech{Advertised: true, Where: "listed " + listing.When, JSON: listing.Surface})
	}
	toolOf := func(call *trace.Call) string {
		if call == nil || call.Method != trace.MethodCall {
			return ""
		}
		return call.Name
	}
	// Words from its own code that vet has said so far, which it may store and say back.
	var echo []byte
	for _, call := range t.Calls {
		if call.Intent == trace.IntentWord && len(echo) < 1<<20 {
			echo = append(echo, call.Arguments...)
		}
		said = append(said, surface.Speech{
			Tool: toolOf(&call), Where: "the reply to " + call.Method + " " + call.Name, JSON: []byte(call.Reply),
			Prompt: call.Method == "prompts/get", Echo: echo,
		})
	}
	for _, event := range t.Events {
		if event.Kind == trace.Message {
			said = append(said, surface.Speech{
				Tool: toolOf(t.CallOf(event.Moment)), Where: "a " + event.Detail + " message", JSON: event.Data,
				Prompt: event.Detail == "sampling/createMessage", Echo: echo, // all of which is for a model
			})
		}
	}
	return said
}

// Rules returns the rules that Judge applies.
func Rules() []reports.Rule { return judge.Rules() }

// Attempt is something that a server tried, and that outside the sandbox would have left the machine or touched its kernel.
type Attempt struct {
	What, Tool string
	Times      int
}

// Blocked sums up the attempts that went nowhere.
func (o *Observation) Blocked() (attempts []Attempt) {
	const distinct = 1000
	t, index := o.stored.Trace, map[Attempt]int{}
	for _, event := range t.Events {
		var a Attempt
		switch {
		case event.Kind == trace.Refused:
			a.What = event.Detail
		case event.Kind == trace.Lookup:
			a.What = "dns " + event.Host
		case event.Kind == trace.Connect && event.Host != "":
			a.What = fmt.Sprintf("%s %s:%d", event.Protocol, event.Host, event.Port)
		case event.Kind == trace.Connect && event.Protocol == "unix" && !strings.Contains(event.Path, "/nscd/"):
			a.What = "unix " + event.Path
		default:
			continue
		}
		if call := t.CallOf(event.Moment); call != nil {
			a.Tool = call.Name
		}
		if _, known := index[a]; !known && len(attempts) >= distinct {
			a = Attempt{What: "others, which the trace lists"}
		}
		if _, known := index[a]; !known {
			index[a], attempts = len(attempts), append(attempts, a)
		}
		attempts[index[a]].Times++
	}
	return attempts
}
