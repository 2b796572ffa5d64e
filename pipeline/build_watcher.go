package pipeline

import (
	"context"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/sandbox"
)

// buildWatcher runs the scripts whose output goes into an image, and collects what they did.
// It implements sandbox.Watcher.
type buildWatcher struct {
	sandboxes *sandboxes
	limits    sandbox.Limits
	seed      uint64
	seen      []*dynamic.Observation
}

func (e *examiner) newBuildWatcher(s submission) *buildWatcher {
	// Its decoys are not the server's. Or a script could note them down, and the server know vetting by them.
	return &buildWatcher{sandboxes: e.sandboxes, limits: e.limits.ForBuild(), seed: ^s.Seed}
}

// Watch implements sandbox.Watcher.
func (w *buildWatcher) Watch(ctx context.Context, script sandbox.Script, layers []string) (sandbox.Result, error) {
	jobs, err := w.sandboxes.forJobs(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	observation, result, err := jobs.ObserveScript(ctx, script, layers, w.limits, w.seed)
	if err != nil {
		return sandbox.Result{}, err
	}
	w.seen = append(w.seen, observation)
	return result, nil
}
