package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	maxKeyLength = 300
	maxKeys      = 10_000 // in one search
)

// Query picks entries. What is left empty does not narrow it.
type Query struct {
	Text          string // words in the name, owner, description or tool names
	Name          string // exactly
	Repository    string // as RepositoryOf gives it
	Version       string
	Status        reports.Status
	OnePerVersion bool   // of approved entries with one version, only the one signed last
	Package       string // NAME, with a version or a range, or a package URL; among those inside it, or its own
	Since         string // decided at or after, in RFC 3339 and UTC
	InUse         bool   // only the entry that a bare name stands for
	// OrRevoked adds to approved entries a revoked one for each version, or with InUse each name, that has no other.
	OrRevoked bool
	Offset    int
	Limit     int

	Source string // exactly
	// ContentsUnknown picks the entries in which no package was found, such as hosted servers.
	// A search for a package can say nothing of those.
	ContentsUnknown bool
}

// Each of these conditions picks one entry from a group, by saying that no other entry o outranks it.
const (
	signedLastOfName = `NOT EXISTS (SELECT 1 FROM entries o
		WHERE o.name = entries.name AND o.signed_seq > entries.signed_seq)`
	signedLastOfVersion = `NOT EXISTS (SELECT 1 FROM entries o
		WHERE o.name = entries.name AND o.version = entries.version AND o.signed_seq > entries.signed_seq)`
	sameEntry = `o.image = entries.image AND o.name = entries.name
		AND o.launch = entries.launch AND o.surface_digest = entries.surface_digest`
	latestOfEntry           = `NOT EXISTS (SELECT 1 FROM entries o WHERE ` + sameEntry + ` AND o.id > entries.id)`
	approvedOrLatestOfEntry = `NOT EXISTS (SELECT 1 FROM entries o WHERE ` + sameEntry + `
		AND (o.status = 'approved', o.id) > (entries.status = 'approved', entries.id))`
)

// lastRevoked picks the latest revoked entry of a name that has no approved one. Its %s can narrow that to a version.
const lastRevoked = `status = 'revoked' AND NOT EXISTS (SELECT 1 FROM entries o
	WHERE o.name = entries.name %s AND (o.status = 'approved' OR o.status = 'revoked' AND o.id > entries.id))`

// List returns, by name and then newest first, one entry for each name, image, launch and surface:
// the approved submission of it if there is one, or else the latest.
func (s *Store) List(ctx context.Context, q Query) ([]Entry, error) {
	where := q.conditions()
	if q.Package != "" {
		if err := s.narrowToHolders(ctx, where, q.Package); err != nil {
			return nil, err
		}
	}
	if q.ContentsUnknown {
		if err := s.narrowToUnknown(ctx, where); err != nil {
			return nil, err
		}
	}
	page := ""
	if q.Limit > 0 {
		page = fmt.Sprintf(" LIMIT %d OFFSET %d", q.Limit, max(q.Offset, 0))
	}
	return s.entriesWhere(ctx, where.String()+" ORDER BY name, id DESC"+page, where.Args...)
}

func (q Query) conditions() *sqldb.Where {
	where := &sqldb.Where{}
	for word := range strings.FieldsSeq(strings.ToLower(safetext.Clip(q.Text, 200))) {
		where.And(`words LIKE ? ESCAPE '\'`, "%"+sqldb.Literal(word)+"%")
	}
	where.If(q.Source != "", "source = ?", q.Source)
	where.If(q.Name != "", "name = ?", q.Name)
	where.If(q.Repository != "", "repository = ?", q.Repository)
	where.If(q.Version != "", "version = ?", q.Version)
	where.If(q.Since != "", "decided_at >= ?", q.Since)
	if q.OrRevoked {
		where.And(q.approvedOrRevoked())
		return where
	}
	where.If(q.Status != "", "status = ?", q.Status)
	where.If(q.OnePerVersion, signedLastOfVersion)
	where.If(q.InUse, "status = 'approved' AND "+signedLastOfName)
	switch {
	case q.InUse || q.OnePerVersion: // each has picked its entries already
	case q.Status == reports.Held:
		// What is approved may be held again, as for a new finding, and must then not be hidden.
		where.And(latestOfEntry)
	default:
		where.And(approvedOrLatestOfEntry)
	}
	return where
}

