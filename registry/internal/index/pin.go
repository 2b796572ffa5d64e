package index

import (
	"context"
	"encoding/json"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
)

const (
	// pinKey is where the detail of one record of each entry has its pin.
	pinKey = "index"
	// KindPinned is the record that gives a pin to an entry of an earlier release.
	KindPinned = "indexed"
)

// pin holds an entry's rows to the log. With the entry's report, it is all that it takes to write them anew.
type pin struct {
	Description string `json:"description,omitempty"`
	// The digests of blobs.
	SBOM   string `json:"sbom,omitempty"`
	Trace  string `json:"trace,omitempty"`
	Recipe string `json:"recipe,omitempty"`
	Keys   string `json:"keys"`
	// The digests of its rows.
	Row    string `json:"row"`
	Search string `json:"search"`
}

// AddPin adds to the detail of a record the pin of an entry, as its rows now are.
func AddPin(ctx context.Context, tx *store.Tx, e store.Entry, detail map[string]any) error {
	// The row is read back, since the database may have replaced characters.
	rows, err := tx.Rows(ctx, store.Scope{Name: e.Name, Image: e.Image})
	if err != nil {
		return err
	}
	row := rows[e.ID]
	refs := store.RefsOf(row.Entry)
	pinned := pin{Description: row.Description, SBOM: refs.SBOM, Trace: refs.Trace, Recipe: refs.Recipe}
	pinned.Row = row.Digest()
	if pinned.Search, err = tx.SearchDigest(ctx, e.ID); err != nil {
		return err
	}
	keys, err := tx.NameKeys(ctx, e.ID)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(keys)
	if err != nil {
		return err
	}
	if pinned.Keys, err = tx.Blobs.Put(encoded); err != nil {
		return err
	}
	detail[pinKey] = pinned
	return nil
}

// BlobsIn returns the digests of the blobs that a record of an entry names, apart from its image.
func BlobsIn(record audit.Record) []string {
	var pinned pin
	record.Decode(pinKey, &pinned)
	return []string{record.Text("report"), pinned.SBOM, pinned.Trace, pinned.Recipe, pinned.Keys}
}

// pinEarlier pins an entry that an earlier release stored. Its rows are first written anew from its report,
// so that only what no record names is taken on trust: its description, and which other evidence is its own.
func (x Index) pinEarlier(ctx context.Context, tx *store.Tx, actor string, c *course, row store.Row) error {
	e := row.Entry
	if _, damage := tx.Report(e); damage == nil {
		var err error
		if e, err = x.rebuild(ctx, tx, c, row); err != nil {
			return err
		}
	}
	detail := map[string]any{"image": e.Image}
	if err := AddPin(ctx, tx, e, detail); err != nil {
		return err
	}
	_, err := x.Log.Append(ctx, tx, actor, audit.Event{Kind: KindPinned, Subject: e.Name, Entry: e.ID, Detail: detail})
	return err
}
