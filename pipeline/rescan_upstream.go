package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline/internal/changes"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// checkUpstream looks for a newer release of the entry, and for other code under the entry's own version.
func (c *entryCheck) checkUpstream(ctx context.Context, signedLast bool) {
	same := c.stored.recipe.Same
	latest := c.stored.recipe.Latest
	hasReleases := latest != ""
	if same == "" {
		return // an upload has no upstream
	}
	if !hasReleases && !signedLast {
		return // a folder, tag or URL has one state, which is held only against the entry signed last
	}
	if hasReleases && signedLast {
		newest, err := c.checkTarget(ctx, latest, c.stored.isSameOrOlderThan)
		c.noteError(err)
		if err == nil && newest == c.stored.Version {
			return
		}
	}
	anyVersion := func(string) bool { return true }
	_, err := c.checkTarget(ctx, same, anyVersion)
	if len(c.result.Errors) == 0 { // one outage gives one error
		c.noteError(err)
	}
}

// isSameOrOlderThan reports whether a version of the entry's package is the entry's own, or a later release.
func (s storedEntry) isSameOrOlderThan(version string) bool {
	other := ownPackage(s.report)
	other.Version = version
	return version == s.Version || scanners.IsNewer(other, s.Version)
}

// differsFrom reports whether a target's digests are not the entry's. Of a hosted server, the surface counts too.
func (s storedEntry) differsFrom(resolved reports.Digests) bool {
	approved := s.report.Digests
	if s.isHosted() && resolved.Surface != approved.Surface {
		return true
	}
	return resolved.Source != approved.Source
}

// checkTarget resolves a target, and returns its version. If that version matters and is not the approved code,
// it becomes a candidate: it is vetted, unless that was done before, and added to the result.
func (c *entryCheck) checkTarget(ctx context.Context, target string, matters func(string) bool) (string, error) {
	var isCandidate bool
	wanted := func(resolved *reports.Report) (bool, error) {
		if c.stored.isHosted() && resolved.Digests.Surface == "" {
			return false, c.checkRefusedLogin(resolved)
		}
		c.checkOwnProvenance(resolved)
		isCandidate = matters(resolved.Version) && c.stored.differsFrom(resolved.Digests)
		if !isCandidate {
			c.checkBesideSurface(resolved)
			return false, nil
		}
		vetted, wasVetted, err := c.pipeline.Registry.WithSource(ctx, c.stored.Name, resolved.Digests)
		if err != nil || !wasVetted {
			return !wasVetted, err
		}
		return c.hasOutdatedProvenance(ctx, vetted, resolved)
	}
	report, err := c.pipeline.vetCandidate(ctx, c.stored.resubmit(target), wanted)
	if err != nil {
		return "", fmt.Errorf("check its upstream: %w", err)
	}
	if !isCandidate {
		return report.Version, nil
	}
	entry, _, err := c.pipeline.Registry.WithSource(ctx, c.stored.Name, report.Digests)
	if err != nil {
		return "", fmt.Errorf("check its upstream: %w", err)
	}
	if entry.Signed {
		return report.Version, nil
	}
	return report.Version, c.addCandidate(ctx, entry)
}

// checkRefusedLogin notes the drift of a hosted server that lists nothing because its sign-in has changed.
// If that has not, it returns an error.
func (c *entryCheck) checkRefusedLogin(resolved *reports.Report) error {
	drift := changes.OfSignIn(c.stored.report, resolved)
	if len(drift) == 0 {
		return c.stored.loginError()
	}
	c.noteDrift(drift)
	return nil
}

func (c *entryCheck) noteDrift(drift []reports.Change) {
	for _, change := range drift {
		c.raise(change)
		c.result.Status = reports.Drift
	}
}

func (s storedEntry) loginError() error {
	if s.report.Launch.SignIn == nil {
		return errors.New("it no longer lists anything without a login")
	}
	login := safetext.ShellWords("vet", "login", s.report.Launch.Transport)
	return errors.New("it lists nothing until this machine signs in\n  next: " + login)
}

// checkBesideSurface notes the drift of a hosted server whose surface is as it was: in its sign-in, or in a variant.
func (c *entryCheck) checkBesideSurface(resolved *reports.Report) {
	if c.stored.isHosted() {
		c.noteDrift(changes.OfHosted(c.stored.report, resolved))
	}
}