func (q Query) approvedOrRevoked() string {
	approved := signedLastOfVersion
	revoked := fmt.Sprintf(lastRevoked, "AND o.version = entries.version")
	if q.InUse {
		approved = signedLastOfName
		revoked = fmt.Sprintf(lastRevoked, "")
	}
	return "(status = 'approved' AND " + approved + " OR " + revoked + ")"
}

// searchWords returns the text in which Query.Text is looked for.
func searchWords(e Entry, report *reports.Report) string {
	words := []string{e.Name, e.Owner, e.Description}
	for _, tool := range surface.AllTools(report.Surface, report.Variants) {
		words = append(words, tool.Name)
	}
	return strings.ToLower(safetext.Clip(strings.Join(words, " "), 1000))
}

// indexKeys lets Resembling find an entry by each of some keys.
func (t *Tx) indexKeys(ctx context.Context, e Entry, keys []string) error {
	const statement = "INSERT INTO name_keys VALUES (?, ?) ON CONFLICT DO NOTHING"
	for _, key := range keys {
		if err := t.exec(ctx, statement, safetext.Clip(key, maxKeyLength), e.ID); err != nil {
			return err
		}
	}
	return nil
}

// Resembling returns the reports of the approved servers of other names that were stored with one of some keys.
// It takes at most 50: first those that share a key of the server's own name, and then those that share the most.
func (r Reader) Resembling(ctx context.Context, name string, keys []string) ([]*reports.Report, error) {
	keys = keys[:min(len(keys), maxKeys)]
	args := []any{name}
	for _, key := range keys {
		args = append(args, safetext.Clip(key, maxKeyLength))
	}
	// Joining '' to the status keeps the database from starting at its index, and so from reading every approval.
	condition := `id IN (
		SELECT max(id) FROM entries JOIN name_keys ON entry = id
		WHERE name != ? AND status || '' = 'approved' AND key IN (''` + strings.Repeat(", ?", len(keys)) + `)
		GROUP BY name ORDER BY count(*) FILTER (WHERE key LIKE 'server %') DESC, count(*) DESC LIMIT 50
	) ORDER BY name`
	entries, err := r.entriesWhere(ctx, condition, args...)
	if err != nil {
		return nil, err
	}
	var found []*reports.Report
	for _, e := range entries {
		report, err := r.Report(e)
		if err != nil {
			return nil, err
		}
		found = append(found, report)
	}
	return found, nil
}

// Census counts the entries.
type Census struct {
	ByStatus map[reports.Status]int64
	// Of the approved: those that were checked lately, those whose code is pinned, and those that run in a sandbox.
	Vetted, Pinned, Sandboxed int64
}

// Count counts the entries. One was checked lately if that was at or after checkedSince, in RFC 3339 and UTC.
func (r Reader) Count(ctx context.Context, checkedSince string) (Census, error) {
	const query = `SELECT status, count(*),
		count(*) FILTER (WHERE checked_at >= ?),
		count(*) FILTER (WHERE source NOT LIKE 'remote:%'),
		count(*) FILTER (WHERE trace != '')
		FROM entries GROUP BY status`
	census := Census{ByStatus: map[reports.Status]int64{}}
	addRow := func(rows *sql.Rows) error {
		var status reports.Status
		var all, vetted, pinned, sandboxed int64
		if err := rows.Scan(&status, &all, &vetted, &pinned, &sandboxed); err != nil {
			return err
		}
		census.ByStatus[status] = all
		if status == reports.Approved {
			census.Vetted = vetted
			census.Pinned = pinned
			census.Sandboxed = sandboxed
		}
		return nil
	}
	err := sqldb.Each(ctx, r.db, addRow, query, checkedSince)
	return census, err
}
