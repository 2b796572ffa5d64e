package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func (i *inspection) checkUpstream(ctx context.Context, current bool) {
	same, latest := i.stored.Upstream()
	if same == "" || latest == "" && !current {
		return // a folder, tag or URL has one state, and that is held against the entry signed last
	}
	if latest != "" && current {
		newest, err := i.resolve(ctx, latest, func(version string) bool { return version == i.stored.Version || i.stored.IsOlderThan(version) })
		if i.note(err); err == nil && newest == i.stored.Version {
			return
		}
	}
	if _, err := i.resolve(ctx, same, func(string) bool { return true }); len(i.result.Errors) == 0 { // one outage is one error
		i.note(err)
	}
}

// resolve pins a target, and returns its version. Other code than the approved is vetted, unless that was done before.
func (i *inspection) resolve(ctx context.Context, target string, matters func(version string) bool) (version string, err error) {
	var entry registry.Entry
	var known, differs bool
	report, err := i.Candidate(ctx, i.stored, target, NewSeed(), func(pinned *reports.Report) (vet bool, err error) {
		approved := i.stored.Report.Digests
		if i.stored.IsRemote() && pinned.Digests.Surface == "" {
			return false, errors.New("it no longer lists anything without a login")
		}
		if differs = matters(pinned.Version) && (pinned.Digests.Source != approved.Source || i.stored.IsRemote() && pinned.Digests.Surface != approved.Surface); differs {
			entry, known, err = i.Registry.WithSource(ctx, i.stored.Name, pinned.Digests)
		}
		return differs && !known, err
	})
	if err == nil && differs && !known {
		entry, _, err = i.Registry.WithSource(ctx, i.stored.Name, report.Digests)
	}
	if err != nil {
		return "", fmt.Errorf("check its upstream: %w", err)
	}
	if !differs || entry.Signed {
		return report.Version, nil
	}
	return report.Version, i.addCandidate(ctx, entry)
}

func (i *inspection) addCandidate(ctx context.Context, entry registry.Entry) error {
	report, reportErr := i.Registry.Report(ctx, entry)
	diff, err := Diff(ctx, i.Registry, i.stored.Entry, entry)
	if err = cmp.Or(reportErr, err); err != nil {
		return err
	}
	candidate := reports.Candidate{Kind: reports.Drift, Version: entry.Version, Image: entry.Image, Status: entry.Status, Summary: diff.Summary}
	found := "the same target now gives other bytes"
	if _, latest := i.stored.Upstream(); entry.Version != i.stored.Version && (latest != "" || i.followsABranch()) {
		candidate.Kind, found = reports.Update, entry.Version+" has been released"
	} else if i.stored.IsRemote() {
		found = "it advertises something else"
	}
	if report.Changes = diff; entry.Status == reports.Held && policy.IsHarmless(report) && !i.result.NeedsPerson && !i.result.Revoked {
		if candidate.Status, err = i.approveIfWaited(ctx, entry); err != nil {
			return err
		}
	}
	outcome := map[reports.Status]string{reports.Held: diff.Summary, reports.Approved: "policy approved it, as " + diff.Summary}[candidate.Status]
	decided := candidate.Status == reports.Approved || len(report.Decisions) > 0
	if reason := report.Reason; outcome == "" {
		if len(report.Decisions) > 0 {
			reason = report.Decisions[len(report.Decisions)-1].Reason
		}
		outcome = fmt.Sprintf("that is %s (%s), and the approved image stays in service", entry.Status, reason)
	}
	r := &i.result
	r.Changes = append(r.Changes, reports.Change{Kind: candidate.Kind, Risk: diff.AddsRisk(), Message: fmt.Sprintf("%s (%s); %s", found, reports.ShortDigest(entry.Image), outcome)})
	r.Changes, r.Candidates, r.NeedsPerson = append(r.Changes, diff.Changes...), append(r.Candidates, candidate), r.NeedsPerson || !decided
	if r.Status != reports.Drift {
		r.Status = candidate.Kind
	}
	return nil
}

func (i *inspection) followsABranch() bool {
	same, _ := i.stored.Upstream()
	_, fragment, _ := strings.Cut(same, "#")
	ref, _, _ := strings.Cut(fragment, ":")
	return strings.HasPrefix(same, "git+") && !strings.ContainsAny(ref, "0123456789")
}

func (i *inspection) approveIfWaited(ctx context.Context, entry registry.Entry) (reports.Status, error) {
	submitted, err := time.Parse(time.RFC3339, entry.SubmittedAt)
	if err != nil || !i.Policy.HasWaited(submitted) {
		return reports.Held, err
	}
	// The wait is for the world to learn something of it, so it is looked at again.
	stored, err := i.Load(ctx, entry)
	if err != nil {
		return reports.Held, err
	}
	again := &inspection{Pipeline: i.Pipeline, stored: stored}
	if !stored.IsRemote() {
		if _, err := again.compareWithAnotherRun(ctx); err != nil || again.result.NeedsPerson {
			i.result.Changes = append(i.result.Changes, again.result.Changes...)
			return reports.Held, err
		}
	}
	granted, err := i.Registry.Report(ctx, i.stored.Entry)
	if err != nil {
		return reports.Held, err
	}
	_, err = i.Registry.Approve(ctx, entry, registry.Terms{
		Rights: granted.Permissions, Reason: "policy: an update that adds no risk, after its waiting period", Blocking: i.Policy.Blocking,
	})
	return reports.Approved, err
}
