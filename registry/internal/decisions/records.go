package decisions

import (
	"context"
	"slices"
	"time"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// The kinds of record that name an entry, and leave its status as it is.
const (
	kindWaived   = "waived"
	kindUnwaived = "unwaived"
	kindEndorsed = "endorsed"
)

// imageRecords are the verified records of all the entries of one image, oldest first.
type imageRecords []audit.Record

func (a *Authority) recordsOfImage(ctx context.Context, from store.Reader, image string) (imageRecords, error) {
	if image == "" {
		return nil, nil
	}
	return a.log.Records(ctx, from, audit.Filter{OfEntries: true, Image: image})
}

// of returns the records of one entry.
func (records imageRecords) of(e store.Entry) imageRecords {
	return slices.DeleteFunc(slices.Clone(records), func(record audit.Record) bool { return record.Entry != e.ID })
}

// lastStatusOf returns the record that gave an entry its status, or the zero Record.
func (records imageRecords) lastStatusOf(e store.Entry) audit.Record {
	for _, record := range slices.Backward(records) {
		if record.Entry == e.ID && index.IsStatus(record.Kind) {
			return record
		}
	}
	return audit.Record{}
}

// latest returns the last thing that happened to the image under a name, or to what is refused under that.
// Its number is the state.
func (a *Authority) latest(
	ctx context.Context, from store.Reader, name string, records imageRecords,
) (audit.Record, error) {
	last, err := a.lastRestricting(ctx, from, name)
	for _, record := range records {
		if record.Subject == name && record.Kind != index.KindPinned && record.Seq > last.Seq {
			last = record
		}
	}
	return last, err
}

// checkUnmoved refuses a decision whose author saw another state than the present one. A state of 0 is any.
func (t transaction) checkUnmoved(ctx context.Context, now standing, seen int64) error {
	if seen == 0 {
		return nil
	}
	last, err := t.authority.latest(ctx, t.Reader, now.entry.Name, now.records)
	if err != nil || seen == last.Seq {
		return err
	}
	what := "it"
	if last.Text("image") != now.entry.Image {
		what = "another version"
	}
	return refusal.Errorf("%s has changed since you looked at it: %s was %s by %s at %s"+
		"\n  next: look at it again with vet show", now.entry, what, last.Kind, last.By, last.Time.Format(time.RFC3339))
}

// waivers returns the image's waivers, expired or not, by the IDs of their findings.
func (records imageRecords) waivers() map[string]*reports.Waiver {
	waivers := map[string]*reports.Waiver{}
	for _, record := range records {
		finding := record.Text("finding")
		switch record.Kind {
		case kindWaived:
			waiver := &reports.Waiver{Finding: finding, Reason: record.Text("reason"), By: record.By}
			record.Decode("expires", &waiver.Expires) // with none, it has expired
			waivers[finding] = waiver
		case kindUnwaived:
			delete(waivers, finding)
		case string(reports.Revoked): // they were given before whatever led to this was known
			clear(waivers)
		}
	}
	return waivers
}

// applyWaivers gives each finding the waiver that is in force for it, and clears any other.
func (records imageRecords) applyWaivers(report *reports.Report) {
	waivers := records.waivers()
	for i, finding := range report.Findings {
		report.Findings[i].Waiver = nil
		if waiver := waivers[finding.ID]; waiver != nil && time.Now().Before(waiver.Expires) {
			report.Findings[i].Waiver = waiver
		}
	}
}

// report returns the report of an entry of the image as it was stored, with the waivers that are now in force.
func (records imageRecords) report(from store.Reader, e store.Entry) (*reports.Report, error) {
	report, err := from.Report(e)
	if err != nil {
		return nil, err
	}
	records.applyWaivers(report)
	return report, nil
}

// WithoutEntries returns events that name no entry, and so can count as no decision, whatever their kind.
func WithoutEntries(events []audit.Event) []audit.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].Entry = 0
	}
	return events
}
