// Package registry stores submissions, signs the approved ones, and keeps the audit log.
package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/database"
	"vet.invalid/vet/registry/internal/keys"
)

const databaseFile = "registry.db"

// Registry is a database beside a store of OCI blobs, as one person or program uses it.
type Registry struct {
	*shared
	actor string
}

type shared struct {
	home     string
	db       *sqldb.DB
	blobs    blobs.Layout
	release  func()
	keys     *keys.Folder
	watch    func(Record)
	appended atomic.Bool
	decided  atomic.Bool
	spoolAt  atomic.Int64
}

// Storage says where a registry is kept, if not wholly in its home.
type Storage struct {
	Database   string // a PostgreSQL URL
	Repository string // an OCI repository for the blobs
	// Watch, if set, is told of each audit record once it is stored.
	Watch func(Record)
}

// Refusal is the error for something that the registry will not do or vouch for,
// as against something that went wrong.
type Refusal struct{ reason string }

func (r *Refusal) Error() string { return r.reason }

// NewRefusal returns a Refusal for a reason of the caller's own.
func NewRefusal(reason string) error { return &Refusal{reason} }

func refuse(format string, values ...any) error { return &Refusal{fmt.Sprintf(format, values...)} }

// Mistake is an error in what was asked, as against one in doing it.
type Mistake struct{ Reason error }

func (m Mistake) Error() string { return m.Reason.Error() }

func mistake(format string, values ...any) error { return Mistake{fmt.Errorf(format, values...)} }

// Open opens the registry in home, creating it and its key on first use.
// Whatever is done through it is recorded as done by actor.
func Open(ctx context.Context, home, actor string, storage Storage) (*Registry, error) {
	s := &shared{home: home, keys: &keys.Folder{Dir: filepath.Join(home, "keys")}, watch: storage.Watch}
	if err := s.open(ctx, storage); err != nil {
		return nil, fmt.Errorf("open the registry in %s: %w", home, err)
	}
	return &Registry{s, actor}, nil
}

func (s *shared) open(ctx context.Context, storage Storage) (err error) {
	if s.blobs, s.release, err = blobs.InHome(s.home, storage.Repository); err != nil {
		return err
	}
	if storage.Database != "" {
		s.db, err = database.OpenPostgres(ctx, storage.Database)
	} else if err = os.MkdirAll(s.home, 0o700); err == nil {
		s.db, err = database.OpenFile(ctx, filepath.Join(s.home, databaseFile))
	}
	if err != nil {
		return err
	}
	// A new key would disown all that the old one signed, so only a registry with no record gets one.
	if _, err = s.keys.Ring(); err != nil {
		if records, _ := sqldb.Column(ctx, s.db, "SELECT subject FROM audit LIMIT 1"); len(records) == 0 {
			err = s.keys.Ensure()
		} else {
			err = fmt.Errorf("%w\n  next: restore the keys folder from a backup", err)
		}
	}
	if err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

// As returns the same registry for another actor. Only the original is to be closed.
func (r *Registry) As(actor string) *Registry { return &Registry{r.shared, actor} }

// Actor is who the audit log names.
func (r *Registry) Actor() string { return r.actor }

// Stores returns what the registry is kept in, for the service to keep its own things beside.
func (r *Registry) Stores() (*sqldb.DB, blobs.Layout) { return r.db, r.blobs }

// PublicKeyPath is the file with which cosign verifies what this registry signs.
func (r *Registry) PublicKeyPath() string { return r.keys.Public() }

// Settle saves a checkpoint of the audit log, and brings the OCI index into line with the approvals.
// It reports whether any was signed or withdrawn since it was last called.
func (r *Registry) Settle(ctx context.Context) (decided bool, err error) {
	if r.appended.Swap(false) {
		err = r.saveCheckpoint(ctx)
	}
	if decided = r.decided.Swap(false); decided && r.blobs.Remote == nil {
		err = errors.Join(err, r.writeIndex(ctx))
	}
	return decided, err
}

// Close settles the registry, and releases it.
func (r *Registry) Close() error {
	_, err := r.Settle(context.Background())
	r.release()
	return errors.Join(err, r.db.Close())
}
