package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/conda"
	"vet.invalid/vet/pinning/internal/snapshot"
)

// need is what a server says of the interpreter that it runs on.
type need struct {
	name     string // of the interpreter
	versions string // as the server wrote them, such as >=22
	statedIn string // such as "its engines"
	allows   func(version string) bool
	// isAdvice says that the package manager would only warn of another version.
	isAdvice bool
	// release is the server's own version, if it states one.
	release string
}

func (n need) String() string {
	return fmt.Sprintf("%s asks for %s %s", n.statedIn, n.name, safetext.Line(safetext.Clip(n.versions, 80)))
}

// isMetBy reports whether a version, or the newest that starts with its numbers, will do.
func (n need) isMetBy(version string) bool {
	const numbers = 3
	missing := max(numbers-1-strings.Count(version, "."), 0)
	return n.allows(version + strings.Repeat(".999", missing))
}

// choice is the offers that are worth trying, best first.
type choice struct {
	offers  []snapshot.Offer
	fixed   runtimes.Spec // what was asked for or is kept, if that decides
	isAsked bool
	reason  string // for taking one that is not the machine's default
}

// chooseAmong returns the offers that suit. What was asked for decides, else what was pinned before, else the need.
func chooseAmong(offers []snapshot.Offer, asked runtimes.Spec, kept runtimes.Kept, n need) choice {
	if asked.Name != "" {
		return choice{offers: covered(offers, asked), fixed: asked, isAsked: true, reason: "as was asked"}
	}
	offers = slices.Concat(from(offers, kept.Origin), without(offers, kept.Origin))
	// The very release that was pinned stays where it was, even against its own advice.
	isSameRelease := n.release == "" || n.release == kept.Release
	staysAnyway := n.isAdvice && isSameRelease
	const asBefore = "as it was pinned before"
	switch {
	case kept.Line.Name == n.name && (staysAnyway || n.isMetBy(kept.Line.Version)):
		inLine := covered(offers, kept.Line)
		if !staysAnyway {
			inLine = meeting(inLine, n)
		}
		return choice{offers: inLine, fixed: kept.Line, reason: asBefore}
	case kept.Line.Name == "" && kept.Origin != "" && staysAnyway:
		return choice{offers: offers, reason: asBefore}
	case n.versions == "":
		return choice{offers: meeting(offers, n), reason: "since the machine has no other"}
	}
	return choice{offers: meeting(offers, n), reason: "since " + n.String()}
}

func only(offers []snapshot.Offer, keep func(snapshot.Offer) bool) []snapshot.Offer {
	return slices.DeleteFunc(slices.Clone(offers), func(offer snapshot.Offer) bool { return !keep(offer) })
}

func from(offers []snapshot.Offer, origin runtimes.Origin) []snapshot.Offer {
	return only(offers, func(offer snapshot.Offer) bool { return offer.Origin == origin })
}

func without(offers []snapshot.Offer, origin runtimes.Origin) []snapshot.Offer {
	return only(offers, func(offer snapshot.Offer) bool { return offer.Origin != origin })
}

func covered(offers []snapshot.Offer, spec runtimes.Spec) []snapshot.Offer {
	return only(offers, func(offer snapshot.Offer) bool { return spec.Covers(offer.Version) })
}

func meeting(offers []snapshot.Offer, n need) []snapshot.Offer {
	return only(offers, func(offer snapshot.Offer) bool { return n.isMetBy(offer.Version) })
}

// versionsInNeed matches the versions that a need names, for each interpreter.
var versionsInNeed = map[string]*regexp.Regexp{
	runtimes.Node:   regexp.MustCompile(`(?:^|[^\d.])([1-9]\d(?:\.\d{1,3}){0,2})`),
	runtimes.Python: regexp.MustCompile(`(?:^|[^\d.])(3(?:\.\d{1,3}){1,2})`),
}

// namedVersions returns the first few versions that a need names, for one that no usual release line meets.
func (n need) namedVersions() []string {
	var versions []string
	for _, match := range versionsInNeed[n.name].FindAllStringSubmatch(n.versions, 3) {
		versions = append(versions, runtimes.LineOf(n.name, match[1]).Version, match[1])
	}
	return versions
}

