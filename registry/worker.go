package registry

import (
	"context"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/database"
)

// Blobs holds images and evidence, each under its digest.
type Blobs = blobs.Layout

// ConnectStores reaches the PostgreSQL database and the OCI repository of a registry, for a worker.
// It reads no key and leaves the schema as it is. The caller calls release when it is done with both.
func ConnectStores(ctx context.Context, home string, storage Storage) (*sqldb.DB, Blobs, func(), error) {
	store, releaseStore, err := blobs.InHome(home, storage.Repository)
	if err != nil {
		return nil, Blobs{}, nil, err
	}
	db, err := database.Connect(ctx, storage.Database)
	if err != nil {
		releaseStore()
		return nil, Blobs{}, nil, err
	}
	release := func() {
		db.Close()
		releaseStore()
	}
	return db, store, release, nil
}
