package decisions

import (
	"testing"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

func TestOnlyAPassIsApprovedAtOnce(t *testing.T) {
	for verdict, want := range map[reports.Verdict]string{
		reports.Pass:   "approved",
		reports.Review: "held",
		reports.Reject: "rejected",
		"":             "",
	} {
		storetest.Equal(t, firstStatus(verdict), want)
	}
}

func TestWhatMayBeRejectedAndRevoked(t *testing.T) {
	entry := func(name, launch string, signed bool) store.Entry {
		return store.WithRefs(store.Entry{Name: name, Signed: signed}, store.Refs{Launch: launch})
	}
	held := entry("notes", "plain", false)
	for name, c := range map[string]struct {
		other      store.Entry
		mayReject  bool
		revocation int
	}{
		"another run is held":                   {entry("notes", "plain", false), true, 0},
		"another run is approved":               {entry("notes", "plain", true), false, 1},
		"it is approved with another launch":    {entry("notes", "other", true), true, 1},
		"it is approved under a different name": {entry("alias", "plain", true), true, 0},
	} {
		now := standing{entry: held, sameServer: []store.Entry{held, c.other}}
		if err := now.checkNotInUse(); (err == nil) != c.mayReject {
			t.Errorf("%s: rejecting gave %v", name, err)
		}
		revoked, err := now.approvalsToRevoke()
		if len(revoked) != c.revocation || (err == nil) != (c.revocation > 0) {
			t.Errorf("%s: revoking gave %v, %v", name, revoked, err)
		}
	}
}

func TestAnApprovalIsInForceOnlyIfItIsTheLastDecision(t *testing.T) {
	approved := store.WithRefs(store.Entry{Signed: true}, store.Refs{
		SignedSeq:  5,
		Signatures: store.Signatures{Signature: "sha256:a"},
	})
	record := func(seq int64, kind, signature string) audit.Record {
		detail := map[string]any{"signature": signature, "reason": "it leaks"}
		return audit.Record{Seq: seq, Event: audit.Event{Kind: kind, Detail: detail}}
	}
	storetest.OK(t, checkLastDecision(approved, record(5, "approved", "sha256:a")))
	for _, c := range []struct {
		last  audit.Record
		words string
	}{
		{record(4, "held", ""), "it is held for review"},
		{record(6, "revoked", "sha256:a"), "it was revoked on 0001-01-01: it leaks"},
		{record(6, "rejected", ""), "it was rejected"},
		{record(6, "approved", "sha256:b"), "approved anew"},
		{record(5, "approved", "sha256:b"), "no record of its approval"},
		{audit.Record{}, "no record of its approval"},
	} {
		storetest.Refused(t, checkLastDecision(approved, c.last), c.words)
	}
	approved.Signed = false
	storetest.Refused(t, checkLastDecision(approved, record(5, "approved", "sha256:a")), "no record of its approval")
}

func TestAnotherSourceOrOwnerIsAChangeOfIdentity(t *testing.T) {
	signed := store.Entry{Source: "folder:/a", Owner: "ann", Image: "sha256:a"}
	for _, c := range []struct{ source, owner, image, want string }{
		{"folder:/a", "ann", "sha256:b", "[]"},
		{"folder:/b", "ann", "sha256:a", "[]"},
		{"folder:/b", "eve", "sha256:b", "[this name was approved for the source folder:/a, not folder:/b]"},
		{"folder:/a", "eve", "sha256:a", `[this name was approved for the owner "ann", not "eve"]`},
	} {
		var messages []string
		for _, finding := range checkIdentity(signed, &reports.Report{Source: c.source, Owner: c.owner}, c.image) {
			messages = append(messages, finding.Message)
		}
		storetest.Equal(t, messages, c.want)
	}
}
