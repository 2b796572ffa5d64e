package registry

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/reports"
)

const kindWaived = "waived"

func (r *Registry) writeIndex(ctx context.Context) error {
	return sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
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

// decide runs work in one transaction, on an entry as it stands once no one else can change it.
func (r *Registry) decide(ctx context.Context, e Entry, work func(tx *sqldb.Tx, current Entry, same []Entry) error) error {
	return sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		same, err := sameServer(ctx, tx, e)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(same, func(other Entry) bool { return other.ID == e.ID })
		if at < 0 {
			return ErrNotFound
		}
		return work(tx, same[at], same)
	})
}

// Terms are what an approval is given on.
type Terms struct {
	Rights    reports.Permissions
	Reason    string
	Approvers int // how many must approve these very rights; one if it is zero
	// Blocking picks out the findings that must have been waived, on this and on any other run of the same image.
	Blocking func([]reports.Finding) []reports.Finding
}

// Approve signs an entry, unless more must approve it first. It returns how many more.
func (r *Registry) Approve(ctx context.Context, e Entry, terms Terms) (awaited int, err error) {
	if err := r.blobs.CheckImage(e.Image); err != nil {
		return 0, refuse("%s cannot be approved: %v\n  next: submit it again", e, err)
	}
	err = r.decide(ctx, e, func(tx *sqldb.Tx, e Entry, same []Entry) error {
		var report *reports.Report
		for _, run := range same {
			stored, err := r.storedReport(ctx, tx, run)
			if err != nil {
				return err
			}
			if run.ID == e.ID {
				report = stored
			}
			if found := terms.Blocking(stored.Findings); len(found) > 0 {
				return refuse("%s cannot be approved: it was rejected because %s (%s, %s unwaived)\n  next: if that is mistaken: vet waive %s %s --reason TEXT",
					e, found[0].Message, found[0].Rule, safetext.Count(len(found), "finding"), safetext.ShellWords(run.String()), found[0].ID)
			}
		}
		if report.Digests.Surface == "" {
			return refuse("%s cannot be approved: it never started, so there is no surface to sign\n  next: see why with vet show, then submit it again", e)
		}
		detail := map[string]any{"reason": terms.Reason, "permissions": terms.Rights}
		if terms.Approvers > 1 {
			endorsers, err := r.endorse(ctx, tx, e, terms.Rights, terms.Reason)
			if awaited = max(0, terms.Approvers-len(endorsers)); awaited > 0 || err != nil {
				return err
			}
			detail["endorsers"] = endorsers
		}
		report.Permissions, report.Status, report.Signed = terms.Rights, reports.Approved, true
		return r.sign(ctx, tx, e, report, detail)
	})
	return awaited, err
}

// Reject refuses an entry that is not signed.
func (r *Registry) Reject(ctx context.Context, e Entry, reason string) error {
	return r.decide(ctx, e, func(tx *sqldb.Tx, e Entry, same []Entry) error {
		if slices.ContainsFunc(same, func(other Entry) bool { return other.Signed && other.Name == e.Name && other.launch == e.launch }) {
			return refuse("%s is approved and may be in use\n  next: vet revoke %s --reason TEXT", e, safetext.ShellWords(e.String()))
		}
		return r.withdraw(ctx, tx, e, reports.Rejected, reason)
	})
}

// Revoke withdraws every approval of an entry's image under its name.
func (r *Registry) Revoke(ctx context.Context, e Entry, reason string) error {
	return r.decide(ctx, e, func(tx *sqldb.Tx, e Entry, same []Entry) error {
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

// RevokeAll withdraws every approval under a name, and returns the entries.
func (r *Registry) RevokeAll(ctx context.Context, name, reason string) (revoked []Entry, err error) {
	err = sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		if revoked, err = queryEntries(ctx, tx, "name = ? AND status = 'approved' ORDER BY id", name); err == nil && len(revoked) == 0 {
			return refuse("%s has no approval to revoke", name)
		}
		for i := 0; i < len(revoked) && err == nil; i++ {
			err = r.withdraw(ctx, tx, revoked[i], reports.Revoked, reason)
		}
		return err
	})
	return revoked, err
}

func (r *Registry) withdraw(ctx context.Context, tx *sqldb.Tx, e Entry, status reports.Status, reason string) error {
	if status == reports.Revoked { // they were given before whatever led to this was known
		if _, err := tx.ExecContext(ctx, "DELETE FROM waivers WHERE image = ?", e.Image); err != nil {
			return err
		}
	}
	e.signature, e.attestations = "", ""
	return r.setStatus(ctx, tx, e, status, map[string]any{"reason": reason})
}

func (r *Registry) setStatus(ctx context.Context, tx *sqldb.Tx, e Entry, status reports.Status, detail map[string]any) error {
	seq, err := r.append(ctx, tx, decision(e, status, detail))
	if err != nil {
		return err
	}
	if status == reports.Approved {
		e.signedSeq = seq
	}
	if e.signedSeq > 0 {
		tx.AfterCommit(func() { r.decided.Store(true) })
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM endorsements WHERE entry = ?", e.ID); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE entries SET status = ?, signature = ?, attestations = ?, signed_seq = ?, decided_seq = ?, decided_at = ?, by_person = ? WHERE id = ?",
		status, e.signature, e.attestations, e.signedSeq, seq, timestamp(), detail["by_policy"] != true, e.ID)
	return err
}

// Waive sets aside, for an entry's image alone, the finding with an ID, or each finding of a rule.
func (r *Registry) Waive(ctx context.Context, e Entry, which, reason string, expires time.Time) (waived []reports.Finding, err error) {
	err = r.decide(ctx, e, func(tx *sqldb.Tx, e Entry, same []Entry) error {
		for _, run := range same {
			report, err := r.storedReport(ctx, tx, run)
			if err != nil {
				return err
			}
			waived = append(waived, slices.DeleteFunc(report.Findings, func(f reports.Finding) bool { return f.ID != which && f.Rule != which })...)
		}
		if waived = reports.Arrange(waived); len(waived) == 0 {
			return mistake("%s has no finding %q\n  next: vet show %s", e, which, safetext.ShellWords(e.String()))
		}
		for _, f := range waived {
			if _, err := tx.ExecContext(ctx, `INSERT INTO waivers VALUES (?, ?, ?, ?, ?)
				ON CONFLICT (image, finding) DO UPDATE SET reason = excluded.reason, author = excluded.author, expires = excluded.expires`, e.Image, f.ID, reason, r.actor, expires.Unix()); err != nil {
				return err
			}
			detail := map[string]any{"image": e.Image, "finding": f.ID, "rule": f.Rule, "reason": reason, "expires": expires.UTC()}
			if _, err := r.append(ctx, tx, audit.Event{Kind: kindWaived, Subject: e.Name, Entry: e.ID, Detail: detail}); err != nil {
				return err
			}
		}
		return nil
	})
	return waived, err
}

func applyWaivers(ctx context.Context, db sqldb.Querier, report *reports.Report) error {
	waivers := map[string]*reports.Waiver{}
	err := sqldb.Each(ctx, db, func(rows *sql.Rows) error {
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