// askedRuntime returns the runtime that the submitter or the manifest names, if any.
func (j *Job) askedRuntime() runtimes.Spec {
	inManifest, _ := runtimes.Parse(j.Manifest.Runtime) // it was checked when it was read
	return cmp.Or(j.Runtimes.Asked, inManifest)
}

// CheckRuntime fails if a runtime was asked for, and the server runs on another kind. name is empty for none.
func (j *Job) CheckRuntime(name string) error {
	asked := j.askedRuntime()
	if asked.Name == "" || asked.Name == name {
		return nil
	}
	return fmt.Errorf("%s was asked for, but this server runs on %s\n  next: leave the runtime out",
		asked, cmp.Or(name, "no interpreter that vet supplies"))
}

// on chooses the runtime for a need.
func (j *Job) on(ctx context.Context, n need) (builder, error) {
	if err := j.CheckRuntime(n.name); err != nil {
		return builder{}, err
	}
	asked := j.askedRuntime()
	offers, err := j.Snapshots.Offers(ctx, n.name, cmp.Or(asked, j.Runtimes.Kept.Line), n.namedVersions())
	if err != nil {
		return builder{}, err
	}
	if asked.Name == "" && snapshot.IsChosenByUser(n.name) {
		offers = only(offers, func(offer snapshot.Offer) bool { return offer.IsDefault })
		return j.take(ctx, choice{offers: offers}, n)
	}
	chosen := chooseAmong(offers, asked, j.Runtimes.Kept, n)
	b, err := j.take(ctx, chosen, n)
	usual := only(offers, func(offer snapshot.Offer) bool { return offer.IsDefault })
	var missing *noRuntimeError
	if !errors.As(err, &missing) || !n.isAdvice || chosen.isAsked || len(usual) == 0 {
		return b, err
	}
	b, err = j.take(ctx, choice{offers: usual}, n)
	b.runtime.Note = fmt.Sprintf("%s, as %s", b.runtime.Describe(), missing.summary())
	return b, err
}

// take returns the first of the chosen offers that can be had.
func (j *Job) take(ctx context.Context, chosen choice, n need) (builder, error) {
	missing := &noRuntimeError{need: n, fixed: chosen.fixed}
	isCondaDown := false
	for _, offer := range chosen.offers {
		if offer.Origin == runtimes.CondaForge && isCondaDown {
			continue
		}
		runtime, err := offer.Take(ctx, j.machinePrograms())
		switch {
		case err == nil:
			runtime.Note = noteOn(runtime, offer, chosen, n)
			return builder{Job: j, runtime: runtime}, nil
		case offer.IsDefault || offer.Origin == runtimes.Image || ctx.Err() != nil:
			return builder{}, err // someone has set it up, and would not want another in its place
		case offer.Origin == runtimes.CondaForge:
			isCondaDown = !errors.Is(err, conda.ErrNoMatch)
		}
		missing.cause = err
	}
	return builder{}, missing
}

// noteOn returns what the report says of a runtime: nothing if it is the machine's default, and that will do.
func noteOn(runtime snapshot.Runtime, offer snapshot.Offer, chosen choice, n need) string {
	switch {
	case !n.allows(runtime.Version):
		return runtime.Describe() + ", although " + n.String()
	case offer.IsDefault:
		return ""
	case offer.Origin == runtimes.Image && !chosen.isAsked:
		return runtime.Describe()
	}
	return runtime.Describe() + ", " + chosen.reason
}

// noRuntimeError says that no interpreter that would do can be had.
type noRuntimeError struct {
	need  need
	fixed runtimes.Spec
	cause error // why the last offer failed, if there was any
}

func (e *noRuntimeError) summary() string {
	switch {
	case e.fixed.Name != "":
		return e.fixed.String() + " could not be had"
	case e.need.versions == "":
		return "this server needs " + e.need.name + ", which could not be had"
	}
	return e.need.String() + ", which could not be had"
}

func (e *noRuntimeError) Error() string {
	text := e.summary()
	if e.cause != nil {
		cause, _, _ := strings.Cut(e.cause.Error(), "\n  next: ")
		text += ": " + cause
	}
	return text + "\n  next: install it on this machine, or name an image for it under runtimes.images in the policy"
}
