package registry

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Query picks entries. What is left empty does not narrow it.
type Query struct {
	Text          string // words in the name, owner, description or tool names
	Name          string // exactly
	Repository    string // as RepositoryOf gives it
	Version       string
	Status        reports.Status
	OnePerVersion bool   // of approved entries with one version, only the one signed last
	Package       string // NAME or NAME@VERSION, among its dependencies or its own
	Since         string // decided at or after, in RFC 3339 and UTC
	InUse         bool   // only the entry that a bare name stands for
	Offset        int
	Limit         int
}

// List returns, by name and then newest first, one entry for each name and image:
// the approved submission of it if there is one, else the latest.
func (r *Registry) List(ctx context.Context, q Query) ([]Entry, error) {
	var where sqldb.Where
	for word := range strings.FieldsSeq(strings.ToLower(safetext.Clip(q.Text, 200))) {
		where.If(true, `words LIKE ? ESCAPE '\'`, "%"+sqldb.Literal(word)+"%")
	}
	name, version := splitReference(q.Package)
	where.If(q.Package != "", "id IN (SELECT entry FROM packages WHERE name = ? AND ? IN ('', version))", packageKey(name), version)
	where.If(q.Name != "", "name = ?", q.Name)
	where.If(q.Repository != "", "repository = ?", q.Repository)
	where.If(q.Version != "", "version = ?", q.Version)
	where.If(q.Status != "", "status = ?", q.Status)
	where.If(q.OnePerVersion, "NOT EXISTS (SELECT 1 FROM entries o WHERE o.name = entries.name AND o.version = entries.version AND o.signed_seq > entries.signed_seq)")
	where.If(q.Since != "", "decided_at >= ?", q.Since)
	where.If(q.InUse, "status = 'approved' AND NOT EXISTS (SELECT 1 FROM entries o WHERE o.name = entries.name AND o.signed_seq > entries.signed_seq)")
	// A submission of an approved image with another launch is still to be decided on.
	rank := map[bool]string{true: "o.id > entries.id", false: "(o.status = 'approved', o.id) > (entries.status = 'approved', entries.id)"}[q.Status == reports.Held]
	where.If(!q.InUse && !q.OnePerVersion, "NOT EXISTS (SELECT 1 FROM entries o WHERE o.image = entries.image AND o.name = entries.name AND "+rank+")")
	page := ""
	if q.Limit > 0 {
		page = fmt.Sprintf(" LIMIT %d OFFSET %d", q.Limit, max(q.Offset, 0))
	}
	return queryEntries(ctx, r.db, where.String()+" ORDER BY name, id DESC"+page, where.Args...)
}

// packageKey spells a name as PyPI compares it, which does no harm to the others.
func packageKey(name string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(strings.TrimSpace(name)))
}

// PackageVersions returns the versions of a package that an entry holds.
func (r *Registry) PackageVersions(ctx context.Context, e Entry, reference string) ([]string, error) {
	name, _ := splitReference(reference)
	return sqldb.Column(ctx, r.db, "SELECT version FROM packages WHERE name = ? AND entry = ? ORDER BY version", packageKey(name), e.ID)
}

func searchWords(e Entry, report *reports.Report) string {
	words := []string{e.Name, e.Owner, e.Description}
	for _, tool := range surface.Tools(report.Surface) {
		words = append(words, tool.Name)
	}
	return strings.ToLower(safetext.Clip(strings.Join(words, " "), 1000))
}

func index(ctx context.Context, tx *sqldb.Tx, e Entry, report *reports.Report, keys []string) error {
	_, own, _ := strings.Cut(e.Source, ":")
	for _, p := range append([]reports.Package{{Name: own, Version: e.Version}}, report.Contents.Dependencies...) {
		if _, err := tx.ExecContext(ctx, "INSERT INTO packages VALUES (?, ?, ?) ON CONFLICT DO NOTHING", safetext.Clip(packageKey(p.Name), 300), safetext.Clip(p.Version, 100), e.ID); err != nil {
			return err
		}
	}
	for _, key := range keys {
		if _, err := tx.ExecContext(ctx, "INSERT INTO name_keys VALUES (?, ?) ON CONFLICT DO NOTHING", safetext.Clip(key, 300), e.ID); err != nil {
			return err
		}
	}
	return nil
}

// Census counts the entries.
type Census struct {
	ByStatus map[reports.Status]int64
	// Of the approved: those that were checked lately, those whose code is pinned, and those that run in a sandbox.
	Vetted, Pinned, Sandboxed int64
}

// Count takes as checked lately what was checked at or after a time, in RFC 3339 and UTC.
func (r *Registry) Count(ctx context.Context, checkedSince string) (c Census, err error) {
	c.ByStatus = map[reports.Status]int64{}
	err = sqldb.Each(ctx, r.db, func(rows *sql.Rows) error {
		var status reports.Status
		var all, vetted, pinned, sandboxed int64
		err := rows.Scan(&status, &all, &vetted, &pinned, &sandboxed)
		if c.ByStatus[status] = all; status == reports.Approved {
			c.Vetted, c.Pinned, c.Sandboxed = vetted, pinned, sandboxed
		}
		return err
	}, `SELECT status, count(*), count(*) FILTER (WHERE checked_at >= ?), count(*) FILTER (WHERE source NOT LIKE 'remote:%'), count(*) FILTER (WHERE trace != '')
		FROM entries GROUP BY status`, checkedSince)
	return c, err
}

// PastResult is what a re-scan made of an entry.
type PastResult struct {
	reports.RescanResult
	Entry, At int64
}

// PastResults returns the latest results for a name, or with none, the latest that were not quiet.
func (r *Registry) PastResults(ctx context.Context, name string, limit int) (results []PastResult, err error) {
	var where sqldb.Where
	where.If(name != "", "entry IN (SELECT id FROM entries WHERE name = ?)", name)
	where.If(name == "", "NOT quiet")
	err = sqldb.Each(ctx, r.db, func(rows *sql.Rows) error {
		var past PastResult
		var raw []byte
		if err := rows.Scan(&past.Entry, &past.At, &raw); err != nil {
			return err
		}
		err := json.Unmarshal(raw, &past.RescanResult)
		results = append(results, past)
		return err
	}, "SELECT entry, at, result FROM rescan_results WHERE "+where.String()+" ORDER BY rescan DESC, entry LIMIT ?", append(where.Args, limit)...)
	return results, err
}

// PastRescan is one run over the entries.
type PastRescan struct {
	Started, Entries, Notable int64
	Selection                 string
	Finished                  bool
}

// PastRescans returns the latest runs.
func (r *Registry) PastRescans(ctx context.Context, limit int) (runs []PastRescan, err error) {
	err = sqldb.Each(ctx, r.db, func(rows *sql.Rows) error {
		runs = append(runs, PastRescan{})
		run := &runs[len(runs)-1]
		return rows.Scan(&run.Started, &run.Selection, &run.Finished, &run.Entries, &run.Notable)
	}, `SELECT started, selection, finished, (SELECT count(*) FROM rescan_results WHERE rescan = id), (SELECT count(*) FROM rescan_results WHERE rescan = id AND NOT quiet)
		FROM rescans ORDER BY id DESC LIMIT ?`, limit)
	return runs, err
}
