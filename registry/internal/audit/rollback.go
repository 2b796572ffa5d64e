package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

// This file keeps checkpoints of the log, by which an older copy of it is told from the present one.

const howToRecover = "next: put back the newest copy of the database; if that is lost, accept this one with " +
	"vet audit recover --reason TEXT, and revoke again what was revoked since"

// ownPath is the file in the state folder that holds the log's own checkpoint.
func (l *Log) ownPath() string { return filepath.Join(l.store.Home, store.CheckpointFile) }

// KeepCheckpointAt has the log held to a second checkpoint, which a copy of the state folder does not take back.
// The file is brought up to date along with the log's own, if it can be written. An empty path names none.
func (l *Log) KeepCheckpointAt(ctx context.Context, path string) error {
	l.elsewhere = path
	if path == "" {
		return nil
	}
	length, err := l.store.LastAuditSeq(ctx)
	if err != nil || length > 0 {
		return err
	}
	if _, err := textfile.Read(path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return l.writeCheckpoints(ctx, l.store.Reader)
}

// CheckNotRolledBack refuses a log that lacks a record which one of its checkpoints saw.
// A log with no checkpoint of its own passes, as a copy that was made without it does.
func (l *Log) CheckNotRolledBack(ctx context.Context, in store.Reader) error {
	if err := l.checkFile(ctx, in, l.ownPath()); err != nil && !errors.Is(err, errNoCheckpoint) {
		return err
	}
	if l.elsewhere == "" {
		return nil
	}
	err := l.checkFile(ctx, in, l.elsewhere)
	if errors.Is(err, errNoCheckpoint) {
		return refusal.Errorf("the configuration names the checkpoint %s, which is missing or empty\n"+
			"  next: put it back; the first time, make it with vet audit checkpoint > %[1]s", l.elsewhere)
	}
	return err
}

// checkWhatIsThere is CheckNotRolledBack for the command that makes the checkpoint which is kept elsewhere.
func (l *Log) checkWhatIsThere(ctx context.Context) error {
	for _, path := range l.checkpointPaths() {
		if err := l.checkFile(ctx, l.store.Reader, path); err != nil && !errors.Is(err, errNoCheckpoint) {
			return err
		}
	}
	return nil
}

func (l *Log) checkpointPaths() []string {
	if l.elsewhere == "" {
		return []string{l.ownPath()}
	}
	return []string{l.ownPath(), l.elsewhere}
}

var errNoCheckpoint = errors.New("there is no checkpoint")

// checkFile holds the log to the checkpoint in a file.
func (l *Log) checkFile(ctx context.Context, in store.Reader, path string) error {
	text, err := textfile.Read(path)
	// A shell empties the file before it starts the command whose output is to go there.
	isBeingMade := err == nil && len(text) == 0 && path == l.elsewhere
	if errors.Is(err, fs.ErrNotExist) || isBeingMade {
		return errNoCheckpoint
	}
	const unreadable = "the checkpoint %s cannot be read: %v\n  %s"
	if err != nil {
		return refusal.Errorf(unreadable, path, err, howToRecover)
	}
	var checkpoint Checkpoint
	if err := textfile.DecodeJSON(text, &checkpoint); err != nil {
		return refusal.Errorf(unreadable, path, err, howToRecover)
	}
	err = checkpoint.check(ctx, in, l.keys.AllVerifiers())
	if refusal.Is(err) {
		return refusal.Errorf("%v (%s)\n  %s", err, path, howToRecover)
	}
	return err
}

// SaveCheckpoint replaces the log's checkpoints, if records were appended since it was last called.
func (l *Log) SaveCheckpoint(ctx context.Context) error {
	if !l.grown.Swap(false) {
		return nil
	}
	err := l.store.InTransaction(ctx, func(tx *store.Tx) error {
		// One that no longer holds is the evidence of tampering, and must not be replaced.
		if err := l.CheckNotRolledBack(ctx, tx.Reader); err != nil {
			return err
		}
		return l.writeCheckpoints(ctx, tx.Reader)
	})
	if err != nil && !refusal.Is(err) {
		l.grown.Store(true) // so that it is tried again
	}
	return err
}

func (l *Log) writeCheckpoints(ctx context.Context, from store.Reader) error {
	text, err := l.checkpoint(ctx, from)
	if err != nil {
		return err
	}
	staging, err := l.store.Blobs.Staging()
	if err != nil {
		return err
	}
	if err := atomicfile.Write(l.ownPath(), staging, bytes.NewReader(text)); err != nil || l.elsewhere == "" {
		return err
	}
	err = atomicfile.Write(l.elsewhere, filepath.Dir(l.elsewhere), bytes.NewReader(text))
	isKeptByOthers := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
	if err != nil && !isKeptByOthers {
		return fmt.Errorf("save the checkpoint %s: %w", l.elsewhere, err)
	}
	return nil
}

// Recover accepts a log that is older than its checkpoints. It records what those saw, and replaces them.
func (l *Log) Recover(ctx context.Context, actor, reason string) error {
	failure := l.checkWhatIsThere(ctx)
	if failure == nil {
		return refusal.Mistakef("the audit log holds all that its checkpoints saw, so there is nothing to recover")
	}
	if !refusal.Is(failure) {
		return failure
	}
	if _, err := l.verifyChain(ctx, l.store.Reader); err != nil {
		return err
	}
	var lost []Checkpoint
	for _, path := range l.checkpointPaths() {
		var checkpoint Checkpoint
		if textfile.ReadJSON(path, &checkpoint) == nil {
			lost = append(lost, checkpoint)
		}
	}
	event := Event{Kind: "log-recovered", Detail: map[string]any{"reason": reason, "checkpoints": lost}}
	err := l.store.InTransaction(ctx, func(tx *store.Tx) error {
		_, err := l.appendUnchecked(ctx, tx, actor, event)
		return err
	})
	if err != nil {
		return err
	}
	if err := l.writeCheckpoints(ctx, l.store.Reader); err != nil {
		return err
	}
	if l.checkWhatIsThere(ctx) != nil {
		return refusal.Errorf("the checkpoint %s is still the old one, since vet cannot write it\n"+
			"  next: replace it with a copy of %s", l.elsewhere, l.ownPath())
	}
	return nil
}
