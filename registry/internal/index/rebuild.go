package index

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// rebuild writes an entry's rows from its records and its report. old is its row so far, or the zero Row.
func (x Index) rebuild(ctx context.Context, tx *store.Tx, c *course, old store.Row) (store.Entry, error) {
	added, state, err := x.reconstruct(ctx, tx, c, old)
	if err != nil {
		return store.Entry{}, err
	}
	if err := tx.Delete(ctx, c.first.Entry); err != nil {
		return store.Entry{}, err
	}
	e, err := tx.InsertAs(ctx, c.first.Entry, added)
	if err != nil {
		return store.Entry{}, err
	}
	if err := tx.SetState(ctx, e, state); err != nil {
		return store.Entry{}, err
	}
	e.SubmittedAt = keptIfNear(old.SubmittedAt, c.first.Time)
	e.DecidedAt = keptIfNear(old.DecidedAt, c.decidedAt)
	e.CheckedAt = old.CheckedAt
	if old.ID == 0 {
		if e.CheckedAt, err = x.lastChecked(ctx, tx.Reader, e); err != nil {
			return store.Entry{}, err
		}
	}
	return e, tx.SetTimes(ctx, e)
}

// reconstruct returns what an entry was stored as, and its state.
func (x Index) reconstruct(
	ctx context.Context, tx *store.Tx, c *course, old store.Row,
) (store.NewEntry, store.State, error) {
	oldRefs := store.RefsOf(old.Entry)
	added := store.NewEntry{
		Image:       c.first.Text("image"),
		Run:         cmp.Or(c.first.Run, oldRefs.Run),
		SubmittedBy: c.first.By,
		Description: old.Description,
		Evidence:    oldRefs.Evidence,
	}
	var err error
	if added.Keys, err = tx.NameKeys(ctx, c.first.Entry); err != nil {
		return store.NewEntry{}, store.State{}, err
	}
	if c.pin != nil {
		added.Description = c.pin.Description
		added.Evidence = store.Evidence{SBOM: c.pin.SBOM, Trace: c.pin.Trace, Recipe: c.pin.Recipe}
		if encoded, err := tx.Blobs.Get(c.pin.Keys); err == nil {
			_ = json.Unmarshal(encoded, &added.Keys) // it has the digest of what AddPin encoded
		}
	}
	added.Evidence.Report = c.first.Text("report")
	added.Report = reportOrStandIn(tx.Reader, c, old, added.Evidence.Report)

	state := c.state
	if state.Status == reports.Approved && state.Signatures.Attestations == "" {
		state.Signatures.Attestations = oldRefs.Attestations
		approved := store.Entry{Name: c.first.Subject, Version: added.Report.Version, Image: added.Image}
		found, isFound := x.EvidenceOf(ctx, store.WithRefs(approved, store.Refs{Signatures: state.Signatures}))
		if isFound {
			state.Signatures = found.Signatures
			added.Evidence = found.Evidence
		}
	}
	return added, state, nil
}

// reportOrStandIn returns an entry's report. If that is damaged, it returns one that only keeps the entry listed.
func reportOrStandIn(from store.Reader, c *course, old store.Row, digest string) *reports.Report {
	if report, err := from.ReportAt(digest); err == nil {
		return report
	}
	return &reports.Report{
		Name:    c.first.Subject,
		Version: old.Version,
		Source:  old.Source,
		Owner:   old.Owner,
		Reason:  c.first.Text("reason"),
	}
}

func keptIfNear(stored string, recorded time.Time) string {
	if isNear(stored, recorded) {
		return stored
	}
	return recorded.UTC().Format(time.RFC3339)
}

// lastChecked returns when a re-scan last checked an entry in full, or else when it was submitted.
func (x Index) lastChecked(ctx context.Context, from store.Reader, e store.Entry) (string, error) {
	records, err := x.Log.Records(ctx, from, audit.Filter{Server: e.Name, Image: e.Image, Kind: "rescanned"})
	checked := e.SubmittedAt
	for _, record := range records {
		if record.Detail["complete"] == true {
			checked = record.Time.UTC().Format(time.RFC3339)
		}
	}
	return checked, err
}
