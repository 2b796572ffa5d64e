package index

import (
	"time"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// clockSlack is how far a row's time may be from its record's. The two were not read at the same instant.
const clockSlack = time.Minute

// IsStatus reports whether a record that names an entry gives it a status. The others leave that as it is.
func IsStatus(kind string) bool {
	switch reports.Status(kind) {
	case reports.Approved, reports.Held, reports.Rejected, reports.Revoked:
		return true
	}
	return false
}

// Next returns an entry's state after a record that gives it a status.
func Next(state store.State, record audit.Record) store.State {
	next := store.State{
		Status:     reports.Status(record.Kind),
		SignedSeq:  state.SignedSeq,
		DecidedSeq: record.Seq,
		ByPerson:   record.Detail["by_policy"] != true,
	}
	if next.Status == reports.Approved {
		next.Signatures = store.Signatures{Signature: record.Text("signature"),
			Attestations: record.Text("attestations")}
		if record.Detail["keeps_place"] != true {
			next.SignedSeq = record.Seq
		}
	}
	return next
}

// course is what the log says of one entry.
type course struct {
	first     audit.Record
	pin       *pin // nil for an entry of an earlier release that has not been pinned yet
	state     store.State
	decidedAt time.Time
}

// replay returns the course of each entry that some records name. They are in the log's order.
func replay(records []audit.Record) map[int64]*course {
	courses := map[int64]*course{}
	for _, record := range records {
		c := courses[record.Entry]
		if c == nil && IsStatus(record.Kind) {
			c = &course{first: record}
			courses[record.Entry] = c
		}
		if c == nil {
			continue
		}
		var pinned pin
		if c.pin == nil && record.Decode(pinKey, &pinned) {
			c.pin = &pinned
		}
		if IsStatus(record.Kind) {
			c.state = Next(c.state, record)
			c.decidedAt = record.Time
		}
	}
	return courses
}

// isShownBy reports whether a row says of the entry what the log does.
func (c *course) isShownBy(row store.Row) bool {
	refs := store.RefsOf(row.Entry)
	want := c.state
	if want.Status == reports.Approved && want.Signatures.Attestations == "" {
		want.Signatures.Attestations = refs.Attestations // an earlier release did not record it; it verifies itself
	}
	hasState := store.StateOf(row.Entry) == want
	hasTimes := isNear(row.SubmittedAt, c.first.Time) && isNear(row.DecidedAt, c.decidedAt)
	if c.pin != nil {
		return hasState && hasTimes && row.Digest() == c.pin.Row
	}
	isSameSubmission := row.Name == c.first.Subject && row.Image == c.first.Text("image") &&
		refs.Report == c.first.Text("report") && row.SubmittedBy == c.first.By
	return hasState && hasTimes && isSameSubmission
}

func isNear(stored string, recorded time.Time) bool {
	at, err := time.Parse(time.RFC3339, stored)
	return err == nil && at.Sub(recorded).Abs() <= clockSlack
}
