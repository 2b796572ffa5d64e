package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
)

// AuditRow is an audit record as it is stored. Nothing in it is to be believed until package audit has checked it.
type AuditRow struct {
	Seq       int64
	Entry     int64
	Subject   string
	Image     string
	Record    []byte
	Signature []byte
}

// AuditIndex repeats the parts of a record by which an AuditFilter finds it.
type AuditIndex struct {
	Subject string
	Image   string
	Actor   string
	Client  string // whom a gateway served, if not its own user
	At      time.Time
}

// AuditFilter picks audit records. What is left empty does not narrow it.
type AuditFilter struct {
	Server string    `json:"server,omitempty"`
	Image  string    `json:"image,omitempty"` // a digest, or the start of one
	User   string    `json:"user,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`

	Entry, After, Before int64 `json:"-"`
	Limit                int   `json:"-"`
	NewestFirst          bool  `json:"-"`
	// OfEntries picks the records that name an entry. Image must then be a whole digest.
	OfEntries bool   `json:"-"`
	Kind      string `json:"-"`
	// Mentions is a text in the record. Like Kind, it has no index, so more should narrow the search.
	Mentions string `json:"-"`
	// Kinds holds several kinds, with spaces between. Here a call, a rule or a flow whose outcome was that the call did
	// not go through has the kind "stopped". Kinds are told apart by their first six characters.
	Kinds string `json:"-"`
	// IgnoresCase has Server, User and Mentions match in any case.
	IgnoresCase bool `json:"-"`
}

// kindStart is what the index audit_by_kind holds of a record. No server's text can steer it, since a quotation mark
// in that is escaped.
const kindStart = `(CASE
	WHEN substr(record, instr(record, '"outcome":"') + 11, 4) IN ('refu', 'bloc', 'deni', 'limi', 'decl', 'coul')
	THEN 'stoppe' ELSE substr(record, instr(record, ',"kind":"') + 9, 6) END)`

func (f AuditFilter) query() (query string, args []any) {
	var where sqldb.Where
	// The index of entries leaves out 0, and is used only if the query does so too.
	where.If(f.Entry != 0, "entry != 0 AND entry = ?", f.Entry)
	where.If(f.Server != "", f.compare("subject", "="), f.Server)
	where.If(f.OfEntries, "entry != 0")
	where.If(f.Kind != "", `record LIKE ? ESCAPE '\'`, `%,"kind":"`+sqldb.Literal(f.Kind)+`","subject":%`)
	where.If(f.Mentions != "", f.compare("record", "LIKE")+` ESCAPE '\'`, "%"+sqldb.Literal(f.Mentions)+"%")
	if f.Kinds != "" {
		var starts []any
		for kind := range strings.FieldsSeq(f.Kinds) {
			starts = append(starts, (kind + `","subject"`)[:6])
		}
		where.And(kindStart+" IN (?"+strings.Repeat(", ?", len(starts)-1)+")", starts...)
	}
	where.If(f.Image != "" && f.OfEntries, "image = ?", f.Image)
	where.If(f.Image != "" && !f.OfEntries, `image LIKE ? ESCAPE '\'`, sqldb.Literal(f.Image)+"%")
	where.If(f.User != "", "("+f.compare("actor", "=")+" OR "+f.compare("client", "=")+")", f.User, f.User)
	where.If(!f.Since.IsZero(), "at >= ?", f.Since.Unix())
	where.If(!f.Until.IsZero(), "at < ?", f.Until.Unix())
	where.If(f.After != 0, "seq > ?", f.After)
	where.If(f.Before != 0, "seq < ?", f.Before)
	query = "SELECT seq, entry, subject, image, record, signature FROM audit WHERE " + where.String() + " ORDER BY seq"
	if f == (AuditFilter{OfEntries: true}) {
		query += " + 0" // or the database would read every record, only to have them in order
	}
	if f.NewestFirst {
		query += " DESC"
	}
	if f.Limit > 0 {
		query += fmt.Sprint(" LIMIT ", f.Limit)
	}
	return query, where.Args
}

// compare returns the condition that holds a column against one argument.
func (f AuditFilter) compare(column, operator string) string {
	if f.IgnoresCase {
		return "lower(" + column + ") " + operator + " lower(?)"
	}
	return column + " " + operator + " ?"
}

func scanAuditRow(rows *sql.Rows) (AuditRow, error) {
	var row AuditRow
	err := rows.Scan(&row.Seq, &row.Entry, &row.Subject, &row.Image, &row.Record, &row.Signature)
	return row, err
}

// EachAuditRow visits the rows that a filter picks.
func (r Reader) EachAuditRow(ctx context.Context, filter AuditFilter, visit func(AuditRow) error) error {
	scanAndVisit := func(rows *sql.Rows) error {
		row, err := scanAuditRow(rows)
		if err != nil {
			return err
		}
		return visit(row)
	}
	query, args := filter.query()
	return sqldb.Each(ctx, r.db, scanAndVisit, query, args...)
}

// LastAuditRecord returns the number and the text of the last record, unless the log is empty.
// It reads no other column, so that damage to one does not keep a revocation from being logged.
func (r Reader) LastAuditRecord(ctx context.Context) (seq int64, record []byte, found bool, err error) {
	err = r.db.QueryRowContext(ctx, "SELECT seq, record FROM audit ORDER BY seq DESC LIMIT 1").Scan(&seq, &record)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil, false, nil
	}
	return seq, record, err == nil, err
}

// LastAuditSeq returns the number of the last record, which is 0 if the log is empty.
func (r Reader) LastAuditSeq(ctx context.Context) (int64, error) {
	return sqldb.Value[int64](ctx, r.db, "SELECT coalesce(max(seq), 0) FROM audit")
}

// AuditRecord returns the text of the record with a number.
func (r Reader) AuditRecord(ctx context.Context, seq int64) (record []byte, found bool, err error) {
	record, err = sqldb.Value[[]byte](ctx, r.db, "SELECT record FROM audit WHERE seq = ?", seq)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil
	}
	return record, err == nil, err
}

// InsertAuditRow adds a row to the log. The database refuses to change or delete it afterwards.
func (t *Tx) InsertAuditRow(ctx context.Context, row AuditRow, index AuditIndex) error {
	subject := safetext.Clip(index.Subject, maxKeyLength)
	client := safetext.Clip(index.Client, maxKeyLength)
	return t.exec(ctx, "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		row.Seq, row.Entry, subject, index.Image, index.Actor, client, index.At.Unix(),
		string(row.Record), row.Signature)
}

// GatewayPosition returns the number of the last record that was taken in from a gateway's own log, or 0.
// A gateway is known by its key, whoever's token it has used.
func (r Reader) GatewayPosition(ctx context.Context, keyID string) (int64, error) {
	return sqldb.Value[int64](ctx, r.db, "SELECT coalesce(max(seq), 0) FROM gateways WHERE key = ?", keyID)
}

// SetGatewayPosition notes how far a gateway's own log has been taken in.
func (t *Tx) SetGatewayPosition(ctx context.Context, actor, keyID string, seq int64) error {
	const statement = "INSERT INTO gateways VALUES (?, ?, ?) ON CONFLICT (actor, key) DO UPDATE SET seq = excluded.seq"
	return t.exec(ctx, statement, actor, keyID, seq)
}
