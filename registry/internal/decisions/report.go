package decisions

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Report returns an entry's report with its present status and state, its waivers, and the decisions that people took
// on it. Its rights are those that were granted, or that an approval would start from.
func (a *Authority) Report(ctx context.Context, e store.Entry) (*reports.Report, error) {
	from := a.store.Reader
	records, err := a.recordsOfImage(ctx, from, e.Image)
	if err != nil {
		return nil, err
	}
	report, err := records.report(from, e)
	if err != nil {
		return nil, err
	}
	restrictions, err := a.restrictionsOn(ctx, from, e.Name)
	if err != nil {
		return nil, err
	}
	last, err := a.latest(ctx, from, e.Name, records)
	if err != nil {
		return nil, err
	}
	report.Status = e.Status
	report.Signed = e.Signed
	report.State = last.Seq
	report.Permissions, report.Refused = proposedRights(e, report.Permissions, records, restrictions)
	report.Labels = report.LabelsInForce()
	report.Decisions = records.decisionsOn(e)
	report.Notes, err = unsignedWaivers(ctx, from, e, records)
	return report, err
}

// Observed returns an entry's report as it was stored, with the waivers that are now in force.
func (a *Authority) Observed(ctx context.Context, e store.Entry) (*reports.Report, error) {
	records, err := a.recordsOfImage(ctx, a.store.Reader, e.Image)
	if err != nil {
		return nil, err
	}
	return records.report(a.store.Reader, e)
}

// decisionsOn returns what people decided of an entry, and of the findings on its image.
func (records imageRecords) decisionsOn(e store.Entry) []reports.Decision {
	var decisions []reports.Decision
	for _, record := range records {
		isRuling := record.Entry == e.ID && index.IsStatus(record.Kind) && record.Detail["by_policy"] != true
		if isRuling || record.Kind == kindWaived || record.Kind == kindUnwaived {
			decisions = append(decisions, decisionOf(record))
		}
	}
	return decisions
}

func decisionOf(record audit.Record) reports.Decision {
	deciders := []string{record.By}
	record.Decode("endorsers", &deciders) // an approval that took several has them all
	return reports.Decision{
		Status:  reports.Status(record.Kind),
		By:      strings.Join(deciders, " and "),
		At:      record.Time.Format(time.RFC3339),
		Reason:  record.Text("reason"),
		Finding: record.Text("finding"),
	}
}

// ApplyWaivers gives each finding the waiver that is in force for it on the report's image, and clears any other.
func (a *Authority) ApplyWaivers(ctx context.Context, report *reports.Report) error {
	records, err := a.recordsOfImage(ctx, a.store.Reader, report.Digests.Image)
	if err != nil {
		records = nil // so that none keeps a waiver that was not just read
	}
	records.applyWaivers(report)
	return err
}

// ExpiredWaivers returns the IDs of the findings on an image whose waivers have run out.
func (a *Authority) ExpiredWaivers(ctx context.Context, image string) ([]string, error) {
	records, err := a.recordsOfImage(ctx, a.store.Reader, image)
	waivers := records.waivers()
	maps.DeleteFunc(waivers, func(_ string, waiver *reports.Waiver) bool { return time.Now().Before(waiver.Expires) })
	return slices.Sorted(maps.Keys(waivers)), err
}
