package decisions

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/registry/internal/audit"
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
	// Without this hold, a layer that is stored already could be pruned before its new entry is there.
	var holds workdir.Holds
	defer holds.Release()
	holds.Hold(a.store.Blobs.Dir)

	image, err := a.store.Blobs.PutImage(s.Image)
	if err != nil {
		return 0, fmt.Errorf("store the image: %w", err)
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
		id, err = tx.submit(ctx, added, s.Events, judge)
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
	id, storedBefore, err := t.IDOfRun(ctx, added.Run)
	if err != nil || storedBefore {
		return id, err
	}
	if _, err := t.record(ctx, events...); err != nil {
		return 0, err
	}
	report := added.Report
	if err := addHistory(ctx, t.Reader, report, added.Image); err != nil {
		return 0, err
	}
	judge(report)
	report.Status = firstStatus(report.Verdict)
	report.Signed = report.Status == reports.Approved
	e, err := t.Insert(ctx, added)
	if err != nil {
		return 0, err
	}
	change := transition{
		to:       report.Status,
		reason:   report.Reason,
		byPolicy: true,
		detail:   map[string]any{"ms": report.Timings["total"]},
	}
	if report.Signed {
		change.signatures, err = t.authority.sign(e, report, "policy", report.Reason)
		if err != nil {
			return 0, err
		}
	}
	return e.ID, t.move(ctx, e, change)
}
