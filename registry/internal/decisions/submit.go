package decisions

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Submission is a vetted server and its evidence.
type Submission struct {
	Report              *reports.Report
	Image               v1.Image
	SBOM, Trace, Recipe []byte
	Keys                []string // by which Resembling finds it
	Description         string
	Run                 string        // names this vetting, which is stored once however often it is added
	Events              []audit.Event // of the vetting, that are still to be logged
}

// Judge sets a report's verdict.
type Judge = func(*reports.Report)

// Submit stores a submission and, if it passes, signs it. It returns the entry's ID.
// judge is called once the report has what the registry knows of its name and image.
// Nothing else can change the registry between that and the signing.
func (a *Authority) Submit(ctx context.Context, actor string, s Submission, judge Judge) (int64, error) {
	release := a.holdBlobs()
	defer release()

	image, err := a.store.Blobs.PutImage(s.Image)
	if err != nil {
		return 0, fmt.Errorf("store the image: %w", err)
	}
	if image != s.Report.Digests.Image {
		return 0, refusal.Mistakef("the report is of the image %q, and not of %s", s.Report.Digests.Image, image)
	}
	evidence, err := a.store.PutEvidence(s.SBOM, s.Trace, s.Recipe)
	if err != nil {
		return 0, fmt.Errorf("store the evidence: %w", err)
	}
	added := store.NewEntry{
		Report:      s.Report,
		Image:       image,
		Evidence:    evidence,
		Run:         cmp.Or(s.Run, rand.Text()),
		Description: s.Description,
		SubmittedBy: actor,
		Keys:        s.Keys,
	}
	var id int64
	err = a.inTransaction(ctx, actor, func(tx transaction) error {
		var err error
		id, err = tx.submit(ctx, added, WithoutEntries(s.Events), judge)
		return err
	})
	if err != nil {
		s.Report.Status = ""
		s.Report.Signed = false
		return 0, fmt.Errorf("record the submission: %w", err)
	}
	return id, nil
}

func (t transaction) submit(
	ctx context.Context, added store.NewEntry, events []audit.Event, judge Judge,
) (int64, error) {
	report := added.Report
	if err := t.settle(ctx, store.Scope{Name: report.Name, Image: added.Image}); err != nil {
		return 0, err
	}
	id, storedBefore, err := t.IDOfRun(ctx, added.Run)
	if err != nil || storedBefore {
		return id, err
	}
	if _, err := t.record(ctx, events...); err != nil {
		return 0, err
	}
	if err := t.authority.addHistory(ctx, t.Reader, report); err != nil {
		return 0, err
	}
	judge(report)
	report.Status = firstStatus(report.Verdict)
	report.Signed = report.Status == reports.Approved
	e, err := t.Insert(ctx, added)
	if err != nil {
		return 0, err
	}
	change, err := t.firstTransition(ctx, e, report)
	if err != nil {
		return 0, err
	}
	e.Status = ""
	return e.ID, t.move(ctx, e, change)
}

// firstTransition gives a stored submission the status of its verdict. The stored report keeps the rights that were
// asked for. The caller's is left with those that are not refused, and only those are signed.
func (t transaction) firstTransition(ctx context.Context, e store.Entry, report *reports.Report) (transition, error) {
	detail := map[string]any{"ms": report.Timings["total"]}
	if err := index.AddPin(ctx, t.Tx, e, detail); err != nil {
		return transition{}, err
	}
	restrictions, err := t.authority.restrictionsOn(ctx, t.Reader, e.Name)
	if err != nil {
		return transition{}, err
	}
	report.Permissions, report.Refused = restrictions.Apply(report.Permissions)
	change := transition{to: report.Status, reason: report.Reason, byPolicy: true, detail: detail}
	if !report.Signed {
		return change, nil
	}
	detail["permissions"] = report.Permissions
	change.signatures, err = t.authority.sign(e, report, "policy", report.Reason)
	return change, err
}
