package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/database"
	"vet.invalid/vet/reports"
)

// Submission is a vetted server and its evidence.
type Submission struct {
	Report              *reports.Report
	Image               v1.Image
	SBOM, Trace, Recipe []byte
	Keys                []string // by which Resembling finds it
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
func (r *Registry) Add(ctx context.Context, s Submission, judge func(*reports.Report)) error {
	report := s.Report
	e := entryOf(report)
	var err error
	if e.Image, err = r.blobs.PutImage(s.Image); err != nil {
		return fmt.Errorf("store the image: %w", err)
	}
	for digest, content := range map[*string][]byte{&e.sbom: s.SBOM, &e.trace: s.Trace, &e.recipe: s.Recipe} {
		if len(content) > 0 && err == nil {
			*digest, err = r.blobs.Put(content)
		}
	}
	if err != nil {
		return fmt.Errorf("store the evidence: %w", err)
	}
	err = r.change(ctx, func(tx database.Querier) error {
		if err := r.addHistory(ctx, tx, e, report); err != nil {
			return err
		}
		judge(report)
		return r.insert(ctx, tx, e, report, s.Keys)
	})
	if err != nil {
		report.Status, report.Signed = "", false
		return fmt.Errorf("record the submission: %w", err)
	}
	return nil
}

func entryOf(report *reports.Report) Entry {
	return Entry{Name: report.Name, Version: report.Version, Source: report.Source, Owner: report.Owner, launch: launchDigest(report.Launch)}
}

func (r *Registry) addHistory(ctx context.Context, tx database.Querier, e Entry, report *reports.Report) error {
	signed, err := queryEntries(ctx, tx, "name = ? AND signed_seq > 0 ORDER BY signed_seq DESC LIMIT 1", e.Name)
	if err != nil {
		return err
	}
	for _, last := range signed {
		moved := last.Source != e.Source && last.Image != e.Image // the same bytes from another folder are no other source
		if moved || last.Owner != e.Owner {
			message := fmt.Sprintf("this name was approved for the source %s, not %s", last.Source, e.Source)
			if !moved {
				message = fmt.Sprintf("this name was approved for the owner %q, not %q", last.Owner, e.Owner)
			}
			report.Findings = append(report.Findings, identityChanged.Finding(reports.StagePin, message))
		}
	}
	same, err := sameServer(ctx, tx, e)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(same, func(old Entry) bool { return old.Status != reports.Held }); at >= 0 && !same[at].Signed {
		message := fmt.Sprintf("this image was %s before, as %s", same[at].Status, same[at])
		report.Findings = append(report.Findings, refusedBefore.Finding(reports.StagePin, message))
	}
	report.Findings = reports.Arrange(report.Findings)
	return applyWaivers(ctx, tx, report)
}

// sameServer returns, newest first, the submissions of an entry's image under its name or with its launch.
func sameServer(ctx context.Context, db database.Querier, e Entry) ([]Entry, error) {
	return queryEntries(ctx, db, "image = ? AND (name = ? OR launch = ?) ORDER BY id DESC", e.Image, e.Name, e.launch)
}

func (r *Registry) insert(ctx context.Context, tx database.Querier, e Entry, report *reports.Report, keys []string) error {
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
	err = tx.QueryRowContext(ctx, `INSERT INTO entries (name, version, source, owner, image, launch, source_digest, surface_digest, verdict, status, submitted_at, report, sbom, trace, recipe)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		e.Name, e.Version, e.Source, e.Owner, e.Image, e.launch, report.Digests.Source, report.Digests.Surface, e.Verdict, e.Status,
		time.Now().UTC().Format(time.RFC3339), e.report, e.sbom, e.trace, e.recipe).Scan(&e.id)
	if err != nil {
		return err
	}
	list, _ := json.Marshal(append([]string{}, keys...))
	if _, err := tx.ExecContext(ctx, "INSERT OR IGNORE INTO name_keys SELECT value, ? FROM json_each(?)", e.id, string(list)); err != nil {
		return err
	}
	detail := map[string]any{"reason": report.Reason, "by_policy": true}
	if report.Signed {
		return r.sign(ctx, tx, e, report, detail)
	}
	_, err = r.append(ctx, tx, decision(e, e.Status, detail))
	return err
}

func decision(e Entry, status reports.Status, detail map[string]any) audit.Event {
	detail["image"], detail["report"] = e.Image, e.report
	return audit.Event{Kind: string(status), Subject: e.Name, Entry: e.id, Detail: detail}
}
