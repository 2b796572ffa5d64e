package pinning

import (
	"context"
	"os"
	"slices"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// Completion is what Complete did.
type Completion struct {
	// Pinned has the same source digest as before, and another image. It is nil if nothing was added.
	Pinned *Pinned
	// Needed says that it gained a required native module or a library, and so is better whatever a run of it shows.
	Needed bool
	Added  []string // in words, for the report
	// Gaps are what it is known to lack still. Suspects may be why it does not work, and matter only if it does not.
	Gaps, Suspects []reports.Gap
}

// Complete gives a server what unpacking it did not: the output of its install scripts, and the shared libraries of
// its native code. Scripts run only if it lacks a part, or has a native module that it needs and that is not built.
func Complete(ctx context.Context, pinned *Pinned, lack launch.Lack, options Options) (Completion, error) {
	ctx = confine.ForOwnUser(ctx)
	if pinned.runtime.Root == "" {
		return Completion{}, nil // vet did not build it
	}
	scripts, err := scriptsToRun(pinned.Program, lack.Part)
	if err != nil {
		return Completion{}, err
	}
	if len(scripts) == 0 && len(lack.Libraries) == 0 {
		return Completion{}, nil
	}
	p := newPinner(options)
	if err := p.openEmptyApp(); err != nil {
		return Completion{}, err
	}
	defer p.closeApp()
	if err := tree.CopyAll(pinned.App, p.job.App.Name()); err != nil {
		return Completion{}, err
	}
	made, completion, err := p.runScripts(ctx, pinned, scripts)
	if err != nil {
		// A script can cause this, and must not thereby keep what it did out of the report.
		message := "what its install scripts made was not kept: " + safetext.Clip(err.Error(), 500)
		return Completion{Gaps: reports.GapsOf(reports.GapInstallScript, message)}, ctx.Err()
	}
	if len(made) == 0 && len(lack.Libraries) == 0 {
		return completion, nil
	}
	libraries, librariesRoot, err := p.copyLibraries(ctx, pinned.runtime, lack.Libraries, made)
	if err != nil {
		return Completion{}, err
	}
	completion = withLibraries(completion, libraries)
	if len(made) == 0 && len(libraries.Copied) == 0 {
		return completion, nil
	}
	completion.Pinned, err = p.repack(pinned, made, librariesRoot)
	return completion, err
}

// scriptsToRun returns all the scripts of a program whose output can be kept, or none if it can do without.
func scriptsToRun(program sandbox.Program, lacksPart bool) ([]sandbox.Script, error) {
	scripts := build.KeptScripts(program.Scripts)
	if lacksPart || len(scripts) == 0 {
		return scripts, nil
	}
	root, err := os.OpenRoot(program.App)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if !slices.ContainsFunc(scripts, build.App{Root: root}.BuildsRequiredModule) {
		return nil, nil
	}
	return scripts, nil
}

// runScripts runs scripts in the job's App. It returns the files that they made or changed, and what is to be said.
func (p *pinner) runScripts(
	ctx context.Context, pinned *Pinned, scripts []sandbox.Script,
) (made []string, completion Completion, err error) {
	if len(scripts) == 0 {
		return nil, Completion{}, nil
	}
	outcome, err := p.job.RunScripts(ctx, pinned.runtime, scripts)
	if err != nil {
		return nil, Completion{}, err
	}
	made, err = p.job.App.SettleOutput(pinned.App)
	if err != nil {
		return nil, Completion{}, err
	}
	for _, failure := range outcome.Failures {
		gap := reports.Gap{Kind: reports.GapInstallScript, Message: failure.Message}
		if failure.Required {
			completion.Gaps = append(completion.Gaps, gap)
		} else {
			completion.Suspects = append(completion.Suspects, gap)
		}
	}
	if len(made) > 0 {
		completion.Needed = outcome.BuiltRequired
		completion.Added = []string{"what its install scripts made: " + safetext.List(made, 3)}
	}
	return made, completion, nil
}

// copyLibraries gathers the host's copies of the libraries that the job's App lacks. root is empty if there are none.
func (p *pinner) copyLibraries(
	ctx context.Context, runtime snapshot.Runtime, failed, made []string,
) (libraries snapshot.SystemLibraries, root string, err error) {
	missing, err := p.job.MissingLibraries(ctx, runtime, failed, made)
	if err != nil || len(missing) == 0 {
		return libraries, "", err
	}
	root, err = p.Work.Sub("libraries")
	if err != nil {
		return libraries, "", err
	}
	libraries, err = snapshot.CopySystemLibraries(ctx, missing, runtime, root)
	if err != nil || len(libraries.Copied) == 0 {
		return libraries, "", err
	}
	return libraries, root, nil
}

// withLibraries returns completion with what is to be said of some libraries.
func withLibraries(completion Completion, libraries snapshot.SystemLibraries) Completion {
	if len(libraries.Copied) > 0 {
		completion.Needed = true
		completion.Added = append(completion.Added,
			"shared libraries of this machine that its native code needs: "+safetext.List(libraries.Copied, 4))
	}
	if len(libraries.Absent) > 0 {
		completion.Suspects = append(completion.Suspects, reports.Gap{
			Kind: reports.GapInstallScript,
			Message: "its native code needs shared libraries that this machine lacks: " +
				safetext.List(libraries.Absent, 6) +
				"\n  next: install the system packages that have them here, then submit again",
		})
	}
	return completion
}
