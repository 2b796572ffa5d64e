package dynamic

import (
	"context"

	"vet.invalid/vet/dynamic/internal/harness"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

// ObserveScript runs an install script once, both to keep what it writes to its mounts and to record what it does.
// It sees layers, and decoys that are made from seed. AddInstalls has the record judged with a server's.
func (s *Sandbox) ObserveScript(
	ctx context.Context, script sandbox.Script, layers []string, limits sandbox.Limits, seed uint64,
) (*Observation, sandbox.Result, error) {
	kept := harness.KeptScript{Script: script, Layers: layers, Limits: limits, Seed: seed}
	recorded, result, err := harness.RunKept(ctx, kept, s.engine, s.journal)
	if err != nil {
		return nil, sandbox.Result{}, err
	}
	return &Observation{stored: stored{Trace: recorded}}, result, nil
}

// AddInstalls adds what install scripts did in other observations.
func (o *Observation) AddInstalls(others ...*Observation) {
	for _, other := range others {
		o.stored.AddInstalls(other.stored.Installs(string(reports.GapInstallScript)))
	}
}
