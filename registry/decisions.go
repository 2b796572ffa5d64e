package registry

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/database"
	"vet.invalid/vet/reports"
)

const kindWaived = "waived"

// change runs work as one transaction, and brings the OCI index into line with it.
func (r *Registry) change(ctx context.Context, work func(database.Querier) error) error {
	if err := database.InTransaction(ctx, r.db, work); err != nil {
		return err
	}
	// Afterwards, so that the index never shows a signature that has no record.
	ctx = context.WithoutCancel(ctx)
	return database.InTransaction(ctx, r.db, func(tx database.Querier) error {
		approved, err := queryEntries(ctx, tx, "id IN (SELECT max(id) FROM entries WHERE status = 'approved' GROUP BY name, image) ORDER BY id")
		if err != nil {
			return err
		}
		var tags []blobs.Tag
		for _, e := range approved {
			tag := e.Name + ":" + strings.Replace(e.Image, ":", "-", 1)
			tags = append(tags, blobs.Tag{Name: tag, Digest: e.Image}, blobs.Tag{Name: tag + ".sig", Digest: e.signature}, blobs.Tag{Name: tag + ".att", Digest: e.attestations})
		}
		return r.blobs.WriteIndex(tags)
	})
}

// decide is change for an entry as it stands once no one else can change it.
func (r *Registry) decide(ctx context.Context, e Entry, work func(tx database.Querier, current Entry, same []Entry) error) error {
	return r.change(ctx, func(tx database.Querier) error {
		same, err := sameServer(ctx, tx, e)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(same, func(other Entry) bool { return other.id == e.id })
		if at < 0 {
			return ErrNotFound
		}
		return work(tx, same[at], same)
	})
}

// Approve signs an entry with some rights. blocking picks out the findings that
// must have been waived, on this and on any other run of the same image.
func (r *Registry) Approve(ctx context.Context, e Entry, rights reports.Permissions, reason string, blocking func([]reports.Finding) []reports.Finding) error {
	if err := r.blobs.CheckImage(e.Image); err != nil {
		return refuse("%s cannot be approved: %v\n  next: submit it again", e, err)
	}
	return r.decide(ctx, e, func(tx database.Querier, e Entry, same []Entry) error {
		var report *reports.Report
		for _, run := range same {
			stored, err := r.storedReport(ctx, tx, run)
			if err != nil {
				return err
			}
			if run.id == e.id {
				report = stored
			}
			if found := blocking(stored.Findings); len(found) > 0 {
				return refuse("%s cannot be approved: it was rejected because %s (%s, %s unwaived)\n  next: if that is mistaken: vet waive %s %s --reason TEXT",
					e, found[0].Message, found[0].Rule, safetext.Count(len(found), "finding"), safetext.ShellWords(run.String()), found[0].ID)
			}
		}
		if report.Digests.Surface == "" {
			return refuse("%s cannot be approved: it never started, so there is no surface to sign\n  next: see why with vet show, then submit it again", e)
		}
		report.Permissions, report.Status, report.Signed = rights, reports.Approved, true
		return r.sign(ctx, tx, e, report, map[string]any{"reason": reason, "permissions": rights})
	})
}

// Reject refuses an entry that is not signed.
func (r *Registry) Reject(ctx context.Context, e Entry, reason string) error {
	return r.decide(ctx, e, func(tx database.Querier, e Entry, same []Entry) error {
		if slices.ContainsFunc(same, func(other Entry) bool { return other.Signed && other.Name == e.Name && other.launch == e.launch }) {
			return refuse("%s is approved and may be in use\n  next: vet revoke %s --reason TEXT", e, safetext.ShellWords(e.String()))
		}
		return r.withdraw(ctx, tx, e, reports.Rejected, reason)
	})
}

// Revoke withdraws every approval of an entry's image under its name.
func (r *Registry) Revoke(ctx context.Context, e Entry, reason string) error {
	return r.decide(ctx, e, func(tx database.Querier, e Entry, same []Entry) error {
		signed := slices.DeleteFunc(same, func(other Entry) bool { return !other.Signed || other.Name != e.Name })
		if len(signed) == 0 {
			return refuse("%s is %s, so there is no approval to revoke", e, e.Status)
		}
		for _, approved := range signed {
			if err := r.withdraw(ctx, tx, approved, reports.Revoked, reason); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Registry) withdraw(ctx context.Context, tx database.Querier, e Entry, status reports.Status, reason string) error {
	if _, err := tx.ExecContext(ctx, "UPDATE entries SET status = ?, signature = '', attestations = '' WHERE id = ?", status, e.id); err != nil {
		return err
	}
	r.decided.Store(true)
	_, err := r.append(ctx, tx, decision(e, status, map[string]any{"reason": reason}))
	return err
}

// Waive sets aside, for an entry's image alone, the finding with an ID, or each finding of a rule.
func (r *Registry) Waive(ctx context.Context, e Entry, which, reason string, expires time.Time) (waived []reports.Finding, err error) {
	err = r.decide(ctx, e, func(tx database.Querier, e Entry, same []Entry) error {
		for _, run := range same {
			report, err := r.storedReport(ctx, tx, run)
			if err != nil {
				return err
			}
			waived = append(waived, slices.DeleteFunc(report.Findings, func(f reports.Finding) bool { return f.ID != which && f.Rule != which })...)
		}
		if waived = reports.Arrange(waived); len(waived) == 0 {
			return fmt.Errorf("%s has no finding %q\n  next: vet show %s", e, which, safetext.ShellWords(e.String()))
		}
		for _, f := range waived {
			if _, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO waivers VALUES (?, ?, ?, ?, ?)", e.Image, f.ID, reason, r.actor, expires.Unix()); err != nil {
				return err
			}
			detail := map[string]any{"image": e.Image, "finding": f.ID, "rule": f.Rule, "reason": reason, "expires": expires.UTC()}
			if _, err := r.append(ctx, tx, audit.Event{Kind: kindWaived, Subject: e.Name, Entry: e.id, Detail: detail}); err != nil {
				return err
			}
		}
		return nil
	})
	return waived, err
}

func applyWaivers(ctx context.Context, db database.Querier, report *reports.Report) error {
	waivers := map[string]*reports.Waiver{}
	err := database.Each(ctx, db, func(rows *sql.Rows) error {
		var expires int64
		w := &reports.Waiver{}
		err := rows.Scan(&w.Finding, &w.Reason, &w.By, &expires)
		w.Expires, waivers[w.Finding] = time.Unix(expires, 0).UTC(), w
		return err
	}, "SELECT finding, reason, author, expires FROM waivers WHERE image = ? AND expires > ?", report.Digests.Image, time.Now().Unix())
	for i, f := range report.Findings {
		report.Findings[i].Waiver = waivers[f.ID]
	}
	return err
}