// addCandidate adds to the result an entry that the upstream gave, and that is not approved.
func (c *entryCheck) addCandidate(ctx context.Context, entry registry.Entry) error {
	report, err := c.pipeline.Registry.Report(ctx, entry)
	if err != nil {
		return err
	}
	diff, err := Diff(ctx, c.pipeline.Registry, c.stored.Entry, entry)
	if err != nil {
		return err
	}
	report.Changes = diff

	status := entry.Status
	isQuiet := !c.result.NeedsPerson && !c.result.Revoked
	mayCarryOver := policy.IsHarmless(report) && c.pipeline.Policy.Provenance.Admits(report)
	if status == reports.Held && mayCarryOver && isQuiet {
		if status, err = c.approveIfWaited(ctx, registry.AsSeen(entry, report.State)); err != nil {
			return err
		}
	}

	kind, found := c.stored.describeCandidate(entry.Version)
	if c.stored.hasOtherPublisher(report) {
		kind = reports.Drift
	}
	message := fmt.Sprintf("%s (%s); %s", found, reports.ShortDigest(entry.Image), describeFate(status, report))
	result := &c.result
	result.Changes = append(result.Changes, reports.Change{Kind: kind, Risk: diff.AddsRisk(), Message: message})
	result.Changes = append(result.Changes, diff.Changes...)
	result.Candidates = append(result.Candidates, reports.Candidate{
		Kind:    kind,
		Version: entry.Version,
		Image:   entry.Image,
		Status:  status,
		Summary: diff.Summary,
	})
	if _, wasRuledOn := report.LastRuling(); !wasRuledOn && status != reports.Approved {
		result.NeedsPerson = true
	}
	if result.Status != reports.Drift { // drift outranks an update
		result.Status = kind
	}
	return nil
}

// describeCandidate says whether a candidate of some version is an update or drift, and what was found.
func (s storedEntry) describeCandidate(version string) (kind, found string) {
	isMeantToMove := s.recipe.Latest != "" || followsABranch(s.recipe.Same)
	switch {
	case version != s.Version && isMeantToMove:
		return reports.Update, version + " has been released"
	case s.isHosted():
		return reports.Drift, "it advertises something else"
	}
	return reports.Drift, "the same target now gives other bytes"
}

// followsABranch reports whether a target is like git+URL#main. A ref with a digit is taken for a tag or a commit.
func followsABranch(target string) bool {
	_, fragment, _ := strings.Cut(target, "#")
	ref, _, _ := strings.Cut(fragment, ":")
	return strings.HasPrefix(target, "git+") && !strings.ContainsAny(ref, "0123456789")
}

// describeFate says what has become of a candidate. Its report holds the changes since the approved entry.
func describeFate(status reports.Status, report *reports.Report) string {
	switch status {
	case reports.Held:
		return report.Changes.Summary
	case reports.Approved:
		return "policy approved it, as " + report.Changes.Summary
	}
	reason := report.Reason
	if ruling, wasRuledOn := report.LastRuling(); wasRuledOn {
		reason = ruling.Reason
	}
	return fmt.Sprintf("that is %s (%s), and the approved image stays in service", status, reason)
}

// approveIfWaited approves a harmless update whose waiting period is over, with the rights of the entry that it
// follows. It returns the update's status.
func (c *entryCheck) approveIfWaited(ctx context.Context, entry registry.Entry) (reports.Status, error) {
	p := c.pipeline
	submitted, err := time.Parse(time.RFC3339, entry.SubmittedAt)
	if err != nil {
		return reports.Held, err
	}
	if !p.Policy.HasWaited(submitted) {
		return reports.Held, nil
	}
	update, err := p.load(ctx, entry)
	if err != nil {
		return reports.Held, err
	}
	// The point of waiting is that advisories may appear meanwhile, so the update is looked at once more.
	if !update.isHosted() {
		_, risks, err := p.risksInAnotherRun(ctx, update, fullRun)
		if err != nil {
			return reports.Held, err
		}
		if len(risks) > 0 {
			c.result.Changes = append(c.result.Changes, risks...)
			return reports.Held, nil
		}
	}
	// The run took a while, and an approval that was revoked meanwhile carries over to nothing.
	if _, err := p.Registry.Approval(ctx, c.stored.Entry); err != nil {
		return reports.Held, err
	}
	granted, err := p.Registry.Report(ctx, c.stored.Entry)
	if err != nil {
		return reports.Held, err
	}
	_, err = p.Registry.Approve(ctx, entry, registry.Terms{
		Rights:     granted.Permissions,
		Reason:     "policy: an update that adds no risk, after its waiting period",
		Blocking:   p.Policy.Blocking,
		Unattended: true,
	})
	return reports.Approved, err
}
