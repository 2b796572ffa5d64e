// Package registry stores submissions, signs the approved ones, and keeps the audit log.
// It gives no verdict of its own.
//
// A Registry forwards to three parts under internal:
//
//   - store keeps the rows and the blobs, and has all the queries.
//   - audit is the signed log, with its checkpoints, exports and spools.
//   - decisions says what may happen to an entry, and signs and verifies approvals.
//
// Built on those, index holds the rows to the log, distribution gets approvals to other machines,
// and maintenance does the recurring work.
package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/decisions"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

// Registry is a database beside a store of OCI blobs, as one person or program uses it.
type Registry struct {
	store     *store.Store
	log       *audit.Log
	decisions *decisions.Authority
	keys      *keys.Folder
	actor     string

	warn          *func(message string) // by pointer, so that a Registry stays comparable
	searchChecked *sync.Once
}

// Storage says where a registry is kept, if not wholly in its home.
type Storage struct {
	Database   string // a PostgreSQL URL
	Repository string // an OCI repository for the blobs, or a bucket as s3://BUCKET/PREFIX
	// Watch, if set, is told of each audit record once it is stored.
	Watch func(Record)
	// Warn, if set, is told when rows of the database had been edited, and were put right from the audit log.
	Warn func(message string)
	// Checkpoint, if set, is a file outside the home. A log that is older than the checkpoint in it is refused.
	Checkpoint string
	// ForRevocation has a full disk give up the room that was set aside for that.
	ForRevocation bool
}

func (s Storage) location(home string) store.Location {
	return store.Location{Home: home, Database: s.Database, Repository: s.Repository}
}

type (
	// Blobs holds images and evidence, each under its digest.
	Blobs = blobs.Layout
	// Refusal is the error for something that the registry will not do or vouch for,
	// as against something that went wrong.
	Refusal = refusal.Refusal
	// Mistake is an error in what was asked, as against one in doing it.
	Mistake = refusal.Mistake
)

// NewRefusal returns a *Refusal for a reason of the caller's own.
func NewRefusal(reason string) error { return refusal.Errorf("%s", reason) }

// Open opens the registry in home, creating it and its key on first use.
// Whatever is done through it is recorded as done by actor.
func Open(ctx context.Context, home, actor string, storage Storage) (*Registry, error) {
	if storage.ForRevocation {
		store.UseReserve(home)
	}
	s, err := store.Open(ctx, storage.location(home))
	if err != nil {
		return nil, fmt.Errorf("open the registry in %s: %w", home, err)
	}
	r, err := over(ctx, s, actor, storage)
	if err != nil {
		return nil, fmt.Errorf("open the registry in %s: %w", home, errors.Join(err, s.Close()))
	}
	return r, nil
}

// over returns the registry in an open store, whose rows it has held to the log.
func over(ctx context.Context, s *store.Store, actor string, storage Storage) (*Registry, error) {
	folder := &keys.Folder{Dir: filepath.Join(s.Home, "keys")}
	log, err := audit.Open(ctx, s, folder, storage.Watch)
	if err != nil {
		return nil, err
	}
	if err := log.KeepCheckpointAt(ctx, storage.Checkpoint); err != nil {
		return nil, err
	}
	warn := storage.Warn
	if warn == nil {
		warn = func(string) {}
	}
	authority := decisions.New(s, log, folder, warn)
	// It opens even so, or nobody could look at what is wrong. Whatever trusts or signs checks for itself.
	if err := authority.Index.Check(ctx, actor, index.Entries); err != nil && ctx.Err() == nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		warn("the database differs from the audit log, and could not be put right: " + cause)
	}
	return &Registry{
		store:         s,
		log:           log,
		decisions:     authority,
		keys:          folder,
		actor:         actor,
		warn:          &warn,
		searchChecked: &sync.Once{},
	}, nil
}

// OpenExisting is Open for a registry that is only to be read. It returns nil if home has none.
func OpenExisting(ctx context.Context, home string) (*Registry, error) {
	if _, err := os.Stat(filepath.Join(home, store.DatabaseFile)); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return Open(ctx, home, "", Storage{})
}

// ConnectStores reaches the PostgreSQL database and the shared blobs of a registry, for a worker.
// It reads no key and leaves the schema as it is. The caller calls the returned function when it is done with both.
func ConnectStores(ctx context.Context, home string, storage Storage) (*sqldb.DB, Blobs, func(), error) {
	s, err := store.Connect(ctx, storage.location(home))
	if err != nil {
		return nil, Blobs{}, nil, err
	}
	return s.DB, s.Blobs, func() { _ = s.Close() }, nil
}

// As returns the same registry for another actor. Only the original is to be closed.
func (r *Registry) As(actor string) *Registry {
	same := *r
	same.actor = actor
	return &same
}

// Actor is who the audit log names.
func (r *Registry) Actor() string { return r.actor }

// Stores returns what the registry is kept in, for the service to keep its own things beside.
func (r *Registry) Stores() (*sqldb.DB, Blobs) { return r.store.DB, r.store.Blobs }

// Settle saves a checkpoint of the audit log, and brings the OCI index into line with the approvals.
// It reports whether any was signed or withdrawn since it was last called.
func (r *Registry) Settle(ctx context.Context) (decided bool, err error) {
	checkpointErr := r.log.SaveCheckpoint(ctx)
	decided = r.decisions.TakeChanged()
	if !decided || r.store.Blobs.Remote != nil {
		return decided, checkpointErr
	}
	return decided, errors.Join(checkpointErr, r.store.WriteIndex(ctx))
}

// Close settles the registry, and releases it even if that fails.
func (r *Registry) Close() error {
	_, err := r.Settle(context.Background())
	return errors.Join(err, r.store.Close())
}

func (r *Registry) say(warning string) { (*r.warn)(warning) }
