// Package registry stores submissions, signs the approved ones, and keeps the audit log.
package registry

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/workdir"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/database"
	"vet.invalid/vet/registry/internal/keys"
)

const databaseFile = "registry.db"

// Registry is the embedded registry: SQLite beside an OCI layout.
type Registry struct {
	home     string
	actor    string
	db       *sql.DB
	blobs    blobs.Layout
	keys     keys.Folder
	signer   func() (signature.Signer, error)
	verifier signature.Verifier
	staging  *workdir.Dir
	appended atomic.Bool
	decided  atomic.Bool
}

// Refusal is the error for something that the registry will not do or vouch for,
// as against something that went wrong.
type Refusal struct{ reason string }

func (r *Refusal) Error() string { return r.reason }

// NewRefusal returns a Refusal for a reason of the caller's own.
func NewRefusal(reason string) error { return &Refusal{reason} }

func refuse(format string, values ...any) error { return &Refusal{fmt.Sprintf(format, values...)} }

// Open opens the registry in home, creating it and its key on first use.
// Whatever is done through it is recorded as done by actor.
func Open(ctx context.Context, home, actor string) (r *Registry, err error) {
	r = &Registry{home: home, actor: actor, keys: keys.Folder(filepath.Join(home, "keys"))}
	r.signer = sync.OnceValues(r.keys.Signer)
	r.blobs = blobs.Layout{Dir: filepath.Join(home, "oci"), Staging: sync.OnceValues(func() (path string, err error) {
		if r.staging, err = workdir.New(filepath.Join(home, "tmp")); err != nil {
			return "", err
		}
		return r.staging.Path, nil
	})}
	file := filepath.Join(home, databaseFile)
	// A new key would disown all that the old one signed, so only a new registry gets one.
	if _, err = os.Stat(file); errors.Is(err, os.ErrNotExist) {
		err = r.keys.Ensure()
	}
	if err == nil {
		r.verifier, err = r.keys.Verifier()
	}
	if err == nil {
		r.db, err = database.Open(ctx, file)
	}
	if err != nil {
		return nil, fmt.Errorf("open the registry in %s: %w", home, err)
	}
	return r, nil
}

// PublicKeyPath is the file with which cosign verifies what this registry signs.
func (r *Registry) PublicKeyPath() string { return r.keys.Public() }

// ApprovalsChanged reports whether anything was signed or withdrawn since the registry was opened.
func (r *Registry) ApprovalsChanged() bool { return r.decided.Load() }

// Close saves a checkpoint of the audit log, and releases the registry.
func (r *Registry) Close() (err error) {
	if r.appended.Load() {
		err = r.saveCheckpoint(context.Background())
	}
	if r.staging != nil {
		r.staging.Close()
	}
	return errors.Join(err, r.db.Close())
}
