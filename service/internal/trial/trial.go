// Package trial makes one call of a server that is not approved yet, with the rights that an admin has in mind.
//
// A worker approves the server in a scratch registry, under a key that nobody trusts, and calls it through the usual
// gateway. So the call meets all that a user's will, and the gateway needs no way round its verification.
package trial

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
	"time"

	"vet.invalid/vet/gateway"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/mcp/toolcall"
	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/wording"
)

const (
	// Schema tells a Call from the other tasks of a worker.
	Schema = "vet.trial/v1"
	// Timeout is how long a server has to start and to answer.
	Timeout = 45 * time.Second

	maxReplyBytes  = 16 << 10
	maxEvents      = 20
	maxResultBytes = 256 << 10
)

// Call is a trial call, as the service hands it to a worker. It holds no credential.
type Call struct {
	Schema          string
	Report          *reports.Report // with the rights that are to be tried
	Recipe          []byte
	Tool, Arguments string
	Settings        []string // for those that are left to each user, as SETTING=VALUE
	Limits          policy.Limits
	Sandbox         sandbox.Policy
}

// Result is what came of a call. Its texts are the server's own.
type Result struct {
	Reply      string
	IsError    bool     // the reply is the tool's error, or the gateway's refusal
	Error      string   // why there is no reply
	Events     []string // which hosts it reached, and what was blocked
	WasBlocked bool     // it tried something that its rights do not cover
}

// IsGood reports whether the tool gave a result.
func (r Result) IsGood() bool { return r.Error == "" && !r.IsError }

// Failure is the result of a call that could not be made.
func Failure(err error) Result { return Result{Error: safetext.Clip(err.Error(), maxReplyBytes)} }

// DecodeResult reads what a worker wrote.
func DecodeResult(text []byte) Result {
	var result Result
	if len(text) > maxResultBytes || json.Unmarshal(text, &result) != nil {
		return Result{Error: "the worker's answer cannot be read"}
	}
	return result
}

// Machine is the worker on which a call is made.
type Machine struct {
	Home    pipeline.Home
	Store   registry.Blobs
	Outside outbound.Settings
}

// Make makes a call, and leaves nothing of it behind.
func (m Machine) Make(ctx context.Context, call Call, credentials map[string]string) Result {
	work, err := workdir.New(m.Home.Work())
	if err != nil {
		return Failure(err)
	}
	defer work.Close()
	home, err := work.Sub("trial")
	if err != nil {
		return Failure(err)
	}
	scratch, err := registry.Open(ctx, home, "trial", registry.Storage{})
	if err != nil {
		return Failure(err)
	}
	defer scratch.Close()
	if err := m.approve(ctx, scratch, call); err != nil {
		return Failure(err)
	}
	result := m.callThroughGateway(ctx, scratch, home, call, credentials)
	result.Events, result.WasBlocked = eventsIn(ctx, scratch)
	return result
}

func (m Machine) approve(ctx context.Context, scratch *registry.Registry, call Call) error {
	image, err := m.Store.Image(call.Report.Digests.Image)
	if err != nil {
		return err
	}
	submission := registry.Submission{Report: call.Report, Image: image, Recipe: call.Recipe}
	keepVerdict := func(*reports.Report) {}
	if _, err := scratch.Add(ctx, submission, keepVerdict); err != nil {
		return err
	}
	entry, err := scratch.Find(ctx, call.Report.Name)
	if err != nil {
		return err
	}
	// The service has checked that no finding blocks it.
	nothing := func([]reports.Finding) []reports.Finding { return nil }
	terms := registry.Terms{Rights: call.Report.Permissions, Reason: "a trial call", Blocking: nothing}
	_, err = scratch.Approve(ctx, entry, terms)
	return err
}

func (m Machine) callThroughGateway(
	ctx context.Context, scratch *registry.Registry, home string, call Call, credentials map[string]string,
) Result {
	rules := policy.Default()
	rules.Limits = call.Limits
	rules.Sandbox = call.Sandbox
	given := map[string]string{} // never nil, or the server would get the worker's own variables
	maps.Copy(given, credentials)
	g, err := gateway.New(gateway.Config{
		Approvals: scratch,
		Local:     scratch,
		Home:      home,
		Cache:     m.Home.Cache(),
		Work:      m.Home.Work(),
		Policy:    rules,
		Outside:   m.Outside,
		Settings:  call.Settings,
		Given:     given,
		Messages:  io.Discard,
	})
	if err != nil {
		return Failure(err)
	}
	request := toolcall.Request{Tool: call.Tool, Arguments: call.Arguments, Timeout: Timeout, Version: "trial"}
	reply, err := request.Make(ctx, func(ctx context.Context, in io.Reader, out io.Writer) error {
		return g.ServeStdio(ctx, call.Report.Name, in, out)
	})
	if err := errors.Join(err, g.Close()); err != nil {
		return Failure(err)
	}
	return Result{Reply: safetext.Clip(strings.Join(reply.Lines(), "\n"), maxReplyBytes), IsError: reply.IsError}
}

// eventsIn returns a sentence for each host that the gateway let the server reach, and each thing that it blocked.
func eventsIn(ctx context.Context, scratch *registry.Registry) (events []string, wasBlocked bool) {
	isTold := map[string]bool{}
	collect := func(record registry.Record) error {
		sentence := safetext.Clip(wording.Record(record), 600)
		isOfInterest := record.Kind == "egress" || record.Kind == "violation"
		wasBlocked = wasBlocked || record.Kind == "violation"
		if isOfInterest && !isTold[sentence] && len(events) < maxEvents {
			isTold[sentence] = true
			events = append(events, sentence)
		}
		return nil
	}
	if err := scratch.ReadLog(ctx, registry.Filter{}, collect); err != nil {
		return append(events, "The rest of its record could not be read."), wasBlocked
	}
	return events, wasBlocked
}
