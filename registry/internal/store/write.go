package store

import (
	"context"
	"encoding/json"
	"strings"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// NewEntry is a submission that has its verdict and its status, and whose image and other blobs are stored.
type NewEntry struct {
	Report      *reports.Report
	Image       string
	Evidence    Evidence // but for the report, which Insert stores
	Run         string
	Description string
	SubmittedBy string
	Keys        []string // by which Resembling finds it
}

// Insert stores a submission's report, its row, and what it is searched by. It returns the entry.
func (t *Tx) Insert(ctx context.Context, added NewEntry) (Entry, error) {
	raw, err := json.Marshal(added.Report)
	if err != nil {
		return Entry{}, err
	}
	added.Evidence.Report, err = t.Blobs.Put(raw)
	if err != nil {
		return Entry{}, err
	}
	// The row is made of the report as it reads back, so that it can be made again.
	if added.Report, err = t.ReportAt(added.Evidence.Report); err != nil {
		return Entry{}, err
	}
	// The log is asked too, so that an entry whose row was deleted does not hand its records on to another.
	const lastID = `SELECT max(id) FROM (SELECT coalesce(max(id), 0) AS id FROM entries
		UNION ALL SELECT coalesce(max(entry), 0) FROM audit WHERE entry != 0) AS ids`
	last, err := sqldb.Value[int64](ctx, t.db, lastID)
	if err != nil {
		return Entry{}, err
	}
	return t.InsertAs(ctx, last+1, added)
}

// InsertAs is Insert for an entry that has its ID, and whose report is stored.
func (t *Tx) InsertAs(ctx context.Context, id int64, added NewEntry) (Entry, error) {
	e := added.Entry()
	e.ID = id
	if err := t.insertRow(ctx, e, added.Report); err != nil {
		return Entry{}, err
	}
	if err := t.indexPackages(ctx, e, added.Report.Contents); err != nil {
		return Entry{}, err
	}
	return e, t.indexKeys(ctx, e, added.Keys)
}

// Entry returns the entry that a submission would be, with no ID.
func (n NewEntry) Entry() Entry {
	report := n.Report
	now := timestamp()
	return Entry{
		Name:        report.Name,
		Version:     report.Version,
		Source:      report.Source,
		Owner:       report.Owner,
		Description: shortDescription(n.Description),
		Reason:      safetext.Clip(report.Reason, 300),
		SubmittedBy: n.SubmittedBy,
		DecidedAt:   now,
		Image:       n.Image,
		Verdict:     report.Verdict,
		Status:      report.Status,
		Signed:      report.Signed,
		SubmittedAt: now,
		CheckedAt:   now,
		refs: Refs{
			Run:          n.Run,
			Launch:       launchDigest(report),
			SourceDigest: report.Digests.Source,
			Surface:      report.Digests.Surface,
			Evidence:     n.Evidence,
		},
	}
}

// shortDescription returns a description as a row holds it. One that came from a row stays as it is.
func shortDescription(text string) string {
	const maxLength = 300
	text = strings.Join(strings.Fields(text), " ")
	if len(strings.TrimSuffix(text, "…")) <= maxLength {
		return text
	}
	return safetext.Clip(text, maxLength)
}

func (t *Tx) insertRow(ctx context.Context, e Entry, report *reports.Report) error {
	const statement = `INSERT INTO entries (
		id, name, repository, version, source, owner, description, words,
		image, launch, source_digest, surface_digest,
		verdict, reason, status,
		run, submitted_by, submitted_at, decided_at, checked_at,
		report, sbom, trace, recipe
	) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	return t.exec(ctx, statement,
		e.ID, e.Name, RepositoryOf(e.Name), e.Version, e.Source, e.Owner, e.Description, searchWords(e, report),
		e.Image, e.refs.Launch, report.Digests.Source, report.Digests.Surface,
		e.Verdict, e.Reason, e.Status,
		e.refs.Run, e.SubmittedBy, e.SubmittedAt, e.DecidedAt, e.CheckedAt,
		e.refs.Report, e.refs.SBOM, e.refs.Trace, e.refs.Recipe,
	)
}

// State is the part of an entry's row that a decision sets.
type State struct {
	Status     reports.Status
	Signatures Signatures
	SignedSeq  int64 // the audit record with which it last took its name
	DecidedSeq int64 // the audit record of this status
	ByPerson   bool  // a person gave it this status, and not policy
}

// StateOf returns the part of an entry that decisions have set.
func StateOf(e Entry) State {
	return State{
		Status:     e.Status,
		Signatures: e.refs.Signatures,
		SignedSeq:  e.refs.SignedSeq,
		DecidedSeq: e.refs.DecidedSeq,
		ByPerson:   e.refs.ByPerson,
	}
}

// SetState records a decision in an entry's row.
func (t *Tx) SetState(ctx context.Context, e Entry, state State) error {
	const statement = `UPDATE entries SET status = ?, signature = ?, attestations = ?,
		signed_seq = ?, decided_seq = ?, decided_at = ?, by_person = ? WHERE id = ?`
	return t.exec(ctx, statement, state.Status, state.Signatures.Signature, state.Signatures.Attestations,
		state.SignedSeq, state.DecidedSeq, timestamp(), state.ByPerson, e.ID)
}
