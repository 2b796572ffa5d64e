package store

import (
	"context"
	"database/sql"
	"errors"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/blobs"
)

// keptListParts is enough for the last 32 lists, of three parts each.
const keptListParts = 96

// PutListParts keeps the blobs of a signed list of approvals for a while, so that a client which got its manifest
// from one replica can get the rest from another.
func (s *Store) PutListParts(ctx context.Context, parts [][]byte) error {
	for _, part := range parts {
		err := s.exec(ctx, "INSERT INTO list_parts (digest, content) VALUES (?, ?)", blobs.Digest(part), part)
		if err != nil {
			return err
		}
	}
	return s.exec(ctx, "DELETE FROM list_parts WHERE id <= (SELECT max(id) FROM list_parts) - ?", keptListParts)
}

// ListPart returns a blob that PutListParts has kept, unless it has been changed.
func (r Reader) ListPart(ctx context.Context, digest string) (part []byte, found bool, err error) {
	part, err = sqldb.Value[[]byte](ctx, r.db, "SELECT content FROM list_parts WHERE digest = ? LIMIT 1", digest)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return part, blobs.Digest(part) == digest, nil
}
