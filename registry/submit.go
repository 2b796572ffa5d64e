package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/reports"
)

// Submission is a vetted server and its evidence.
type Submission struct {
	Report              *reports.Report
	Image               v1.Image
	SBOM, Trace, Recipe []byte
	Keys                []string // by which Resembling finds it
	Description         string
	Run                 string  // names this vetting, which is stored once however often it is added
	Events              []Event // of the vetting, that are still to be logged
}

// Rules returns the rules whose findings come from the registry's history.
func Rules() []reports.Rule { return []reports.Rule{identityChanged, refusedBefore} }

var identityChanged = reports.Rule{
	ID: "identity-changed", Severity: reports.High,
	Summary: "The name was approved for another source or owner.",
	Risk:    "Users ask for a server by name. Other code under a trusted name would reach them all, so it inherits nothing and a person must look.",
	Example: "notes was approved from npm:notes-mcp, and is now submitted from npm:notes-mcp-tools",
	Fix:     "submit it under a name of its own with --name, or have an admin approve the move",
}

var refusedBefore = reports.Rule{
	ID: "refused-before", Severity: reports.High,
	Summary: "This very image was rejected or revoked before.",
	Risk:    "A server that misbehaves only now and then would otherwise be signed on its first quiet run, and a revocation could be undone by submitting again.",
	Example: "vet revoke notes, then vet submit ./notes",
	Fix:     "fix the server, or have an admin approve it",
}

// Add stores a submission and, if it passes, signs it. judge is called to give
// the verdict once the report has what the registry knows of its name and image;
// nothing else can change the registry between that and the signing.
func (r *Registry) Add(ctx context.Context, s Submission, judge func(*reports.Report)) (id int64, err error) {
	report := s.Report
	e := entryOf(report)
	e.run, e.Description = cmp.Or(s.Run, rand.Text()), safetext.Clip(strings.Join(strings.Fields(s.Description), " "), 300)
	var holds workdir.Holds // or a layer that is there already could be pruned before its new entry is
	defer holds.Release()
	holds.Hold(r.blobs.Dir)
	if e.Image, err = r.blobs.PutImage(s.Image); err != nil {
		return 0, fmt.Errorf("store the image: %w", err)
	}
	for digest, content := range map[*string][]byte{&e.sbom: s.SBOM, &e.trace: s.Trace, &e.recipe: s.Recipe} {
		if len(content) > 0 && err == nil {
			*digest, err = r.blobs.Put(content)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("store the evidence: %w", err)
	}
	err = sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		if err := tx.QueryRowContext(ctx, "SELECT id FROM entries WHERE run = ?", e.run).Scan(&e.ID); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if _, err := r.append(ctx, tx, s.Events...); err != nil {
			return err
		}
		if err := r.addHistory(ctx, tx, e, report); err != nil {
			return err
		}
		judge(report)
		return r.insert(ctx, tx, &e, report, s.Keys)
	})
	if err != nil {
		report.Status, report.Signed = "", false
		return 0, fmt.Errorf("record the submission: %w", err)
	}
	return e.ID, nil
}

func entryOf(report *reports.Report) Entry {
	return Entry{Name: report.Name, Version: report.Version, Source: report.Source, Owner: report.Owner, launch: launchDigest(report.Launch)}
}

func (r *Registry) addHistory(ctx context.Context, tx sqldb.Querier, e Entry, report *reports.Report) error {
	signed, err := queryEntries(ctx, tx, "name = ? AND signed_seq > 0 ORDER BY signed_seq DESC LIMIT 1", e.Name)
	if err != nil {
		return err
	}
	for _, last := range signed {
		moved := reports.IsAnotherSource(last.Source, e.Source, last.Image == e.Image)
		if moved || last.Owner != e.Owner {
			message := fmt.Sprintf("this name was approved for the source %s, not %s", last.Source, e.Source)
			if !moved {
				message = fmt.Sprintf("this name was approved for the owner %q, not %q", last.Owner, e.Owner)
			}
			report.Findings = append(report.Findings, identityChanged.Finding(reports.StagePin, message))
		}
	}
	// Under any name and launch, until a person has approved it since: or a submitter could undo a revocation.
	last, err := queryEntries(ctx, tx, "image = ? AND (status IN ('rejected', 'revoked') OR status = 'approved' AND by_person) ORDER BY decided_seq DESC LIMIT 1", e.Image)
	if err != nil {
		return err
	}
	if len(last) > 0 && !last[0].Signed {
		message := fmt.Sprintf("this image was %s before, as %s", last[0].Status, last[0])
		report.Findings = append(report.Findings, refusedBefore.Finding(reports.StagePin, message))
	}
	report.Findings = reports.Arrange(report.Findings)
	return applyWaivers(ctx, tx, report)
}

// sameServer returns, newest first, the submissions of an entry's image under its name or with its launch.
func sameServer(ctx context.Context, db sqldb.Querier, e Entry) ([]Entry, error) {
	return queryEntries(ctx, db, "image = ? AND (name = ? OR launch = ?) ORDER BY id DESC", e.Image, e.Name, e.launch)
}

func (r *Registry) insert(ctx context.Context, tx *sqldb.Tx, e *Entry, report *reports.Report, keys []string) error {
	e.Verdict = report.Verdict
	e.Status = map[reports.Verdict]reports.Status{reports.Pass: reports.Approved, reports.Review: reports.Held, reports.Reject: reports.Rejected}[e.Verdict]
	report.Status, report.Signed = e.Status, e.Status == reports.Approved
	raw, err := json.Marshal(report)
	if err == nil {
		e.report, err = r.blobs.Put(raw)
	}
	if err != nil {
		return err
	}
	now := timestamp()
	err = tx.QueryRowContext(ctx, `INSERT INTO entries (name, repository, version, source, owner, description, image, launch, source_digest, surface_digest, verdict, reason, status,
		run, submitted_by, submitted_at, decided_at, checked_at, words, report, sbom, trace, recipe) VALUES (?`+strings.Repeat(", ?", 22)+`) RETURNING id`,
		e.Name, RepositoryOf(e.Name), e.Version, e.Source, e.Owner, e.Description, e.Image, e.launch, report.Digests.Source, report.Digests.Surface, e.Verdict, safetext.Clip(report.Reason, 300), e.Status,
		e.run, r.actor, now, now, now, searchWords(*e, report), e.report, e.sbom, e.trace, e.recipe).Scan(&e.ID)
	if err != nil {
		return err
	}
	if err := index(ctx, tx, *e, report, keys); err != nil {
		return err
	}
	detail := map[string]any{"reason": report.Reason, "by_policy": true, "ms": report.Timings["total"]}
	if report.Signed {
		return r.sign(ctx, tx, *e, report, detail)
	}
	return r.setStatus(ctx, tx, *e, e.Status, detail)
}

func decision(e Entry, status reports.Status, detail map[string]any) audit.Event {
	detail["image"], detail["report"] = e.Image, e.report
	return audit.Event{Kind: string(status), Subject: e.Name, Entry: e.ID, Run: e.run, Detail: detail}
}
