package decisions

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// This file says which status may follow which, and has the one function that moves an entry between them.
//
//	Decision  From      To                          Guard
//	submit    nothing   approved, held or rejected  firstStatus
//	approve   any       approved                    checkNothingBlocks, checkStarted, and enough endorsers
//	reject    any       rejected                    checkNotInUse
//	revoke    approved  revoked                     approvalsToRevoke
//
// Before any of them, decide refuses one whose author saw another state (checkUnmoved).

// mayFollow holds the statuses that can come after each. A submission comes from none.
var mayFollow = map[reports.Status][]reports.Status{
	"":               {reports.Approved, reports.Held, reports.Rejected},
	reports.Held:     {reports.Approved, reports.Rejected},
	reports.Approved: {reports.Approved, reports.Revoked},
	reports.Rejected: {reports.Approved, reports.Rejected},
	reports.Revoked:  {reports.Approved, reports.Rejected},
}

// firstStatus returns the status that a submission gets from its verdict.
func firstStatus(verdict reports.Verdict) reports.Status {
	switch verdict {
	case reports.Pass:
		return reports.Approved
	case reports.Review:
		return reports.Held
	case reports.Reject:
		return reports.Rejected
	}
	return ""
}

// checkNothingBlocks refuses to approve an entry if a run of the same server has findings that must be waived first.
func checkNothingBlocks(e, run store.Entry, blocking []reports.Finding) error {
	if len(blocking) == 0 {
		return nil
	}
	first := blocking[0]
	return refusal.Errorf("%s cannot be approved: it was rejected because %s (%s, %s unwaived)"+
		"\n  next: if that is mistaken: vet waive %s %s --reason TEXT",
		e, first.Message, first.Rule, safetext.Count(len(blocking), "finding"),
		safetext.ShellWords(run.String()), first.ID)
}

// checkStarted refuses to approve a server that never advertised anything.
func checkStarted(e store.Entry, report *reports.Report) error {
	if report.Digests.Surface == "" {
		return refusal.Errorf("%s cannot be approved: it never started, so there is no surface to sign"+
			"\n  next: see why with vet show, then submit it again", e)
	}
	return nil
}

// checkNotInUse refuses to reject an entry while a submission of it is approved.
// The same image with another launch or surface is another entry.
func (s standing) checkNotInUse() error {
	e := s.entry
	for _, other := range s.sameServer {
		if other.Signed && store.IsSameEntry(other, e) {
			return refusal.Errorf("%s is approved and may be in use\n  next: vet revoke %s --reason TEXT",
				e, safetext.ShellWords(e.String()))
		}
	}
	return nil
}

// approvalsToRevoke returns every approval of the entry's image under its name, and refuses if there is none.
func (s standing) approvalsToRevoke() ([]store.Entry, error) {
	var approved []store.Entry
	for _, other := range s.sameServer {
		if other.Signed && other.Name == s.entry.Name {
			approved = append(approved, other)
		}
	}
	if len(approved) == 0 {
		return nil, refusal.Errorf("%s is %s, so there is no approval to revoke", s.entry, s.entry.Status)
	}
	return approved, nil
}

// transition is a change of one entry's status.
type transition struct {
	to         reports.Status
	reason     string
	byPolicy   bool             // it follows from the verdict, and no person chose it
	signatures store.Signatures // only an approval has them
	detail     map[string]any   // whatever else its audit record is to say
}

// event returns the audit event of the transition. Its kind is the new status.
func (t transition) event(e store.Entry) audit.Event {
	refs := store.RefsOf(e)
	detail := map[string]any{"image": e.Image, "report": refs.Report, "reason": t.reason}
	maps.Copy(detail, t.detail)
	if t.byPolicy {
		detail["by_policy"] = true
	}
	if t.to == reports.Approved {
		detail["signature"] = t.signatures.Signature
		detail["attestations"] = t.signatures.Attestations
	}
	return audit.Event{Kind: string(t.to), Subject: e.Name, Entry: e.ID, Run: refs.Run, Detail: detail}
}

// move changes an entry's status, in the audit log and in its row. Nothing else does.
func (t transaction) move(ctx context.Context, e store.Entry, change transition) error {
	if !slices.Contains(mayFollow[e.Status], change.to) {
		return refusal.Errorf("%s is %s, and cannot become %q", e, cmp.Or(e.Status, "new"), change.to)
	}
	event := change.event(e)
	seq, err := t.record(ctx, event)
	if err != nil {
		return err
	}
	// The row is set from the record, as it would be if it were lost.
	state := index.Next(store.StateOf(e), audit.Record{Seq: seq, Event: event})
	if state.SignedSeq > 0 {
		t.AfterCommit(func() { t.authority.approvalsChanged.Store(true) })
	}
	if change.to == reports.Revoked {
		if err := t.DeleteWaiverRows(ctx, e.Image, ""); err != nil {
			return err
		}
	}
	if err := t.DeleteEndorsementRows(ctx, e); err != nil {
		return err
	}
	return t.SetState(ctx, e, state)
}
